// Sends the chosen files one at a time, then starts the import.

import { persistently, request } from "./api.js";
import { find } from "./dom.js";

const form = /** @type {HTMLFormElement} */ (find("#upload"));
const button = /** @type {HTMLButtonElement} */ (find("#upload button"));
const progress = /** @type {HTMLProgressElement} */ (find("#sending progress"));

/** @param {string} selector */
function chosen(selector) {
  const input = /** @type {HTMLInputElement} */ (find(selector));
  return [...(input.files ?? [])];
}

async function upload() {
  const [sheet] = chosen("#id_labels");
  const files = [...chosen("#folder"), ...chosen("#files")].filter(
    (file) => file.name !== sheet?.name,
  );
  if (!files.length) throw new Error("Choose a folder or some files.");
  const addresses = await request(form.action, new FormData(form));
  for (const [done, file] of files.entries()) {
    progress.value = done / files.length;
    const body = new FormData();
    body.set("name", file.webkitRelativePath || file.name);
    body.set("file", file);
    await persistently(() => request(addresses.files, body));
  }
  await persistently(() => request(addresses.start, {}));
  location.assign(addresses.page);
}

/** @param {boolean} sending @param {string} problem */
function show(sending, problem) {
  button.disabled = sending;
  find("#sending").hidden = !sending;
  find("#problem").hidden = !problem;
  find("#problem").textContent = problem;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  show(true, "");
  upload().catch((error) => show(false, error.message));
});
