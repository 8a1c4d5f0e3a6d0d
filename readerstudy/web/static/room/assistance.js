// The AI's output for the open case.

import { find, setPressed } from "../dom.js";
import { heatmapOverlay } from "../viewer/heatmap.js";

/**
 * @typedef {object} Prediction
 * @property {"L" | "R"} side
 * @property {boolean} failed
 * @property {number} probability
 * @property {boolean} positive
 * @property {Record<string, import("../viewer/heatmap.js").HeatmapInfo>} heatmaps
 */

const SIDES = { R: "AI, right", L: "AI, left" };
// Every map is scaled to its own peak, so at full strength a normal breast would outshine a cancer.
const FAINT = 0.3;

/** @param {Prediction[] | null} predictions @param {import("../viewer/hanging.js").Hanging} hanging */
export function showAssistance(predictions, hanging) {
  find("#ai").replaceChildren(...(predictions?.map(describe) ?? ["No AI for this case"]));
  for (const pane of hanging.panes) {
    const { side, view } = pane.picture.info;
    const prediction = predictions?.find((each) => each.side === side);
    const heatmap = prediction?.heatmaps[view];
    pane.overlay = heatmap && heatmapOverlay(heatmap, prediction.positive ? 1 : FAINT);
  }
  find("#heatmap").hidden = !hanging.panes.some((pane) => pane.overlay);
  setPressed(find("#heatmap"), hanging.showsOverlays);
}

/** @param {Prediction} prediction */
function describe({ side, failed, positive, probability }) {
  const line = document.createElement("span");
  if (failed) {
    line.textContent = `${SIDES[side]}: failed`;
  } else {
    line.className = positive ? "positive" : "negative";
    line.textContent = `${SIDES[side]}: ${positive ? "suspicious" : "not suspicious"}, ${percent(probability)} malignant`;
  }
  return line;
}

/** Rounding must not promise certainty. @param {number} probability */
function percent(probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : `${Math.round(100 * probability)}%`;
}
