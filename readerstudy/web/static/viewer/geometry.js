// Where image pixels land on the screen. All lengths are device pixels.

/**
 * @typedef {import("./picture.js").ImageInfo} ImageInfo
 * @typedef {{width: number, height: number}} Size
 * @typedef {{x: number, y: number}} Point
 * @typedef {{scale: number, x: number, y: number}} Transform screen = image × scale + (x, y)
 *
 * @typedef {object} Camera Shared by all panes, and mirrored between the sides.
 * @property {number} zoom
 * @property {number} out Pan away from the chest wall.
 * @property {number} down
 */

/** @type {Camera} */
export const FITTED = { zoom: 1, out: 0, down: 0 };
/** Between panes, so that two breasts never run together. */
export const GAP = 2;
const QUADRANT_OVERLAP = 0.05;
const ZOOM_LIMITS = [0.1, 64];

/**
 * The grid that shows the breasts largest, all at one physical scale.
 * @param {(ImageInfo | undefined)[]} slots
 * @param {Size} stage
 * @param {boolean} inFours Whether slots belong together in rows of four.
 */
export function arrange(slots, stage, inFours) {
  const isCalibrated = slots.every((image) => !image || image.spacing_mm);
  const pixelSizes = slots.map((image) => (isCalibrated && image?.spacing_mm) || 1);
  // Even numbers of columns keep each pair back to back, and the join of two monitors between panes.
  const columnCounts = inFours ? [4] : [2, 4].filter((n) => n <= slots.length + 1);
  const grids = (slots.length === 1 ? [1] : columnCounts).map((columns) => {
    const width = share(stage.width, columns);
    const height = share(stage.height, Math.ceil(slots.length / columns));
    const fits = slots.flatMap((image, at) => {
      const breast = image && breastSize(image, pixelSizes[at]);
      return breast ? Math.min(width / breast.width, height / breast.height) : [];
    });
    return { columns, size: { width, height }, fit: Math.min(...fits) };
  });
  const best = grids.reduce((one, other) => (other.fit > one.fit ? other : one));
  return { ...best, scales: pixelSizes.map((pixelSize) => best.fit * pixelSize) };
}

/** @param {ImageInfo} image @param {number} scale */
function breastSize({ breast_box: [left, top, right, bottom] }, scale) {
  return { width: (right - left) * scale, height: (bottom - top) * scale };
}

/**
 * Cameras that between them show all of every breast at 1:1 or more: in columns from the chest
 * wall outwards, each from the top.
 * @param {(ImageInfo | undefined)[]} slots @param {{size: Size, scales: number[]}} grid
 * @returns {Camera[]}
 */
export function quadrants(slots, { size, scales }) {
  const zoom = Math.max(1 / Math.min(...scales.filter((_, at) => slots[at])), 1);
  const breasts = slots.flatMap((image, at) => (image ? breastSize(image, scales[at] * zoom) : []));
  /** @param {"width" | "height"} edge */
  const offsets = (edge) => {
    const excess = Math.max(...breasts.map((breast) => breast[edge] - size[edge]), 0);
    const steps = Math.ceil(Math.floor(excess) / (size[edge] * (1 - QUADRANT_OVERLAP)));
    return { excess, at: Array.from({ length: steps + 1 }, (_, n) => (excess * n) / (steps || 1)) };
  };
  const [across, along] = [offsets("width"), offsets("height")];
  return across.at.flatMap((x) =>
    along.at.map((y) => ({ zoom, out: -x, down: along.excess / 2 - y })),
  );
}

/** @param {number} length @param {number} parts */
function share(length, parts) {
  return Math.max(Math.floor((length + GAP) / parts) - GAP, 1);
}

/**
 * The one transform that pixels and overlays share.
 * @param {ImageInfo} image @param {Size} pane @param {number} fittedScale @param {Camera} camera
 * @returns {Transform}
 */
export function transform(image, pane, fittedScale, camera) {
  const [left, top, right, bottom] = image.breast_box;
  const scale = fittedScale * camera.zoom;
  const x =
    image.side === "R" ? pane.width - camera.out - right * scale : camera.out - left * scale;
  const y = pane.height / 2 + camera.down - ((top + bottom) / 2) * scale;
  // Whole pixels, so that 1:1 is not blurred by resampling.
  return { scale, x: Math.round(x), y: Math.round(y) };
}

/**
 * Zoom while the tissue at `point` of a pane stays where it is.
 * @param {Camera} camera @param {number} factor @param {Point} point @param {string} side @param {Size} pane
 * @returns {Camera}
 */
export function zoomed(camera, factor, point, side, pane) {
  const zoom = Math.min(Math.max(camera.zoom * factor, ZOOM_LIMITS[0]), ZOOM_LIMITS[1]);
  const out = side === "R" ? pane.width - point.x : point.x;
  const down = point.y - pane.height / 2;
  const grown = zoom / camera.zoom;
  return { zoom, out: out - (out - camera.out) * grown, down: down - (down - camera.down) * grown };
}

/** @param {Camera} camera @param {Point} by @param {string} side @returns {Camera} */
export function panned(camera, by, side) {
  return { ...camera, out: camera.out + (side === "R" ? -by.x : by.x), down: camera.down + by.y };
}

/**
 * The level with one to two pixels for each screen pixel. A finer one would be sampled so
 * sparsely that calcifications vanish.
 * @param {number} scale @param {number} levels
 */
export function levelFor(scale, levels) {
  return Math.min(Math.max(Math.floor(-Math.log2(scale) + 1e-9), 0), levels - 1);
}
