// Lines drawn over an image: lesions, the AI's marks, the reader's marks and the ruler.

/**
 * @typedef {object} Shape
 * @property {number[][]} points Fractions of the image. One is a ring, two a line, more an outline.
 * @property {string} colour
 * @property {string} [label]
 */

export const COLOURS = { truth: "#5fe3a1", ai: "#ffab66", reader: "#6fc3ff", ruler: "#ffe97a" };
export const RING_PIXELS = 14;

/** @param {{box: number[], contour: number[][]}} region */
export function outline({ box: [left, top, right, bottom], contour }) {
  if (contour.length > 2) return contour;
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/**
 * @param {CanvasRenderingContext2D} context Untransformed, so that lines keep their width.
 * @param {Shape} shape @param {(point: number[]) => import("./geometry.js").Point} toScreen
 */
export function drawShape(context, { points, colour, label }, toScreen) {
  const corners = points.map(toScreen);
  const ring = corners.length === 1 ? RING_PIXELS * devicePixelRatio : 0;
  context.beginPath();
  for (const { x, y } of corners) {
    if (ring) context.arc(x, y, ring, 0, 2 * Math.PI);
    else context.lineTo(x, y);
  }
  context.closePath();
  // A dark edge keeps the line visible on dense tissue.
  context.strokeStyle = "#0008";
  context.lineWidth = 3.5 * devicePixelRatio;
  context.stroke();
  context.strokeStyle = colour;
  context.lineWidth = 1.5 * devicePixelRatio;
  context.stroke();
  if (!label) return;

  context.font = `${13 * devicePixelRatio}px system-ui, sans-serif`;
  const left = Math.min(...corners.map(({ x }) => x)) - ring;
  const top = Math.min(...corners.map(({ y }) => y)) - ring;
  if (left > context.canvas.width || corners.every(({ x }) => x < 0)) return;
  const [padding, height] = [3 * devicePixelRatio, 17 * devicePixelRatio];
  const width = context.measureText(label).width + 2 * padding;
  const x = Math.max(Math.min(left, context.canvas.width - width), 0);
  context.fillStyle = "#000b";
  context.fillRect(x, top - padding - height, width, height);
  context.fillStyle = colour;
  context.fillText(label, x + padding, top - 2.3 * padding);
}

/** @param {import("./picture.js").ImageInfo} image @param {number[]} from @param {number[]} to */
export function ruler({ columns, rows, spacing_mm }, from, to) {
  const pixels = Math.hypot((to[0] - from[0]) * columns, (to[1] - from[1]) * rows);
  const label = spacing_mm ? `${(pixels * spacing_mm).toFixed(1)} mm` : `${Math.round(pixels)} px`;
  return { points: [from, to], colour: COLOURS.ruler, label };
}
