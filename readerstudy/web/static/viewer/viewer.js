// The stage and its tools: turns pointer and toolbar input into changes to the hanging on show.

import { isPressed, setPressed } from "../dom.js";
import { FITTED, panned, zoomed } from "./geometry.js";
import { Hanging, UNTOUCHED } from "./hanging.js";

/** @typedef {import("./pane.js").Pane} Pane */

const ZOOM_PER_WHEEL_PIXEL = 0.002;
const WHEEL_LINE_PIXELS = 33;
const DRAG_PIXELS_PER_WINDOW = 500;

export class Viewer {
  /** @type {Hanging | undefined} */
  #hanging;
  /** @type {{pane: Pane, x: number, y: number, windowing: boolean} | undefined} */
  #drag;
  #stage;
  #tools;

  /** @param {HTMLElement} stage @param {HTMLElement} toolbar */
  constructor(stage, toolbar) {
    this.#stage = stage;
    this.#tools = Object.fromEntries(
      [...toolbar.querySelectorAll("button")].map((button) => [button.dataset.tool, button]),
    );
    for (const name of Object.keys(this.#tools)) {
      this.#tools[name].addEventListener("click", () =>
        this.change((hanging) => this.#use(name, hanging)),
      );
    }
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    stage.addEventListener("dblclick", (event) => this.#onDoubleClick(event));
    stage.addEventListener("pointerdown", (event) => this.#onPointerDown(event));
    addEventListener("pointermove", (event) => this.#onPointerMove(event));
    new ResizeObserver(() => this.change(() => {})).observe(stage);
  }

  /** @param {import("./picture.js").ImageInfo[]} images */
  hang(images) {
    return new Hanging(images, () => ({
      width: this.#stage.clientWidth * devicePixelRatio,
      height: this.#stage.clientHeight * devicePixelRatio,
    }));
  }

  /** @param {Hanging} [hanging] Without one, the stage is blank. */
  show(hanging) {
    this.#hanging = hanging;
    this.#drag = undefined;
    hanging?.draw();
    this.#updateTools();
    this.#stage.replaceChildren(...(hanging ? [hanging.element] : []));
  }

  /** Change the hanging on show, and draw it once in the next frame. @param {(hanging: Hanging) => void} edit */
  change(edit) {
    if (!this.#hanging) return;
    edit(this.#hanging);
    this.#hanging.drawSoon();
    this.#updateTools();
  }

  #updateTools() {
    if (!this.#hanging) return;
    setPressed(this.#tools.invert, this.#hanging.shading.inverted);
    this.#tools.preset.disabled = this.#hanging.panes.every(
      (pane) => pane.picture.info.greyscale.windows.length < 2,
    );
  }

  /** @param {string} tool @param {Hanging} hanging */
  #use(tool, hanging) {
    const { shading } = hanging;
    if (tool === "layout") hanging.nextLayout();
    if (tool === "preset")
      hanging.shading = { ...shading, preset: shading.preset + 1, shift: 0, stretch: 1 };
    if (tool === "invert") hanging.shading = { ...shading, inverted: !shading.inverted };
    if (tool === "reset") Object.assign(hanging, { camera: FITTED, shading: UNTOUCHED });
    if (tool === "actual") hanging.toggleActualSize();
    if (tool === "window") {
      setPressed(this.#tools.window, this.#stage.classList.toggle("windowing"));
    }
  }

  /** @param {Event} event */
  #paneAt(event) {
    return this.#hanging?.shown.find((pane) => event.composedPath().includes(pane.element));
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    const pane = this.#paneAt(event);
    if (!pane) return;
    const { left, top } = pane.element.getBoundingClientRect();
    const point = {
      x: (event.clientX - left) * devicePixelRatio,
      y: (event.clientY - top) * devicePixelRatio,
    };
    const factor = Math.exp(
      -event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1) * ZOOM_PER_WHEEL_PIXEL,
    );
    this.change((hanging) => {
      hanging.camera = zoomed(
        hanging.camera,
        factor,
        point,
        pane.picture.info.side,
        hanging.grid.size,
      );
    });
  }

  /** @param {MouseEvent} event */
  #onDoubleClick(event) {
    const pane = this.#paneAt(event);
    if (pane)
      this.change((hanging) =>
        hanging.setLayout(hanging.shown.length > 1 ? [pane] : hanging.panes),
      );
  }

  /** @param {PointerEvent} event */
  #onPointerDown(event) {
    const pane = this.#paneAt(event);
    const windowing = event.button === 2 || isPressed(this.#tools.window);
    this.#drag = pane && { pane, x: event.clientX, y: event.clientY, windowing };
  }

  /** @param {PointerEvent} event */
  #onPointerMove(event) {
    if (!event.buttons) this.#drag = undefined;
    const drag = this.#drag;
    if (!drag) return;
    const [x, y] = [event.clientX - drag.x, event.clientY - drag.y];
    this.#drag = { ...drag, x: event.clientX, y: event.clientY };
    this.change((hanging) => {
      if (drag.windowing) {
        const { shift, stretch } = hanging.shading;
        hanging.shading = {
          ...hanging.shading,
          shift: shift + (stretch * y) / DRAG_PIXELS_PER_WINDOW,
          stretch: stretch * Math.exp((2 * x) / DRAG_PIXELS_PER_WINDOW),
        };
      } else {
        const by = { x: x * devicePixelRatio, y: y * devicePixelRatio };
        hanging.camera = panned(hanging.camera, by, drag.pane.picture.info.side);
      }
    });
  }
}
