// Draws one picture with Canvas 2D. It never reads a canvas back: privacy modes add noise to that.

import { levelFor } from "./geometry.js";
import { drawShape } from "./shapes.js";
import { Tiles } from "./tiles.js";

/**
 * @typedef {import("./picture.js").Shading} Shading
 * @typedef {import("./geometry.js").Transform} Transform
 */

export class Pane {
  element = document.createElement("div");
  /** @type {import("./heatmap.js").Overlay | undefined} */
  heatmap;
  /** @type {Record<string, import("./shapes.js").Shape[]>} By who drew them. */
  shapes = {};
  /** @type {Transform} As last drawn. */
  at = { scale: 1, x: 0, y: 0 };
  /** Where it stands on the stage. */
  corner = { x: 0, y: 0 };
  #canvas = this.element.appendChild(document.createElement("canvas"));
  #label = this.element.appendChild(document.createElement("span"));
  #tiles;

  /** @param {import("./picture.js").Picture} picture */
  constructor(picture) {
    this.picture = picture;
    this.info = picture.info;
    this.#tiles = new Tiles(picture);
    this.element.className = "pane";
    this.element.dataset.side = picture.info.side;
  }

  /** @param {number[]} point In fractions of the image. */
  toScreen([x, y]) {
    const { at, info } = this;
    return { x: at.x + x * info.columns * at.scale, y: at.y + y * info.rows * at.scale };
  }

  /** @param {import("./geometry.js").Point} point */
  toImage({ x, y }) {
    const { at, info } = this;
    return [(x - at.x) / at.scale / info.columns, (y - at.y) / at.scale / info.rows];
  }

  /** Browsers free a canvas's pixels late, unless it is emptied. */
  release() {
    this.element.remove();
    this.#canvas.width = 0;
    this.#tiles.release();
  }

  /** @param {import("./geometry.js").Point} corner @param {import("./geometry.js").Size} size */
  place(corner, { width, height }) {
    this.corner = corner;
    const { x: left, y: top } = corner;
    for (const [name, length] of Object.entries({ left, top, width, height })) {
      this.element.style.setProperty(name, `${length / devicePixelRatio}px`);
    }
    if (this.#canvas.width !== width) this.#canvas.width = width;
    if (this.#canvas.height !== height) this.#canvas.height = height;
  }

  /**
   * @param {Transform} at @param {{shading: Shading, showsAi: boolean, opacity: number}} look
   * @returns {number | undefined} The level that it lacked, if it had to draw from another.
   */
  draw(at, { shading, showsAi, opacity }) {
    this.at = at;
    const { info, levels } = this.picture;
    const wanted = levelFor(at.scale, info.levels.length);
    const [nearest] = [...levels.keys()].sort(
      (a, b) => Math.abs(a - wanted) - Math.abs(b - wanted),
    );
    const windows = info.greyscale.windows;
    this.#label.textContent = [
      `${info.side} ${info.view}`,
      info.note,
      info.months_earlier && `prior, ${info.months_earlier} months earlier`,
      shading.preset % windows.length && windows[shading.preset % windows.length].name,
      nearest !== wanted && "loading detail…",
    ]
      .filter(Boolean)
      .join(" · ");

    const context = /** @type {CanvasRenderingContext2D} */ (
      this.#canvas.getContext("2d", { alpha: false })
    );
    context.fillStyle = "#000";
    context.fillRect(0, 0, this.#canvas.width, this.#canvas.height);
    if (nearest !== undefined) {
      const heatmap = showsAi ? this.heatmap : undefined;
      this.#tiles.draw(context, { scale: at.scale, level: nearest, shading, heatmap, opacity }, at);
    }
    for (const [author, shapes] of Object.entries(this.shapes)) {
      if (author === "ai" && !showsAi) continue;
      for (const shape of shapes) drawShape(context, shape, (point) => this.toScreen(point));
    }
    return nearest === wanted ? undefined : wanted;
  }
}
