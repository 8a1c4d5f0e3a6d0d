// Taking an answer: the fields and marks together, and the checks before it is sent.

import { find } from "../dom.js";
import { config } from "./config.js";
import { Fields, normalAnswer } from "./fields.js";
import { tell } from "./gate.js";
import { Marking } from "./marking.js";

/** @typedef {import("./notebook.js").Answer} Answer */

/**
 * Let the reader edit `answer` in place, until they send it or press a button with `data-exit`.
 * @param {Answer} answer
 * @param {object} options
 * @param {() => void} options.onChange
 * @param {import("../viewer/viewer.js").Viewer} [options.viewer] Without one, marks cannot change.
 * @param {Answer} [options.unaided] In a sequential read, what they answered before the AI.
 * @returns {Promise<string>} `send`, or the exit that was taken.
 */
export function takeAnswer(answer, { onChange, viewer, unaided }) {
  // Keys pressed once the answer is on its way must not change it.
  const editing = new AbortController();
  /** @param {string} selector @param {() => void} action */
  const onClick = (selector, action) =>
    find(selector).addEventListener("click", action, { signal: editing.signal });
  const marking = config.has_marks && viewer?.hanging ? new Marking(viewer.hanging, answer) : null;
  let confirmed = "";

  const show = () => {
    marking?.show();
    const isBlank = Object.entries(answer).every(([name, v]) => name === "marks" && !v.length);
    find("#normal").inert = !Object.keys(normalRest(answer)).length;
    find("#keep").inert = !isBlank;
  };
  const changed = () => {
    onChange();
    confirmed = "";
    tell("");
    show();
  };
  /** @param {HTMLElement} field */
  const holder = (field) => (field.closest("#mark") ? marking?.selected : answer);
  const fields = new Fields(holder, changed, editing.signal);
  /** @param {() => unknown} edit */
  const editor = (edit) => () => {
    tell("");
    edit();
    onChange();
    show();
    fields.activate();
  };

  find("#normal").hidden = Boolean(unaided) || Object.keys(normalAnswer()).length < 2;
  find("#keep").hidden = !unaided;
  onClick(
    "#normal",
    editor(() => Object.assign(answer, normalRest(answer))),
  );
  onClick(
    "#keep",
    editor(() => Object.assign(answer, copyOf(unaided ?? {}))),
  );
  onClick(
    "#mark-delete",
    editor(() => marking?.deleteSelected()),
  );
  const finishMark = editor(() => {
    if (marking?.selectUnfinished()) tell("Give the mark a type and a rating, or delete it.");
  });
  onClick("#mark-done", finishMark);
  if (viewer) viewer.onMark = (pane, point) => editor(() => marking?.click(pane, point))();
  show();
  fields.activate();
  tell(unaided ? `Unaided, you answered ${inWords(unaided)}. Answer again, with the AI.` : "");

  const isReadyToSend = () => {
    if (marking?.selectUnfinished()) {
      finishMark();
      return false;
    }
    const missing = fields.firstMissing();
    if (missing) {
      fields.activate(missing);
      tell(`Not sent: ${missing.ariaLabel} needs an answer.`);
      return false;
    }
    const doubt = contradiction(answer);
    if (doubt && doubt !== confirmed) {
      confirmed = doubt;
      tell(`${doubt} Change one, or press Enter again to send them as they are.`);
      return false;
    }
    return true;
  };

  return new Promise((resolve) => {
    /** @param {string} outcome */
    const finish = (outcome) => {
      editing.abort();
      if (viewer) viewer.onMark = () => {};
      if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
      find("#mark").hidden = true;
      tell("");
      resolve(outcome);
    };
    onClick("#submit", () => isReadyToSend() && finish("send"));
    for (const button of document.querySelectorAll("button")) {
      const { exit } = button.dataset;
      if (exit) button.addEventListener("click", () => finish(exit), { signal: editing.signal });
    }
  });
}

/** The normal answers for each breast, or the case, that has no rating or mark yet. @param {Answer} answer */
function normalRest(answer) {
  const normal = Object.entries(normalAnswer());
  /** @param {string} name */
  const side = (name) => name.split("_")[1];
  const rated = normal.filter(([name]) => name in answer).map(([name]) => side(name));
  // A mark's own breast has to be rated first.
  if (answer.marks?.length && !rated.length) return {};
  return Object.fromEntries(normal.filter(([name]) => !rated.includes(side(name))));
}

/** Without the side that the server adds to each mark. @param {Answer} answer @returns {Answer} */
export function copyOf(answer) {
  return JSON.parse(JSON.stringify(answer, (name, value) => (name === "side" ? undefined : value)));
}

/** @param {Answer} answer */
function contradiction(answer) {
  for (const suffix of ["", "_R", "_L"]) {
    const [birads, probability] = [answer[`birads${suffix}`], answer[`probability${suffix}`]];
    const [least, most] = config.plausible[birads] ?? [];
    if (probability < least || probability > most) {
      return `BI-RADS ${birads} and a probability of ${probability}% contradict each other.`;
    }
  }
  return "";
}

/** @param {Answer} answer */
function inWords(answer) {
  const fields = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#fields .field")]);
  return fields
    .filter((field) => field.dataset.kind !== "text")
    .map((field) => `${field.ariaLabel} ${answer[field.dataset.name ?? ""]}`)
    .join(", ");
}
