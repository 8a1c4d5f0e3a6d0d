// A picture at one scale and grey scale, kept as screen-sized tiles. Without a GPU, resampling a
// 5-megapixel pane takes several frames, so a pan copies the tiles and makes only those that are new.

/**
 * @typedef {object} Look Whatever the tiles' pixels depend on.
 * @property {number} scale
 * @property {number} level
 * @property {import("./picture.js").Shading} shading
 * @property {import("./heatmap.js").Overlay | undefined} heatmap
 * @property {number} opacity
 */

const SIZE = 256;
const shaded = new OffscreenCanvas(1, 1);

export class Tiles {
  #picture;
  /** @type {Look | undefined} */
  #look;
  /** @type {Uint32Array} */
  #colours = new Uint32Array();
  /** @type {Map<string, OffscreenCanvas>} */
  #made = new Map();

  /** @param {import("./picture.js").Picture} picture */
  constructor(picture) {
    this.#picture = picture;
  }

  /**
   * @param {CanvasRenderingContext2D} context @param {Look} look
   * @param {import("./geometry.js").Point} origin Of the image, in whole pixels.
   */
  draw(context, look, origin) {
    const before = /** @type {Record<string, unknown> | undefined} */ (this.#look);
    if (Object.entries(look).some(([name, value]) => before?.[name] !== value)) this.release();
    if (this.#look?.shading !== look.shading) this.#colours = this.#picture.colours(look.shading);
    this.#look = look;
    const { rows, columns } = this.#picture.info;
    const { width, height } = context.canvas;
    const visible = new Map();
    for (const y of starts(-origin.y, height, rows * look.scale)) {
      for (const x of starts(-origin.x, width, columns * look.scale)) {
        const key = `${x} ${y}`;
        visible.set(key, this.#made.get(key) ?? this.#make(x, y, look));
        this.#made.delete(key);
        context.drawImage(visible.get(key), origin.x + x, origin.y + y);
      }
    }
    this.release();
    this.#made = visible;
  }

  /** Browsers free a canvas's pixels late, unless it is emptied. */
  release() {
    for (const tile of this.#made.values()) tile.width = 0;
    this.#made.clear();
  }

  /** @param {number} x @param {number} y @param {Look} look */
  #make(x, y, { scale, level, heatmap, opacity }) {
    const tile = new OffscreenCanvas(SIZE, SIZE);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      tile.getContext("2d", { alpha: false })
    );
    const step = 2 ** level;
    const [left, top] = this.#shade(level, x, y, scale * step);
    context.setTransform(scale, 0, 0, scale, -x, -y);
    context.drawImage(shaded, left * step, top * step, shaded.width * step, shaded.height * step);
    if (heatmap) {
      const { rows, columns } = this.#picture.info;
      const [x0, y0, x1, y1] = heatmap.box;
      context.globalAlpha = opacity;
      context.drawImage(
        heatmap.canvas,
        x0 * columns,
        y0 * rows,
        (x1 - x0) * columns,
        (y1 - y0) * rows,
      );
    }
    return tile;
  }

  /**
   * Put the level's pixels under a tile into `shaded`, with a rim so that no seam shows.
   * @param {number} level @param {number} x @param {number} y
   * @param {number} size Of one of the level's pixels, on the screen.
   * @returns {number[]} The column and row at which they start.
   */
  #shade(level, x, y, size) {
    const { pixels, rows, columns } = /** @type {import("./picture.js").Level} */ (
      this.#picture.levels.get(level)
    );
    const [left, top] = [x, y].map((edge) => Math.max(Math.floor(edge / size) - 1, 0));
    const right = Math.min(Math.ceil((x + SIZE) / size) + 1, columns);
    const bottom = Math.min(Math.ceil((y + SIZE) / size) + 1, rows);
    const image = new ImageData(right - left, bottom - top);
    const [greys, colours] = [new Uint32Array(image.data.buffer), this.#colours];
    for (let row = top, to = 0; row < bottom; row++) {
      const end = row * columns + right;
      for (let from = row * columns + left; from < end; from++) greys[to++] = colours[pixels[from]];
    }
    shaded.width = image.width;
    shaded.height = image.height;
    shaded.getContext("2d")?.putImageData(image, 0, 0);
    return [left, top];
  }
}

/** Where the tiles begin that show `length` pixels from `first`, of `extent` in all. @param {number} first @param {number} length @param {number} extent */
function* starts(first, length, extent) {
  const end = Math.min(first + length, extent);
  for (let at = Math.max(Math.floor(first / SIZE), 0) * SIZE; at < end; at += SIZE) yield at;
}
