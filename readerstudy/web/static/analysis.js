// The pages that analyse a ratings file and plan a study.

const form = /** @type {HTMLFormElement} */ (document.querySelector("#options"));
const file = /** @type {HTMLInputElement} */ (form.querySelector("[type=file]"));
const endpoint = /** @type {HTMLSelectElement} */ (form.querySelector("[name=fom]"));

function showDefaults() {
  for (const input of form.querySelectorAll("input")) {
    input.placeholder = input.getAttribute(`data-usual-${endpoint.value}`) ?? "";
  }
}
showDefaults();
endpoint.addEventListener("change", showDefaults);

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const onInput = event.target instanceof HTMLInputElement && event.target.type === "file";
  if (onInput || !event.dataTransfer?.files.length) return;
  event.preventDefault();
  file.files = event.dataTransfer.files;
  file.closest("details")?.setAttribute("open", "");
  file.dispatchEvent(new Event("change", { bubbles: true }));
});

// Downloads leave the page in place and change nothing, so the form may be sent again.
form.addEventListener("submit", (event) => event.stopPropagation());

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  form.addEventListener(failure, () => {
    const notice = document.createElement("p");
    notice.className = "notice error";
    notice.textContent = "The server gave no result. If the file has changed, choose it again.";
    document.querySelector("#result")?.replaceChildren(notice);
  });
}
