// The screen that stands in for the images whenever no case is being read.

import { create, find } from "../dom.js";

const gate = find("#gate");
const KEY_NAMES = { enter: "Enter", escape: "Esc" };

/**
 * @param {string} title
 * @param {object} [options]
 * @param {string} [options.text]
 * @param {string} [options.panel] The id of the one panel to show.
 * @param {Record<string, string>} [options.actions] Each button's key, and its label.
 * @returns {Promise<string>} The key of the action that was taken.
 */
export function showGate(title, { text = "", panel = "", actions = {} } = {}) {
  find("#gate-title").textContent = title;
  find("#gate-text").textContent = text;
  for (const each of gate.querySelectorAll("section")) each.hidden = each.id !== panel;
  setReading(false);
  const buttons = find("#gate-actions");
  return new Promise((resolve) => {
    buttons.replaceChildren();
    for (const [key, label] of Object.entries(actions)) {
      const name = KEY_NAMES[/** @type {"enter"} */ (key)] ?? key.toUpperCase();
      const button = create("button", "", `${label} `, create("kbd", "", name));
      if (key === "enter") Object.assign(button, { id: "gate-action", className: "primary" });
      button.dataset.key = key;
      button.onclick = () => {
        buttons.replaceChildren();
        resolve(key);
      };
      buttons.append(button);
    }
  });
}

/** @param {boolean} isReading */
export function setReading(isReading) {
  gate.hidden = isReading;
  for (const controls of document.querySelectorAll(".while-reading")) {
    controls.toggleAttribute("inert", !isReading);
  }
}

export const showOffline = () => showGate("No connection", { text: "Trying again…" });

for (const type of ["pointerdown", "wheel"]) find("#stage").addEventListener(type, () => tell(""));

/** A line over the foot of the images, until the reader turns to them. @param {string} text */
export function tell(text) {
  find("#notice").textContent = text;
}
