// One case on the stage: its panes, layout, camera and grey scale. It can be drawn off the page,
// so that the next case is ready before it is asked for.

import { arrange, FITTED, GAP, levelFor, transform, zoomed } from "./geometry.js";
import { Pane } from "./pane.js";
import { Picture } from "./picture.js";

/** @typedef {import("./picture.js").ImageInfo} ImageInfo */

/** @type {import("./picture.js").Shading} */
export const UNTOUCHED = { preset: 0, shift: 0, stretch: 1, inverted: false };
const PATIENCE_MS = 2000;

export class Hanging {
  element = document.createElement("div");
  camera = FITTED;
  shading = UNTOUCHED;
  showsOverlays = true;
  /** Whether the fitted view can be shown without waiting. */
  isReady = false;
  /** Called when the reader has had to wait for detail. */
  onSlowDetail = () => {};
  #stage;
  #layouts;
  #shown;
  #isDiscarded = false;
  #frame = 0;

  /** @param {ImageInfo[]} images @param {() => import("./geometry.js").Size} stage */
  constructor(images, stage) {
    this.panes = images.map((image) => new Pane(new Picture(image)));
    this.#stage = stage;
    this.#layouts = layoutsOf(this.panes);
    this.#shown = this.panes;
    this.element.append(...this.panes.map((pane) => pane.element));
  }

  get grid() {
    return arrange(
      this.#shown.map((pane) => pane.picture.info),
      this.#stage(),
    );
  }

  get shown() {
    return this.#shown;
  }

  /** @param {Pane[]} panes */
  setLayout(panes) {
    this.#shown = panes;
    this.camera = FITTED;
    for (const pane of this.panes) pane.element.hidden = !panes.includes(pane);
  }

  nextLayout() {
    this.setLayout(this.#layouts[(this.#layouts.indexOf(this.#shown) + 1) % this.#layouts.length]);
  }

  /** One image pixel to one screen pixel, about the middle of the first breast on show. */
  toggleActualSize() {
    const { size, scales } = this.grid;
    const scale = scales[0] * this.camera.zoom;
    const [left, , right] = this.#shown[0].picture.info.breast_box;
    const middle = { x: Math.min((right - left) * scale, size.width) / 2, y: size.height / 2 };
    const isActual = Math.abs(scale - 1) < 1e-6;
    this.camera = isActual ? FITTED : zoomed(this.camera, 1 / scale, middle, "L", size);
  }

  draw() {
    const { columns, size, scales } = this.grid;
    this.#shown.forEach((pane, at) => {
      pane.place(
        (at % columns) * (size.width + GAP),
        Math.floor(at / columns) * (size.height + GAP),
        size,
      );
      const placed = transform(pane.picture.info, size, scales[at], this.camera);
      const missing = pane.draw(placed, this.shading, this.showsOverlays);
      if (missing !== undefined) this.#loadNow(pane.picture, missing);
    });
  }

  /** What is being looked at goes ahead of any prefetch. @param {Picture} picture @param {number} level */
  #loadNow(picture, level) {
    const waited = setTimeout(() => this.onSlowDetail(), PATIENCE_MS);
    picture
      .load(level)
      .then(
        () => this.drawSoon(),
        () => {},
      )
      .finally(() => clearTimeout(waited));
  }

  /** Once in the next frame, however often it is asked for. */
  drawSoon() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.draw();
    });
  }

  async loadFitted() {
    const { scales } = this.grid;
    await Promise.all(
      this.#shown.map(({ picture }, at) =>
        picture.load(levelFor(scales[at], picture.info.levels.length)),
      ),
    );
    this.isReady = true;
    this.draw();
  }

  /** One at a time and coarse first, so that an answer never queues behind these. */
  async loadAll() {
    for (let level = this.panes[0].picture.info.levels.length - 1; level >= 0; level--) {
      for (const { picture } of this.panes) {
        if (this.#isDiscarded) return;
        await picture.load(level);
      }
    }
  }

  discard() {
    this.#isDiscarded = true;
    this.element.remove();
  }
}

/**
 * Everything, then each view's pair, then each breast, then each view alone.
 * @param {Pane[]} panes
 */
function layoutsOf(panes) {
  /** @param {"view" | "side"} by */
  const groups = (by) =>
    [...new Set(panes.map((pane) => pane.picture.info[by]))]
      .map((value) => panes.filter((pane) => pane.picture.info[by] === value))
      .filter((group) => group.length > 1 && group.length < panes.length);
  const singles = panes.length > 1 ? panes.map((pane) => [pane]) : [];
  return [panes, ...groups("view"), ...groups("side"), ...singles];
}
