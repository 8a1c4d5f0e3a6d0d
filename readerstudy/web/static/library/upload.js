// Sends the chosen files, a few at a time, then opens the import's preview.

import { persistently, request } from "../api.js";
import { find } from "../dom.js";

const AT_ONCE = 3;
const form = /** @type {HTMLFormElement} */ (find("#upload"));
const button = /** @type {HTMLButtonElement} */ (find("#upload button"));
const progress = /** @type {HTMLProgressElement} */ (find("#sending progress"));

/** @param {string} selector */
function chosen(selector) {
  const input = /** @type {HTMLInputElement} */ (find(selector));
  return [...(input.files ?? [])];
}

/** @param {File} file */
const isArchive = (file) => /\.zip$/i.test(file.name);

/** @param {File} file */
function isTooLarge(file) {
  return file.size > Number(isArchive(file) ? form.dataset.archiveLimit : form.dataset.fileLimit);
}

async function upload() {
  const fields = new FormData(form);
  const sheets = [...chosen("#id_labels"), ...chosen("#id_pathology")];
  const files = [...chosen("#folder"), ...chosen("#files")].filter(
    (file) => !sheets.some((sheet) => sheet.name === file.name),
  );
  if (!(files.length || sheets.length || fields.get("server_folder"))) {
    throw new Error("Choose a folder, some files or a sheet.");
  }
  const huge = [...files.filter(isArchive), ...sheets].find(isTooLarge);
  if (huge) {
    throw new Error(
      `“${huge.name}” is too large to upload. Split it, or unpack it and send the folder.`,
    );
  }
  const { addresses } = await request(form.action, fields);
  progress.max = files.length || 1;
  progress.value = 0;
  const sendRest = async () => {
    for (let file = files.pop(); file; file = files.pop()) {
      const body = new FormData();
      body.set("name", file.webkitRelativePath || file.name);
      if (!isTooLarge(file)) body.set("file", file);
      await persistently(() => request(addresses.files, body));
      progress.value++;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, sendRest));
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
