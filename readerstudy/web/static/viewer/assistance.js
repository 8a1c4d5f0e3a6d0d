// A model's output: its verdicts in words, and its heatmaps, marks and similar cases.

import { create, find, setPressed } from "../dom.js";
import { heatmapOverlay } from "./heatmap.js";
import { isStandard } from "./layouts.js";
import { COLOURS, outline } from "./shapes.js";

/**
 * @typedef {{view: string, box: number[], contour: number[][], kind: string, score: number | null}} Mark
 *
 * @typedef {object} Prediction What the protocol withholds is null or empty.
 * @property {"L" | "R"} side
 * @property {boolean} failed
 * @property {boolean} is_of_exam
 * @property {number | null} score
 * @property {boolean | null} positive
 * @property {Record<string, import("./heatmap.js").HeatmapInfo>} heatmaps
 * @property {Mark[]} marks
 *
 * @typedef {{url: string, side: "L" | "R", malignant: boolean, similarity: number}} Similar
 * @typedef {{scale: number[] | null, breasts: Prediction[], similar: Similar[]}} Output
 */

const SIDES = { R: "right", L: "left" };
// Every map is scaled to its own peak, so at full strength a normal breast would outshine a cancer.
const FAINT = 0.3;
const ROUNDING = 1e-4;

export class Assistance {
  /** Called whenever the output appears or disappears. */
  onToggle = () => {};
  #viewer;
  /** @type {Output | null} */
  #output = null;
  /** @type {HTMLInputElement} */
  #opacity = find("#ai-opacity");

  /** @param {import("./viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    find("#ai-toggle").addEventListener("click", () => {
      viewer.change((hanging) => {
        hanging.showsAi = !hanging.showsAi;
      });
      this.#update();
      this.onToggle();
    });
    this.#opacity.addEventListener("input", () =>
      viewer.change((hanging) => {
        hanging.opacity = this.#opacity.valueAsNumber;
      }),
    );
    find("#ai-similar").addEventListener("click", () => {
      find("#similar").hidden = !find("#similar").hidden;
      this.#update();
    });
  }

  get isVisible() {
    return Boolean(this.#output && this.#viewer.hanging?.showsAi);
  }

  /** Call before the hanging is drawn. @param {Output | null} output @param {import("./hanging.js").Hanging} hanging */
  attach(output, hanging) {
    this.#output = output;
    Object.assign(hanging, { showsAi: true, opacity: this.#opacity.valueAsNumber });
    for (const pane of hanging.panes) {
      const { side, view } = pane.info;
      const own = isStandard(pane.info) ? output?.breasts.find((b) => b.side === side) : undefined;
      const heatmap = own?.heatmaps[view];
      pane.heatmap = heatmap && heatmapOverlay(heatmap, own.positive === false ? FAINT : 1);
      pane.shapes.ai = (own?.marks ?? [])
        .filter((mark) => mark.view === view)
        .flatMap((mark) => shapesOf(mark, output?.scale));
    }
    this.#opacity.hidden = !hanging.panes.some((pane) => pane.heatmap);
    find("#similar").hidden = true;
    find("#similar").replaceChildren(...(output?.similar ?? []).map(figureOf));
    this.#update(hanging);
  }

  #update(hanging = this.#viewer.hanging) {
    const output = this.#output;
    const isShown = Boolean(output && hanging?.showsAi);
    const fallback = output ? "AI hidden" : (find("#ai").dataset.none ?? "");
    find("#ai").replaceChildren(...(output && isShown ? verdicts(output) : [fallback]));
    find("#ai-controls").hidden = !output;
    find("#ai-similar").hidden = !isShown || !output?.similar.length;
    find("#similar").hidden ||= !isShown;
    setPressed(find("#ai-toggle"), isShown);
    setPressed(find("#ai-similar"), !find("#similar").hidden);
  }
}

/** A box that only encloses the contour adds nothing. @param {Mark} mark @param {number[] | null} [scale] */
function shapesOf(mark, scale) {
  const label = `${mark.kind} ${scored(mark.score, scale)}`.trim();
  const edge = { points: outline(mark), colour: COLOURS.ai };
  const [xs, ys] = [0, 1].map((axis) => edge.points.map((point) => point[axis]));
  const bounds = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return bounds.every((side, at) => Math.abs(side - mark.box[at]) < ROUNDING)
    ? [{ ...edge, label }]
    : [edge, { ...edge, points: outline({ ...mark, contour: [] }), label }];
}

/** @param {Output} output */
function verdicts({ scale, breasts, similar }) {
  const isOfExam = breasts.every((each) => each.is_of_exam);
  return breasts.slice(0, isOfExam ? 1 : undefined).map(({ side, failed, positive, score }) => {
    const where = isOfExam ? "exam" : SIDES[side];
    if (failed) return create("span", "failed", `AI, ${where}: failed, so it has no opinion`);
    const own = breasts.filter((each) => isOfExam || each.side === side);
    const hasDrawn = own.some((each) => each.marks.length || Object.keys(each.heatmaps).length);
    const words = [
      positive !== null && (positive ? "suspicious" : "not suspicious"),
      score !== null && (scale ? `score ${scored(score, scale)}` : `${scored(score)} malignant`),
      score !== null && scale && `scale ${scale[0]} to ${scale[1]}`,
    ].filter(Boolean);
    const undrawn = similar.length ? "see the similar cases" : "no findings";
    const verdict = words.join(", ") || (hasDrawn ? "see the images" : undrawn);
    return create("span", positive ? "positive" : "negative", `AI, ${where}: ${verdict}`);
  });
}

/** Rounding must not promise certainty. @param {number | null} score @param {number[] | null} [scale] */
function scored(score, scale) {
  if (score === null) return "";
  if (scale) {
    // To a hundredth of the scale, so that every score has the same number of places.
    const places = Math.max(2 - Math.floor(Math.log10(scale[1] - scale[0])), 0);
    return score.toFixed(places);
  }
  if (score < 0.01) return "under 1%";
  return score > 0.99 ? "over 99%" : `${Math.round(100 * score)}%`;
}

/** @param {Similar} similar */
function figureOf({ url, side, malignant, similarity }) {
  const diagnosis = create("strong", "", malignant ? "Malignant" : "Not malignant");
  const likeness = `Similarity to the ${SIDES[side]}: ${similarity.toFixed(2)}`;
  const image = Object.assign(new Image(), { src: url, alt: "Another patient’s mammogram" });
  return create("figure", "", image, create("figcaption", "", diagnosis, likeness));
}
