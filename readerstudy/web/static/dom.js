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

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Node | string)} children
 */
export function create(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Whether a key belongs to the input that has the focus. Letters mean nothing to a number. @param {KeyboardEvent} event */
export function isTyping({ target, key }) {
  if (target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement) return true;
  if (!(target instanceof HTMLInputElement) || /^(Enter|Escape|F\d+)$/.test(key)) return false;
  if (target.type === "range") return key.startsWith("Arrow");
  if (target.type === "number") return !/^[a-z?]$/i.test(key);
  if (target.inputMode === "numeric") return /^([\d -]|Backspace)$/.test(key);
  return target.type !== "checkbox";
}

/** Make each `data-key` press its button, so that keys and clicks cannot behave differently. */
export function enableShortcuts() {
  // A click leaves no focus behind, so a focused button was reached by Tab and Enter belongs to it.
  addEventListener("mousedown", (event) => {
    if (!(event.target instanceof Element) || event.target.closest("form")) return;
    dropFocus();
    if (event.target.closest("button")) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    if (event.key === "Enter" && document.activeElement?.matches("a, button, form *")) return;
    if (event.key === "Enter" && document.activeElement?.matches("[type=number]"))
      return dropFocus();
    // By position where the layout is not Latin, so that a Persian keyboard works too.
    const isLatin = /^[ -~]+$/.test(event.key);
    const key = (isLatin ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
    for (const button of document.querySelectorAll("button")) {
      if (button.dataset.key === key && isOnOffer(button)) {
        event.preventDefault();
        dropFocus();
        const click = new MouseEvent("click", { shiftKey: event.shiftKey, bubbles: true });
        if (!event.repeat) button.dispatchEvent(click);
        return;
      }
    }
  });
}

/** @param {HTMLButtonElement} button */
function isOnOffer(button) {
  const isVisible = button.checkVisibility({ visibilityProperty: true });
  return isVisible && !button.disabled && !button.closest("[inert]");
}

function dropFocus() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
