// One exam of the library, in the reading room's viewer, with its lesions and any model's output.

import { request } from "./api.js";
import { enableShortcuts, find, isPressed, setPressed } from "./dom.js";
import { Assistance } from "./viewer/assistance.js";
import { COLOURS, outline } from "./viewer/shapes.js";
import { Viewer } from "./viewer/viewer.js";

/**
 * @typedef {{kind: string, malignant: boolean | null, box: number[], contour: number[][]}} Lesion
 * @type {{
 *   images: (import("./viewer/picture.js").ImageInfo & {lesions: Lesion[]})[],
 *   models: {id: number, name: string, output: import("./viewer/assistance.js").Output}[],
 * }}
 */
const { images, models } = await request(find("#stage").dataset.images ?? "");

enableShortcuts();
const viewer = new Viewer();
const assistance = new Assistance(viewer);
const hanging = viewer.hang(images);

const lesionToggle = find("#lesions");
function showLesions() {
  hanging.panes.forEach((pane, at) => {
    pane.shapes.truth = (isPressed(lesionToggle) ? images[at].lesions : []).map((lesion) => ({
      points: outline(lesion),
      colour: COLOURS.truth,
      label: `${lesion.malignant === null ? "" : lesion.malignant ? "malignant" : "benign"} ${lesion.kind}`,
    }));
  });
  hanging.drawSoon();
}
lesionToggle.hidden = images.every((image) => !image.lesions.length);
lesionToggle.addEventListener("click", () => {
  setPressed(lesionToggle, !isPressed(lesionToggle));
  showLesions();
});

/** @type {HTMLSelectElement} */
const picker = find("#model");
function showModel() {
  assistance.attach(models.find(({ id }) => String(id) === picker.value)?.output ?? null, hanging);
  hanging.drawSoon();
}
const asked = new URLSearchParams(location.search).get("model");
picker.append(...models.map(({ id, name }) => new Option(name, `${id}`, false, `${id}` === asked)));
picker.hidden = !models.length;
picker.addEventListener("change", showModel);

await hanging.loadFitted();
showLesions();
showModel();
viewer.show(hanging);
await hanging.loadAll();
