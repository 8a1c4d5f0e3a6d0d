// Tells the server that the reader is still there. The server does all the timing.

import { request } from "../api.js";

const HEARTBEAT_MS = 1000 * Number(document.body.dataset.heartbeatSeconds);
const IDLE_MS = 1000 * Number(document.body.dataset.idleSeconds);

/**
 * @param {string} assignmentUrl
 * @param {import("./notebook.js").Notebook} notebook
 * @returns {() => void} Stops watching.
 */
export function watchPresence(assignmentUrl, notebook) {
  const watching = new AbortController();
  const options = { signal: watching.signal, passive: true };
  let lastInput = performance.now();
  for (const type of ["pointermove", "keydown", "wheel"]) {
    addEventListener(type, () => (lastInput = performance.now()), options);
  }
  const checkVisible = () => document.hidden && notebook.noteInterruption("hidden");
  document.addEventListener("visibilitychange", checkVisible, options);
  checkVisible();

  const timer = setInterval(() => {
    if (performance.now() - lastInput > IDLE_MS) notebook.noteInterruption("idle");
    // A lost heartbeat needs no handling here: the server sees the gap.
    request(`${assignmentUrl}clock/`, {
      event: "heartbeat",
      interruptions: notebook.entry.interruptions,
    }).catch(() => {});
  }, HEARTBEAT_MS);

  return () => {
    watching.abort();
    clearInterval(timer);
  };
}
