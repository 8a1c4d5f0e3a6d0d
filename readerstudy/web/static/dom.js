/**
 * The element that the page must have.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @returns {T}
 */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return /** @type {T} */ (element);
}

/** @param {Element} button */
export const isPressed = (button) => button.ariaPressed === "true";

/** @param {Element} button @param {boolean} pressed */
export function setPressed(button, pressed) {
  button.ariaPressed = String(pressed);
}

/** Make each `data-key` press its button, so that keys and clicks cannot behave differently. */
export function enableShortcuts() {
  // A click leaves no focus behind, so a focused button was reached by Tab and Enter belongs to it.
  addEventListener("mousedown", (event) => {
    dropFocus();
    if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && document.activeElement?.matches("a, button")) return;
    // By position where the layout is not Latin, so that a Persian keyboard works too.
    const isLatin = /^[ -~]+$/.test(event.key);
    const key = (isLatin ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
    for (const button of document.querySelectorAll("button")) {
      if (button.dataset.key === key && !button.closest("[hidden], [inert]")) {
        event.preventDefault();
        dropFocus();
        if (!event.repeat) button.click();
        return;
      }
    }
  });
}

function dropFocus() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
