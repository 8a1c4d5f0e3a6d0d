// The controls under the images.

import { find, setPressed } from "../dom.js";

const choices = [...find("#choices").querySelectorAll("button")];
const submit = /** @type {HTMLButtonElement} */ (find("#submit"));

/**
 * Let the reader choose, until they send the answer or pause.
 * @param {import("./notebook.js").Notebook} notebook
 * @returns {Promise<"send" | "pause">}
 */
export function takeAnswer(notebook) {
  const showChoice = () => {
    for (const choice of choices) setPressed(choice, choice.value === notebook.entry.birads);
    // A plain 4 is no answer, but it must displace whatever was chosen before it.
    const needsLetter = notebook.entry.birads === "4";
    find("#prompt").textContent = needsLetter ? "A, B or C?" : "BI-RADS";
    find("#prompt").classList.toggle("asking", needsLetter);
    submit.disabled = !notebook.entry.birads || needsLetter;
  };
  showChoice();
  return new Promise((resolve) => {
    /** @param {"send" | "pause"} outcome */
    const finish = (outcome) => () => {
      // Keys pressed while the answer travels must not change it.
      for (const choice of choices) choice.onclick = null;
      resolve(outcome);
    };
    for (const choice of choices) {
      choice.onclick = () => {
        notebook.write({ birads: choice.value });
        showChoice();
      };
    }
    submit.onclick = finish("send");
    find("#pause").onclick = finish("pause");
  });
}
