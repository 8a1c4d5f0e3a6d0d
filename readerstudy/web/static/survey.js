// Keeps a questionnaire's draft: on the server, or for an anonymous one in this browser alone.

import { persistently, request } from "./api.js";
import { find } from "./dom.js";

const PAUSE_MS = 300;
const page = find("[data-draft-key]");
const key = page.dataset.draftKey ?? "";
const form = page.querySelector("form");

if (!form) localStorage.removeItem(key);
else if ("anonymous" in page.dataset) keepInBrowser(form);
else keepOnServer(form);

/** @param {HTMLFormElement} form */
function keepInBrowser(form) {
  const save = () => {
    const given = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
    localStorage.setItem(key, JSON.stringify(given));
  };
  form.addEventListener("input", save);
  if ("bound" in page.dataset) return;
  const shown = new FormData(form).get("language");
  for (const [name, value] of JSON.parse(localStorage.getItem(key) ?? "[]")) {
    const field = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
    if (field) field.value = value;
  }
  if (new FormData(form).get("language") !== shown) find("button[name=keep]").click();
}

/** @param {HTMLFormElement} form */
function keepOnServer(form) {
  const status = find("#saved");
  let [changes, saved, isSaving] = [0, 0, false];
  const draft = () => {
    const given = new FormData(form);
    given.set("keep", "quietly");
    return given;
  };
  const warn = () => {
    status.textContent = "Not saved yet. Keep this page open.";
  };
  // One request at a time, so that an older draft cannot overtake a newer one.
  form.addEventListener("input", async () => {
    changes++;
    status.textContent = "";
    if (isSaving) return;
    isSaving = true;
    try {
      while (saved < changes) {
        saved = changes;
        await persistently(() => request(location.pathname, draft()), warn);
        await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      }
      status.textContent = "Draft saved.";
    } catch {
      warn();
    }
    isSaving = false;
  });
  addEventListener("pagehide", () => {
    if (isSaving) navigator.sendBeacon(location.pathname, draft());
  });
}
