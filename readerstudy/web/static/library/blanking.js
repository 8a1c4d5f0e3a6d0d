// Dragging over the image fills in the edges of the region to blank, and the edges draw it.

import { find } from "../dom.js";

const picture = find("#picture");
const region = find("#region");
const edges = ["left", "top", "right", "bottom"].map(
  (edge) => /** @type {HTMLInputElement} */ (find(`#id_blanking-${edge}`)),
);

function draw() {
  const [left, top, right, bottom] = edges.map((edge) => edge.valueAsNumber);
  region.hidden = !(left < right && top < bottom);
  region.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

/** Where the pointer is, in per cent of the image. @param {PointerEvent} event */
function position(event) {
  const box = picture.getBoundingClientRect();
  const fractions = [(event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height];
  return fractions.map((fraction) => 100 * Math.min(Math.max(fraction, 0), 1));
}

let start = [0, 0];
picture.addEventListener("pointerdown", (event) => {
  start = position(event);
  picture.setPointerCapture(event.pointerId);
});
picture.addEventListener("pointermove", (event) => {
  if (!picture.hasPointerCapture(event.pointerId)) return;
  for (const [axis, now] of position(event).entries()) {
    edges[axis].value = Math.min(start[axis], now).toFixed(1);
    edges[axis + 2].value = Math.max(start[axis], now).toFixed(1);
  }
  draw();
});
find("#blanking").addEventListener("input", draw);
draw();
