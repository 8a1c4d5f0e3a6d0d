// What the server has not yet acknowledged about a read, kept across reloads, crashes and sign-ins.

export class Notebook {
  #name;
  /** @type {{birads?: string, key?: string, interruptions: string[]}} `key` is set once sent. */
  entry;

  /** @param {string} assignmentUrl */
  constructor(assignmentUrl) {
    this.#name = `read:${assignmentUrl}`;
    this.entry = JSON.parse(localStorage.getItem(this.#name) ?? '{"interruptions": []}');
  }

  /** @param {Partial<Notebook["entry"]>} changes */
  write(changes) {
    Object.assign(this.entry, changes);
    localStorage.setItem(this.#name, JSON.stringify(this.entry));
  }

  /** @param {string} kind */
  noteInterruption(kind) {
    this.write({ interruptions: [...new Set([...this.entry.interruptions, kind])] });
  }

  /** Fix the answer for sending. `randomUUID` is missing on plain HTTP, hence the random words. */
  seal() {
    this.write({ key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  }

  discard() {
    localStorage.removeItem(this.#name);
  }
}
