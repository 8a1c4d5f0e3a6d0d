// What the wheel, drags and clicks do on the stage.

import { panned, zoomed } from "./geometry.js";
import { ruler } from "./shapes.js";

/**
 * @typedef {import("./pane.js").Pane} Pane
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {{pane: Pane, mode: string, start: Point, last: Point, hasMoved: boolean}} Drag
 */

const ZOOM_PER_WHEEL_PIXEL = 0.002;
const WHEEL_LINE_PIXELS = 33;
const DRAG_PIXELS_PER_WINDOW = 500;
const CLICK_SLACK_PIXELS = 4;

/** @param {import("./viewer.js").Viewer} viewer */
export function followPointer(viewer) {
  const { stage } = viewer;
  /** @type {Drag | undefined} */
  let drag;
  /** @param {Event} event */
  const paneAt = (event) =>
    viewer.hanging?.shown.find((pane) => event.composedPath().includes(pane.element));

  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener("wheel", (event) => zoom(viewer, event, paneAt(event)), {
    passive: false,
  });
  stage.addEventListener("dblclick", (event) => {
    const pane = paneAt(event);
    if (!pane || viewer.mode === "mark") return;
    viewer.change((hanging) => {
      const isAlone = hanging.shown.filter((each) => !each.info.months_earlier).length === 1;
      hanging.setLayout(isAlone || pane.info.months_earlier ? undefined : [pane]);
    });
  });
  stage.addEventListener("pointerdown", (event) => {
    const pane = paneAt(event);
    const mode = [viewer.mode, "pan", "window"][event.button];
    const start = pane && within(pane, event);
    drag = pane && start && { pane, mode, start, last: start, hasMoved: false };
  });
  addEventListener("pointerup", (event) => {
    if (drag && !drag.hasMoved && !event.button && (drag.mode === "mark" || event.shiftKey)) {
      viewer.onMark(drag.pane, drag.pane.toImage(drag.start));
    }
    drag = undefined;
  });
  addEventListener("pointermove", (event) => {
    if (!event.buttons || (drag && !viewer.hanging?.panes.includes(drag.pane))) drag = undefined;
    if (drag) continueDrag(viewer, drag, within(drag.pane, event));
    if (viewer.mode !== "glass") return;
    const pane = paneAt(event);
    viewer.change((hanging) => hanging.magnify(pane, pane && within(pane, event)));
  });
}

/** In the pane's device pixels. @param {Pane} pane @param {MouseEvent} event */
function within(pane, { clientX, clientY }) {
  const { left, top } = pane.element.getBoundingClientRect();
  return { x: (clientX - left) * devicePixelRatio, y: (clientY - top) * devicePixelRatio };
}

/** @param {import("./viewer.js").Viewer} viewer @param {WheelEvent} event @param {Pane} [pane] */
function zoom(viewer, event, pane) {
  event.preventDefault();
  if (!pane) return;
  const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1);
  const factor = Math.exp(-pixels * ZOOM_PER_WHEEL_PIXEL);
  viewer.change((hanging) => {
    const { camera, grid } = hanging;
    hanging.camera = zoomed(camera, factor, within(pane, event), pane.info.side, grid.size);
  });
}

/** @param {import("./viewer.js").Viewer} viewer @param {Drag} drag @param {Point} point */
function continueDrag(viewer, drag, point) {
  const { pane, mode, start, last } = drag;
  const distance = Math.hypot(point.x - start.x, point.y - start.y) / devicePixelRatio;
  drag.hasMoved ||= distance > CLICK_SLACK_PIXELS;
  if (!drag.hasMoved) return;
  drag.last = point;
  const by = { x: point.x - last.x, y: point.y - last.y };
  viewer.change((hanging) => {
    if (mode === "window") {
      const { shift, stretch } = hanging.shading;
      const reach = DRAG_PIXELS_PER_WINDOW * devicePixelRatio;
      hanging.shading = {
        ...hanging.shading,
        shift: shift + (stretch * by.y) / reach,
        stretch: stretch * Math.exp((2 * by.x) / reach),
      };
    } else if (mode === "ruler") {
      pane.shapes.ruler = [ruler(pane.info, pane.toImage(start), pane.toImage(point))];
    } else {
      hanging.camera = panned(hanging.camera, by, pane.info.side);
    }
  });
}
