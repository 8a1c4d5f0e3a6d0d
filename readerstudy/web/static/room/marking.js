// The reader's lesion marks. A mark is one finding, with a point in each view that shows it.

import { find } from "../dom.js";
import { COLOURS, RING_PIXELS } from "../viewer/shapes.js";
import { config } from "./config.js";
import { tell } from "./gate.js";

/**
 * @typedef {import("./notebook.js").Mark} Mark
 * @typedef {import("../viewer/pane.js").Pane} Pane
 */

const SELECTED_COLOUR = "#fff";

export class Marking {
  /** @type {Mark | undefined} The one being edited. */
  selected;
  #hanging;
  #answer;

  /** @param {import("../viewer/hanging.js").Hanging} hanging @param {import("./notebook.js").Answer} answer */
  constructor(hanging, answer) {
    this.#hanging = hanging;
    this.#answer = answer;
  }

  get #marks() {
    return this.#answer.marks ?? [];
  }

  /**
   * Select the mark that is there, or link the selected one to this view, or begin a new one.
   * @param {Pane} pane @param {number[]} point
   */
  click(pane, [x, y]) {
    const place = this.#hanging.current.indexOf(pane);
    if (place < 0) return tell("Mark the current exam, not the prior.");
    if (Math.min(x, y) < 0 || Math.max(x, y) > 1) return;
    const here = pane.toScreen([x, y]);
    const hit = this.#marks.find(({ points }) =>
      points.some((each) => {
        const there = pane.toScreen([each.x, each.y]);
        const distance = Math.hypot(there.x - here.x, there.y - here.y) / devicePixelRatio;
        return each.place === place && distance <= RING_PIXELS;
      }),
    );
    const canLink = this.selected?.points.every(
      (each) =>
        each.place !== place && this.#hanging.current[each.place].info.side === pane.info.side,
    );
    if (hit) {
      this.selected = hit;
    } else if (canLink) {
      this.selected?.points.push({ place, x, y });
    } else if (this.#marks.length < config.most_marks) {
      this.selected = { points: [{ place, x, y }] };
      this.#marks.push(this.selected);
    } else {
      tell(`A case takes at most ${config.most_marks} marks.`);
    }
  }

  deleteSelected() {
    this.#answer.marks = this.#marks.filter((mark) => mark !== this.selected);
    this.selected = undefined;
  }

  /** Stay on a mark that lacks its type or rating, and otherwise put the editor away. */
  selectUnfinished() {
    this.selected = this.#marks.find((mark) => !mark.kind || mark.rating === undefined);
    return this.selected;
  }

  show() {
    this.#hanging.current.forEach((pane, place) => {
      pane.shapes.reader = this.#marks.flatMap((mark, at) =>
        mark.points
          .filter((point) => point.place === place)
          .map(({ x, y }) => ({
            points: [[x, y]],
            colour: mark === this.selected ? SELECTED_COLOUR : COLOURS.reader,
            label: [`${at + 1}`, mark.kind, mark.rating].filter((w) => w !== undefined).join(" · "),
          })),
      );
    });
    find("#mark").hidden = !this.selected;
    this.#hanging.drawSoon();
  }
}
