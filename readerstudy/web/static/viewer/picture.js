// One image: its display levels at full bit depth, and its grey-scale tables.

import { persistently, Refusal } from "../api.js";

/**
 * @typedef {object} ImageInfo
 * @property {"L" | "R"} side
 * @property {string} view
 * @property {string} note What sets it apart from a standard view.
 * @property {number} [months_earlier] Above 0 for a prior exam.
 * @property {number} rows
 * @property {number} columns
 * @property {number | null} spacing_mm
 * @property {number[]} breast_box
 * @property {string[]} levels
 * @property {{highest: number, padded: boolean, windows: {name: string, first: number, table: string}[]}} greyscale
 *
 * @typedef {object} Shading How the reader has changed the grey scale.
 * @property {number} preset
 * @property {number} shift Of the window's centre, in widths of the preset.
 * @property {number} stretch Of the window's width.
 * @property {boolean} inverted
 *
 * @typedef {{pixels: Uint16Array, rows: number, columns: number}} Level
 */

const decoder = new Worker(new URL("decode.js", import.meta.url), { type: "module" });

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export class Picture {
  /** @type {Map<number, Level>} */
  levels = new Map();
  /** @type {Map<number, Promise<void>>} */
  #loading = new Map();
  /** @type {Uint8Array[]} */
  #tables = [];
  #tablesReady;

  /** @param {ImageInfo} info */
  constructor(info) {
    this.info = info;
    this.#tablesReady = Promise.all(info.greyscale.windows.map(({ table }) => inflate(table))).then(
      (tables) => (this.#tables = tables),
    );
  }

  /** @param {number} level */
  load(level) {
    const loading = this.#loading.get(level) ?? this.#fetch(level);
    this.#loading.set(level, loading);
    return loading;
  }

  /** @param {number} level */
  async #fetch(level) {
    const [rows, columns] = [this.info.rows, this.info.columns].map((n) =>
      Math.ceil(n / 2 ** level),
    );
    const pixels = await persistently(() => fetchLevel(this.info.levels[level], columns));
    await this.#tablesReady;
    this.levels.set(level, { pixels, rows, columns });
  }

  /** The window's centre and width, in stored values. @param {Shading} shading */
  window({ preset, shift, stretch }) {
    const { windows } = this.info.greyscale;
    const { length } = this.#tables[preset % windows.length] ?? [0];
    const centre = windows[preset % windows.length].first + (length - 1) / 2;
    return [centre + shift * length, stretch * length];
  }

  /** @param {Shading} shading @param {number} centre @param {number} width @returns {Shading} */
  withWindow(shading, centre, width) {
    const [ownCentre, ownWidth] = this.window({ ...shading, shift: 0, stretch: 1 });
    return { ...shading, shift: (centre - ownCentre) / ownWidth, stretch: width / ownWidth };
  }

  /**
   * An opaque grey for every stored value. Dragging moves and stretches the preset's own curve,
   * so an untouched window is exactly the server's.
   * @param {Shading} shading
   */
  colours(shading) {
    const { preset, stretch, inverted } = shading;
    const { highest, padded, windows } = this.info.greyscale;
    const table = this.#tables[preset % windows.length];
    const middle = (table.length - 1) / 2;
    const [centre] = this.window(shading);
    const colours = new Uint32Array(highest + 1);
    for (let value = 0; value <= highest; value++) {
      const at = Math.min(
        Math.max(Math.round((value - centre) / stretch + middle), 0),
        table.length - 1,
      );
      colours[value] = 0xff000000 | (0x010101 * (inverted ? 255 - table[at] : table[at]));
    }
    if (padded) colours[0] = 0xff000000;
    return colours;
  }
}

/** @param {string} text */
async function inflate(text) {
  const stream = new Blob([fromBase64(text)])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} url @param {number} columns @returns {Promise<Uint16Array>} */
function fetchLevel(url, columns) {
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data: { pixels, status } }) => {
      port1.close();
      if (pixels) resolve(pixels);
      else if (status < 500) reject(new Refusal(status, "This case is no longer available."));
      else reject(new Error("The image did not arrive."));
    };
    decoder.postMessage({ url, columns }, [port2]);
  });
}
