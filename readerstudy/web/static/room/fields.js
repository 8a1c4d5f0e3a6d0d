// The answer's fields. One is active and takes the keys; a choice moves on to the next.

import { isTyping, setPressed } from "../dom.js";

/** @typedef {(field: HTMLElement) => Record<string, any> | undefined} Holder Where its value is kept. */

const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".field")]);
/** A plain 4 is no answer, but it must displace whatever was chosen before it. */
const NEEDS_LETTER = "4";

export class Fields {
  /** @type {HTMLElement | undefined} */
  #active;
  #holder;

  /** @param {Holder} holder @param {() => void} onChange @param {AbortSignal} signal */
  constructor(holder, onChange, signal) {
    this.#holder = holder;
    for (const field of all) {
      /** @param {unknown} value */
      const set = (value) => {
        Object.assign(holder(field) ?? {}, { [nameOf(field)]: value });
        onChange();
      };
      for (const button of field.querySelectorAll("button")) {
        const choose = () => {
          set(button.value);
          this.activate(this.#isMissing(field) ? field : (this.firstMissing(field) ?? field));
        };
        button.addEventListener("click", choose, { signal });
      }
      const input = field.querySelector("input");
      const onInput = () => {
        set(typed(field, input?.value ?? ""));
        this.show();
      };
      input?.addEventListener("input", onInput, { signal });
      input?.addEventListener("focus", () => this.#focus(field, input), { signal });
    }
    addEventListener("keydown", (event) => this.#onKey(event), { signal, capture: true });
  }

  get #available() {
    return all.filter((field) => this.#holder(field));
  }

  /** @param {HTMLElement} field */
  #valueOf(field) {
    return this.#holder(field)?.[nameOf(field)];
  }

  /** @param {HTMLElement} field */
  #needsLetter(field) {
    return field.dataset.topic === "birads" && this.#valueOf(field) === NEEDS_LETTER;
  }

  /** @param {HTMLElement} field */
  #isMissing(field) {
    const isBlank = this.#valueOf(field) === undefined && field.dataset.kind !== "text";
    return isBlank || this.#needsLetter(field);
  }

  /** The first after `from`, wrapping round, and within its own group. @param {HTMLElement} [from] */
  firstMissing(from) {
    const own = this.#available.filter((f) => !from || this.#holder(f) === this.#holder(from));
    const at = from ? own.indexOf(from) + 1 : 0;
    return [...own.slice(at), ...own.slice(0, at)].find((field) => this.#isMissing(field));
  }

  /** @param {HTMLElement} [field] By default the first that is missing, or else the first. */
  activate(field = this.firstMissing() ?? this.#available[0]) {
    this.#active = field;
    const focused = document.activeElement;
    if (focused instanceof HTMLInputElement && !field.contains(focused)) focused.blur();
    this.show();
  }

  /** @param {HTMLElement} field @param {HTMLInputElement} input */
  #focus(field, input) {
    this.activate(field);
    input.select();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (isTyping(event) || !this.#active) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const available = this.#available;
      event.preventDefault();
      this.activate(available.at((available.indexOf(this.#active) + step) % available.length));
      if (this.#active.dataset.kind === "text") this.#active.querySelector("input")?.focus();
    } else if (/^(\d|Backspace)$/.test(event.key) && !document.activeElement?.closest("#window")) {
      // The key then lands in the input by itself.
      this.#active.querySelector("input")?.focus();
    }
  }

  /** While its probability is asked for, since only digits are then taken. */
  get #stillTakesLetters() {
    const name = this.#active?.dataset.name?.replace("probability", "birads");
    return all.find((field) => field.dataset.topic === "birads" && nameOf(field) === name);
  }

  show() {
    const takesLetters = this.#stillTakesLetters;
    for (const field of all) {
      const [value, isActive] = [this.#valueOf(field), field === this.#active];
      field.classList.toggle("active", isActive && this.#available.length > 1);
      field.classList.toggle("asking", this.#needsLetter(field));
      for (const button of field.querySelectorAll("button")) {
        setPressed(button, button.value === value);
        const key = button.dataset.choiceKey ?? "";
        const isLive = isActive || (field === takesLetters && /\D/.test(key));
        button.dataset.key = isLive ? key : "";
      }
      const input = field.querySelector("input");
      if (input && input !== document.activeElement) input.value = value ?? "";
      if (input) input.ariaInvalid = String(input.value !== "" && value === undefined);
    }
  }
}

/** @param {HTMLElement} field */
const nameOf = (field) => field.dataset.name ?? "";

/** @param {HTMLElement} field @param {string} text */
function typed(field, text) {
  if (field.dataset.kind === "text") return text;
  return /^\d{1,3}$/.test(text) && Number(text) <= 100 ? Number(text) : undefined;
}

/** What a normal case's answers are, where that is the same for every normal case. */
export function normalAnswer() {
  /** @type {Record<string, string | number>} */
  const normal = { birads: "1", probability: 0, recall: "no" };
  const own = all.filter((field) => (field.dataset.topic ?? "") in normal);
  return Object.fromEntries(own.map((field) => [nameOf(field), normal[field.dataset.topic ?? ""]]));
}
