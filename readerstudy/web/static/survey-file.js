// The pages that take a file of responses.

import { find } from "./dom.js";

const form = find("#options");

// Downloads leave the page in place, so they must not count as the form's one submission.
form.addEventListener("submit", (event) => event.stopPropagation());

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  form.addEventListener(failure, () => {
    find("#result").textContent = "There was no result. If the file has changed, choose it again.";
  });
}
