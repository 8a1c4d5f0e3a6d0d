// Draws one picture with Canvas 2D. It never reads a canvas back: privacy modes add noise to that.

import { levelFor } from "./geometry.js";
import { drawShape } from "./shapes.js";

/**
 * @typedef {import("./picture.js").Level} Level
 * @typedef {import("./picture.js").Shading} Shading
 * @typedef {import("./geometry.js").Transform} Transform
 * @typedef {{left: number, top: number, right: number, bottom: number}} Region
 */

// Shading a little beyond the pane lets most pan steps reuse the work.
const PAN_MARGIN = 256;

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
  #shaded = new OffscreenCanvas(1, 1);
  /** @type {Region & {level: Level, shading: Shading} | undefined} What `#shaded` holds. */
  #held;

  /** @param {import("./picture.js").Picture} picture */
  constructor(picture) {
    this.picture = picture;
    this.info = picture.info;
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
    this.#canvas.width = this.#shaded.width = 0;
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
    context.setTransform(at.scale, 0, 0, at.scale, at.x, at.y);
    const level = levels.get(nearest);
    if (level) this.#drawLevel(context, level, 2 ** nearest, at, shading);
    if (showsAi && this.heatmap) {
      const [left, top, right, bottom] = this.heatmap.box;
      const { rows, columns } = info;
      context.globalAlpha = opacity;
      context.drawImage(
        this.heatmap.canvas,
        left * columns,
        top * rows,
        (right - left) * columns,
        (bottom - top) * rows,
      );
      context.globalAlpha = 1;
    }
    context.resetTransform();
    for (const [author, shapes] of Object.entries(this.shapes)) {
      if (author === "ai" && !showsAi) continue;
      for (const shape of shapes) drawShape(context, shape, (point) => this.toScreen(point));
    }
    return nearest === wanted ? undefined : wanted;
  }

  /**
   * @param {CanvasRenderingContext2D} context @param {Level} level
   * @param {number} step Image pixels in one of the level's.
   * @param {Transform} at @param {Shading} shading
   */
  #drawLevel(context, level, step, at, shading) {
    const size = at.scale * step;
    /** @param {number} margin @returns {Region} */
    const around = (margin) => ({
      left: Math.max(Math.floor(-at.x / size) - margin, 0),
      top: Math.max(Math.floor(-at.y / size) - margin, 0),
      right: Math.min(Math.ceil((this.#canvas.width - at.x) / size) + margin, level.columns),
      bottom: Math.min(Math.ceil((this.#canvas.height - at.y) / size) + margin, level.rows),
    });
    const visible = around(1);
    if (visible.left >= visible.right || visible.top >= visible.bottom) return;
    let held = this.#held;
    if (held?.level !== level || held.shading !== shading)
      held = this.#shade(level, visible, shading);
    else if (!contains(held, visible)) held = this.#shade(level, around(PAN_MARGIN), shading);
    const { width, height } = this.#shaded;
    context.drawImage(this.#shaded, held.left * step, held.top * step, width * step, height * step);
  }

  /** @param {Level} level @param {Region} region @param {Shading} shading */
  #shade(level, region, shading) {
    const colours = this.picture.colours(shading);
    const image = new ImageData(region.right - region.left, region.bottom - region.top);
    const shaded = new Uint32Array(image.data.buffer);
    const { pixels, columns } = level;
    for (let row = region.top, to = 0; row < region.bottom; row++) {
      const end = row * columns + region.right;
      for (let from = row * columns + region.left; from < end; from++)
        shaded[to++] = colours[pixels[from]];
    }
    this.#shaded.width = image.width;
    this.#shaded.height = image.height;
    this.#shaded.getContext("2d")?.putImageData(image, 0, 0);
    this.#held = { ...region, level, shading };
    return this.#held;
  }
}

/** @param {Region} outer @param {Region} inner */
function contains(outer, inner) {
  return (
    outer.left <= inner.left &&
    outer.top <= inner.top &&
    outer.right >= inner.right &&
    outer.bottom >= inner.bottom
  );
}
