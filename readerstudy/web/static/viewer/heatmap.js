import { fromBase64 } from "./picture.js";

/**
 * @typedef {{rows: number, columns: number, values: string, box: number[]}} HeatmapInfo
 * @typedef {{canvas: OffscreenCanvas, box: number[]}} Overlay `box` is in fractions of the image.
 */

/**
 * Yellow through red, and clear where the map is weak, so that most tissue stays as it is.
 * @param {HeatmapInfo} heatmap
 * @param {number} strength From 0 to 1.
 * @returns {Overlay}
 */
export function heatmapOverlay({ rows, columns, values, box }, strength) {
  const colours = new ImageData(columns, rows);
  fromBase64(values).forEach((value, at) => {
    colours.data.set([255, 230 - 0.8 * value, 0, strength * value * (value / 255)], 4 * at);
  });
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d")?.putImageData(colours, 0, 0);
  return { canvas, box };
}
