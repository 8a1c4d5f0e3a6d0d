// What the server has not yet acknowledged about a read, kept across reloads, crashes and sign-ins.

import { config } from "./config.js";

/**
 * @typedef {{kind?: string, rating?: number, points: {place: number, x: number, y: number}[]}} Mark
 * @typedef {Record<string, any> & {marks?: Mark[]}} Answer
 *
 * @typedef {object} Entry
 * @property {Answer | null} answer Null for a case that cannot be read.
 * @property {string} [key] Set once it has been sent.
 * @property {string[]} interruptions
 * @property {Record<string, number>} observed Running totals, in seconds.
 */

/** `randomUUID` is missing on plain HTTP, hence the random words. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export class Notebook {
  #name;
  /** @type {Entry} */
  entry;

  /** @param {string} assignmentUrl @param {boolean} isStarted If not, any notes are of an earlier attempt. */
  constructor(assignmentUrl, isStarted) {
    this.#name = `read:${assignmentUrl}`;
    if (!isStarted) this.discard();
    const blank = {
      answer: config.has_marks ? { marks: [] } : {},
      interruptions: [],
      observed: {},
    };
    this.entry = JSON.parse(localStorage.getItem(this.#name) ?? "null") ?? blank;
  }

  get report() {
    return { interruptions: this.entry.interruptions, observed: this.entry.observed };
  }

  /** @param {Partial<Entry>} [changes] */
  write(changes) {
    Object.assign(this.entry, changes);
    // A preview's addresses are used again, for other cases and questions.
    if (!config.is_preview) localStorage.setItem(this.#name, JSON.stringify(this.entry));
  }

  /** @param {string} kind */
  noteInterruption(kind) {
    this.write({ interruptions: [...new Set([...this.entry.interruptions, kind])] });
  }

  /** @param {string} what @param {number} milliseconds */
  addTime(what, milliseconds) {
    this.entry.observed[what] = (this.entry.observed[what] ?? 0) + milliseconds / 1000;
    this.write();
  }

  /** Fix the answer for sending. */
  seal() {
    this.write({ key: newKey() });
  }

  discard() {
    localStorage.removeItem(this.#name);
  }
}
