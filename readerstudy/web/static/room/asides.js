// What a reader can do besides reading, while the clock is paused or between cases.

import { persistently, Refusal, request } from "../api.js";
import { find } from "../dom.js";
import { COLOURS, outline } from "../viewer/shapes.js";
import { copyOf, takeAnswer } from "./answering.js";
import { config } from "./config.js";
import { setReading, showGate, showOffline } from "./gate.js";
import { newKey } from "./notebook.js";

/** @type {{url: string, answer: import("./notebook.js").Answer, at: number} | undefined} */
let latest;

/** Without arguments, the latest answer cannot be corrected. @param {string} [url] @param {import("./notebook.js").Answer | null} [answer] */
export function rememberAnswer(url, answer) {
  latest = url && answer ? { url, answer, at: performance.now() } : undefined;
  find("#correct").toggleAttribute("disabled", !latest);
}

/** The server decides; this only spares the reader a refusal. */
function correctable() {
  const isFresh = latest && performance.now() - latest.at < 1000 * config.correction_seconds;
  return isFresh ? latest : undefined;
}

/** The images are not shown again: this is for a slip of the finger, not a second look. */
export async function correctLatest() {
  const wrong = correctable();
  const back = { actions: { enter: "Go on" } };
  if (!wrong) return showGate("It is too late to correct that answer", back);
  const answer = copyOf(wrong.answer);
  showGate("Correct your last answer", { text: "Change it below, and send it again." });
  document.body.classList.add("correcting");
  find("#answering").inert = false;
  const outcome = await takeAnswer(answer, { onChange() {} });
  document.body.classList.remove("correcting");
  setReading(false);
  if (outcome !== "send") return;
  const body = { answer, key: newKey() };
  try {
    await persistently(() => request(`${wrong.url}correction/`, body), showOffline);
    wrong.answer = answer;
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 409)) throw error;
    await showGate("Your first answer stands", { text: error.message, ...back });
  }
}

/** A gate between cases, which also offers a correction. @type {typeof showGate} */
export async function showGateOrCorrect(title, options = {}) {
  for (;;) {
    const actions = { ...options.actions, ...(correctable() && { u: "Correct your last answer" }) };
    const choice = await showGate(title, { ...options, actions });
    if (choice !== "u") return choice;
    await correctLatest();
  }
}

/** @param {string} url @returns {Promise<boolean>} Whether the reader gives up on the case. */
export async function flagCase(url) {
  /** @type {HTMLInputElement} */
  const input = find("#flag-text");
  input.value = "";
  let choice = "";
  while (!input.value.trim() || !choice) {
    const chosen = showGate("What is wrong with this case?", {
      panel: "flag",
      actions: { enter: "Send and read on", f2: "Send and skip the case", escape: "Cancel" },
    });
    input.focus();
    choice = await chosen;
    if (choice === "escape") return false;
  }
  await persistently(() => request(`${url}flag/`, { text: input.value }), showOffline);
  return choice === "f2";
}

/**
 * @typedef {object} Feedback
 * @property {Record<string, boolean | null>} sides
 * @property {{place: number, kind: string, box: number[], contour: number[][]}[]} lesions
 */

/** A practice case's truth, over its images. @param {Feedback} feedback @param {import("../viewer/viewer.js").Viewer} viewer */
export async function showFeedback({ sides, lesions }, viewer) {
  viewer.change((hanging) => {
    hanging.current.forEach((pane, place) => {
      pane.shapes.truth = lesions
        .filter((lesion) => lesion.place === place)
        .map((lesion) => ({ points: outline(lesion), colour: COLOURS.truth, label: lesion.kind }));
    });
  });
  const cancers = Object.keys(sides).filter((side) => sides[side]);
  const where = cancers.map((side) => (side === "R" ? "right" : "left")).join(" and ");
  find("#feedback-text").textContent = cancers.length
    ? `Malignant, in the ${where} breast${lesions.length ? ", outlined in green" : ""}.`
    : "Not malignant.";
  setReading(true);
  for (const controls of ["#answering", "#exits"]) find(controls).inert = true;
  find("#feedback").hidden = false;
  await new Promise((resolve) => {
    find("#feedback button").onclick = resolve;
  });
  find("#feedback").hidden = true;
}
