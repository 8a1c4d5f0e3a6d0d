// Whether this screen, in this light, shows grey steps and faint targets.

import { persistently, request } from "../api.js";
import { find } from "../dom.js";
import { config } from "./config.js";
import { showGate, showOffline } from "./gate.js";

const STEPS = 18;
const BACKGROUNDS = [12, 128, 243];
/** In 255. Near the low-contrast patches of the AAPM's TG18-QC pattern. */
const CONTRAST = 5;

export function screenName() {
  return [screen.width, screen.height].map((css) => Math.round(css * devicePixelRatio)).join("x");
}

/** Every try is recorded, and a reader may go on after a failed one. @param {number} session */
export async function checkDisplay(session) {
  /** @type {HTMLInputElement} */
  const typed = find("#display-digits");
  /** @type {HTMLInputElement} */
  const distinct = find("#display-steps");
  for (let choice = "enter"; choice === "enter"; ) {
    const digits = BACKGROUNDS.map(() => String(Math.floor(10 * Math.random())));
    drawPattern(digits);
    typed.value = "";
    distinct.checked = false;
    const answered = showGate("Check your display", {
      text: `Dim the room first. This screen has ${screenName().replace("x", " × ")} pixels.`,
      panel: "display",
      actions: { enter: "Done" },
    });
    typed.focus();
    await answered;
    const seen = typed.value.replace(/\s/g, "");
    const outcome = {
      session,
      screen: screenName(),
      steps_distinct: distinct.checked,
      targets_seen: digits.filter((digit, at) => seen[at] === digit).length,
    };
    const url = config.display_check ?? "";
    if ((await persistently(() => request(url, outcome), showOffline)).passed) return;
    choice = await showGate("This display may hide faint findings", {
      text:
        `You found ${outcome.targets_seen} of ${digits.length} digits` +
        `${outcome.steps_distinct ? "" : " and did not confirm the grey steps"}. ` +
        "Dim the room, raise the brightness, and turn off any night mode.",
      actions: { enter: "Check again", g: "Go on with this display" },
    });
  }
}

/** @param {string[]} digits */
function drawPattern(digits) {
  /** @type {HTMLCanvasElement} */
  const canvas = find("#display canvas");
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { width, height } = canvas;
  /** @param {number} level */
  const grey = (level) => `rgb(${level} ${level} ${level})`;
  for (let step = 0; step < STEPS; step++) {
    context.fillStyle = grey((255 * step) / (STEPS - 1));
    context.fillRect((step * width) / STEPS, 0, width / STEPS, height / 4);
  }
  Object.assign(context, { font: "bold 110px sans-serif", textAlign: "center" });
  BACKGROUNDS.forEach((level, at) => {
    const patch = width / BACKGROUNDS.length;
    context.fillStyle = grey(level);
    context.fillRect(at * patch, height / 3, patch, height);
    context.fillStyle = grey(level + CONTRAST);
    context.fillText(digits[at], (at + 0.5) * patch, 0.83 * height);
  });
}
