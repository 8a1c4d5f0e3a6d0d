// A double click on a form's button must not do the thing twice.

const sent = new Set();

addEventListener("submit", (event) => {
  if (sent.has(event.target)) event.preventDefault();
  else if (!event.defaultPrevented) sent.add(event.target);
});
// The back button restores the page as it was left.
addEventListener("pageshow", () => sent.clear());
