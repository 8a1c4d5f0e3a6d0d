// The images of the current case and the next. Nothing else is kept, so memory stays flat.

/**
 * @typedef {import("../viewer/hanging.js").Hanging} Hanging
 * @typedef {object} Assignment
 * @property {string} url
 * @property {number} session 0 is practice.
 * @property {string} exposure The same for both steps of a sequential read.
 * @property {import("../viewer/picture.js").ImageInfo[]} images
 */

export class Cases {
  /** @type {Map<string, Hanging>} */
  #hangings = new Map();
  #viewer;

  /** @param {import("../viewer/viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** @param {Assignment} assignment */
  hangingOf({ exposure, images }) {
    const hanging = this.#hangings.get(exposure) ?? this.#viewer.hang(images);
    this.#hangings.set(exposure, hanging);
    return hanging;
  }

  /** @param {Assignment} assignment */
  isReady({ exposure }) {
    return Boolean(this.#hangings.get(exposure)?.isReady);
  }

  /** The next case's fitted view comes before any detail. @param {Assignment[]} upcoming */
  async prefetch(upcoming) {
    for (const [exposure, hanging] of this.#hangings) {
      if (upcoming.some((each) => each.exposure === exposure)) continue;
      hanging.discard();
      this.#hangings.delete(exposure);
    }
    const [current, next] = new Set(upcoming.map((each) => this.hangingOf(each)));
    await next?.loadFitted();
    await current.loadAll();
    await next?.loadAll();
  }
}
