// The stage and its toolbar: turns input into changes to the hanging on show.

import { find, setPressed } from "../dom.js";
import { FITTED } from "./geometry.js";
import { Hanging, UNTOUCHED } from "./hanging.js";
import { followPointer } from "./pointer.js";

/** @type {Record<string, (hanging: Hanging, event: MouseEvent) => void>} */
const ACTIONS = {
  layout: (hanging, event) => hanging.stepLayout(event.shiftKey ? -1 : 1),
  tour: (hanging) => hanging.stepTour(),
  actual: (hanging) => hanging.toggleActualSize(),
  priors(hanging) {
    hanging.showsPriors = !hanging.showsPriors;
    hanging.camera = FITTED;
  },
  preset(hanging) {
    const { shading } = hanging;
    hanging.shading = { ...shading, preset: shading.preset + 1, shift: 0, stretch: 1 };
  },
  invert(hanging) {
    hanging.shading = { ...hanging.shading, inverted: !hanging.shading.inverted };
  },
  reset(hanging) {
    hanging.setLayout();
    hanging.shading = UNTOUCHED;
    for (const pane of hanging.panes) pane.shapes.ruler = [];
  },
};

export class Viewer {
  /** @type {Hanging | undefined} */
  hanging;
  /** What the left button does: `pan`, `window`, `glass`, `ruler` or `mark`. */
  mode = "pan";
  /** Called for a click that marks. @type {(pane: import("./pane.js").Pane, point: number[]) => void} */
  onMark = () => {};
  stage = find("#stage");
  #buttons = [...find("#tools").querySelectorAll("button")];
  /** @type {HTMLInputElement[]} */
  #typedWindow = [find("#window-centre"), find("#window-width")];

  constructor() {
    for (const button of this.#buttons) {
      const { action, mode } = button.dataset;
      button.addEventListener("click", (event) =>
        this.change((hanging) => {
          if (action) ACTIONS[action](hanging, event);
          if (mode) this.mode = this.mode === mode ? "pan" : mode;
          if (action === "reset") this.mode = "pan";
          hanging.magnify();
        }),
      );
    }
    for (const input of this.#typedWindow) input.addEventListener("input", () => this.#onTyped());
    followPointer(this);
    new ResizeObserver(() => this.change(() => {})).observe(this.stage);
  }

  /** @param {import("./picture.js").ImageInfo[]} images */
  hang(images) {
    return new Hanging(images, () => ({
      width: this.stage.clientWidth * devicePixelRatio,
      height: this.stage.clientHeight * devicePixelRatio,
    }));
  }

  /** @param {Hanging} [hanging] Without one, the stage is blank. */
  show(hanging) {
    this.hanging = hanging;
    hanging?.draw();
    this.#updateTools();
    this.stage.replaceChildren(...(hanging ? [hanging.element] : []));
  }

  /** Change the hanging on show, and draw it once in the next frame. @param {(hanging: Hanging) => void} edit */
  change(edit) {
    if (!this.hanging) return;
    edit(this.hanging);
    this.hanging.drawSoon();
    this.#updateTools();
  }

  #onTyped() {
    const [centre, width] = this.#typedWindow.map((input) => input.valueAsNumber);
    if (!Number.isFinite(centre) || !(width >= 1)) return;
    this.change((hanging) => {
      hanging.shading = hanging.shown[0].picture.withWindow(hanging.shading, centre, width);
    });
  }

  #updateTools() {
    const { hanging } = this;
    find("#window").hidden = !hanging || this.mode !== "window";
    find("#caption").textContent = hanging?.caption ?? "";
    if (!hanging) return;
    this.stage.dataset.mode = this.mode;
    for (const button of this.#buttons) {
      const { action, mode } = button.dataset;
      if (mode) setPressed(button, mode === this.mode);
      if (action === "invert") setPressed(button, hanging.shading.inverted);
      if (action === "priors") setPressed(button, hanging.showsPriors);
      if (action === "priors") button.disabled = !hanging.priors.length;
      if (action === "preset")
        button.disabled = hanging.panes.every(({ info }) => info.greyscale.windows.length < 2);
    }
    if (this.mode === "window" && !find("#window").contains(document.activeElement)) {
      const values = hanging.shown[0].picture.window(hanging.shading);
      this.#typedWindow.forEach((input, at) => {
        input.value = String(Math.round(values[at]));
      });
    }
  }
}
