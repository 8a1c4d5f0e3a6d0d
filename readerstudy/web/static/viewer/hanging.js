// One case on the stage: its panes, layout, camera and grey scale. It can be drawn off the page,
// so that the next case is ready before it is asked for.

import { arrange, FITTED, GAP, levelFor, quadrants, transform, zoomed } from "./geometry.js";
import { layoutsOf, pairsOf, withPriors } from "./layouts.js";
import { Pane } from "./pane.js";
import { Picture } from "./picture.js";

/**
 * @typedef {import("./picture.js").ImageInfo} ImageInfo
 * @typedef {import("./layouts.js").Slots} Slots
 */

/** @type {import("./picture.js").Shading} */
export const UNTOUCHED = { preset: 0, shift: 0, stretch: 1, inverted: false };
const PATIENCE_MS = 2000;
const LENS_PIXELS = 380;

export class Hanging {
  element = document.createElement("div");
  camera = FITTED;
  shading = UNTOUCHED;
  /** How strongly heatmaps are drawn, from 0 to 1. */
  opacity = 0.55;
  showsAi = true;
  showsPriors = false;
  /** Where the tour at full resolution has got to, in words. */
  caption = "";
  /** Whether the fitted view can be shown without waiting. */
  isReady = false;
  /** Called when the reader has had to wait for detail. */
  onSlowDetail = () => {};
  #stage;
  #layouts;
  #layout;
  #tourStep = -1;
  /** @type {{pane: Pane, over: Pane, point: import("./geometry.js").Point} | undefined} */
  #lens;
  #isDiscarded = false;
  #frame = 0;

  /** @param {ImageInfo[]} images @param {() => import("./geometry.js").Size} stage */
  constructor(images, stage) {
    this.panes = images.map((image) => new Pane(new Picture(image)));
    this.priors = this.panes.filter((pane) => pane.info.months_earlier);
    this.current = this.panes.filter((pane) => !pane.info.months_earlier);
    this.#stage = stage;
    this.#layouts = layoutsOf(this.current);
    this.#layout = this.#layouts[0];
    this.element.append(...this.panes.map((pane) => pane.element));
  }

  get #slots() {
    return this.showsPriors ? withPriors(this.#layout, this.priors) : this.#layout;
  }

  get shown() {
    return this.#slots.filter((pane) => pane !== undefined);
  }

  get grid() {
    const images = this.#slots.map((pane) => pane?.info);
    return arrange(images, this.#stage(), this.showsPriors && images.length > 2);
  }

  /** @param {Slots} [slots] By default, everything. */
  setLayout(slots = this.#layouts[0]) {
    this.#layout = slots;
    this.camera = FITTED;
    this.#tourStep = -1;
    this.caption = "";
  }

  /** @param {number} by */
  stepLayout(by) {
    const at = Math.max(this.#layouts.indexOf(this.#layout), 0);
    this.setLayout(this.#layouts.at((at + by) % this.#layouts.length));
  }

  /** Each pair at full resolution, a screenful at a time, and then back to the whole. */
  stepTour() {
    const step = this.#tourStep + 1;
    const pairs = pairsOf(this.current);
    const stops = (pairs[0].length > 1 ? pairs : this.#layouts.slice(0, 1)).flatMap((pair) => {
      this.#layout = pair;
      const cameras = quadrants(
        this.#slots.map((pane) => pane?.info),
        this.grid,
      );
      return cameras.map((camera) => ({ pair, camera }));
    });
    this.setLayout(stops[step]?.pair);
    if (step === stops.length) return;
    this.camera = stops[step].camera;
    this.#tourStep = step;
    this.caption = `Part ${step + 1} of ${stops.length}`;
  }

  /** One image pixel to one screen pixel, about the middle of the first breast on show. */
  toggleActualSize() {
    const { size, scales } = this.grid;
    const [first] = this.shown;
    const scale = scales[this.#slots.indexOf(first)] * this.camera.zoom;
    const [left, , right] = first.info.breast_box;
    const middle = { x: Math.min((right - left) * scale, size.width) / 2, y: size.height / 2 };
    const isActual = Math.abs(scale - 1) < 1e-6;
    this.camera = isActual ? FITTED : zoomed(this.camera, 1 / scale, middle, "L", size);
  }

  /** @param {Pane} [over] None puts the magnifier away. @param {import("./geometry.js").Point} [point] */
  magnify(over, point) {
    if (this.#lens?.over !== over) {
      this.#lens?.pane.release();
      this.#lens = undefined;
    }
    if (!over || !point) return;
    const pane = this.#lens?.pane ?? new Pane(over.picture);
    pane.element.classList.add("lens");
    if (!this.#lens) this.element.append(pane.element);
    this.#lens = { pane, over, point };
  }

  draw() {
    if (this.#isDiscarded) return;
    const { columns, size, scales } = this.grid;
    const slots = this.#slots;
    for (const pane of this.panes) pane.element.hidden = !slots.includes(pane);
    slots.forEach((pane, at) => {
      if (!pane) return;
      const x = (at % columns) * (size.width + GAP);
      pane.place({ x, y: Math.floor(at / columns) * (size.height + GAP) }, size);
      this.#drawPane(pane, transform(pane.info, size, scales[at], this.camera));
    });
    if (this.#lens) this.#drawLens(this.#lens.pane, this.#lens.over, this.#lens.point);
  }

  /** @param {Pane} lens @param {Pane} over @param {import("./geometry.js").Point} point */
  #drawLens(lens, over, point) {
    const radius = Math.round((LENS_PIXELS * devicePixelRatio) / 2);
    const [x, y] = over.toImage(point);
    const scale = Math.max(2 * over.at.scale, 1);
    const corner = { x: over.corner.x + point.x - radius, y: over.corner.y + point.y - radius };
    lens.place(corner, { width: 2 * radius, height: 2 * radius });
    this.#drawPane(lens, {
      scale,
      x: Math.round(radius - x * over.info.columns * scale),
      y: Math.round(radius - y * over.info.rows * scale),
    });
  }

  /** What is being looked at goes ahead of any prefetch. @param {Pane} pane @param {import("./geometry.js").Transform} at */
  #drawPane(pane, at) {
    const missing = pane.draw(at, this);
    if (missing === undefined) return;
    const waited = setTimeout(() => this.onSlowDetail(), PATIENCE_MS);
    pane.picture
      .load(missing)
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
      this.#slots.map((pane, at) =>
        pane?.picture.load(levelFor(scales[at], pane.info.levels.length)),
      ),
    );
    this.isReady = true;
    this.draw();
  }

  /** One at a time and coarse first, so that an answer never queues behind these. */
  async loadAll() {
    for (let level = this.panes[0].info.levels.length - 1; level >= 0; level--) {
      for (const { picture } of this.panes) {
        if (this.#isDiscarded) return;
        await picture.load(level);
      }
    }
  }

  discard() {
    this.#isDiscarded = true;
    this.magnify();
    this.element.remove();
    for (const pane of this.panes) pane.release();
  }
}
