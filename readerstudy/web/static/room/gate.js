// The screen that stands in for the images whenever no case is being read.

import { find } from "../dom.js";

const gate = find("#gate");
const button = find("#gate-action");

/**
 * @param {string} title
 * @param {{text?: string, action?: string, briefing?: boolean, signIn?: boolean}} [options]
 * @returns {Promise<void>} Resolves when the action is taken.
 */
export function showGate(title, { text = "", action = "", briefing = false, signIn = false } = {}) {
  find("#gate-title").textContent = title;
  find("#gate-text").textContent = text;
  find("#briefing").hidden = !briefing;
  find("#sign-in").hidden = !signIn;
  button.textContent = `${action} (Enter)`;
  button.hidden = !action;
  setReading(false);
  return new Promise((resolve) => {
    button.onclick = () => {
      button.hidden = true;
      resolve();
    };
  });
}

/** @param {boolean} isReading */
export function setReading(isReading) {
  gate.hidden = isReading;
  for (const controls of ["#answering", "#tools", "#pause"]) find(controls).inert = !isReading;
}
