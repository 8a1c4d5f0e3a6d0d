// Tells the server that the reader is still there, and what only the browser can know. The server
// does all the timing.

import { request } from "../api.js";
import { find } from "../dom.js";
import { config } from "./config.js";

const IDLE_MS = 1000 * config.idle_seconds;

/**
 * @param {string} assignmentUrl
 * @param {import("./notebook.js").Notebook} notebook
 * @param {import("../viewer/assistance.js").Assistance} assistance
 * @returns {() => void} Stops watching.
 */
export function watchPresence(assignmentUrl, notebook, assistance) {
  const watching = new AbortController();
  const options = { signal: watching.signal, passive: true, capture: true };

  let spell = { since: performance.now(), what: "" };
  const account = () => {
    const now = performance.now();
    if (spell.what) notebook.addTime(spell.what, now - spell.since);
    if (document.hidden) notebook.noteInterruption("hidden");
    spell = { since: now, what: document.hidden ? "hidden" : assistance.isVisible ? "ai" : "" };
  };
  account();
  document.addEventListener("visibilitychange", account, options);
  assistance.onToggle = account;

  let lastInput = performance.now();
  const checkIdle = () => {
    const isIdle = performance.now() - lastInput > IDLE_MS;
    if (isIdle) notebook.noteInterruption("idle");
    return isIdle;
  };
  const onInput = () => {
    if (checkIdle()) notebook.addTime("idle", performance.now() - lastInput);
    lastInput = performance.now();
  };
  for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
    addEventListener(type, onInput, options);
  }

  const timer = setInterval(() => {
    account();
    const beat = { event: "heartbeat", has_input: !checkIdle(), ...notebook.report };
    // A lost heartbeat needs no handling here: the server sees the gap.
    request(`${assignmentUrl}clock/`, beat).catch(() => {});
  }, 1000 * config.heartbeat_seconds);

  return () => {
    account();
    assistance.onToggle = () => {};
    watching.abort();
    clearInterval(timer);
  };
}

/**
 * Only where the protocol shows a timer.
 * @param {{seconds?: number}} opened Its seconds are kept up to date, so that a pause holds them.
 * @returns {() => void} Stops and hides it.
 */
export function showTimer(opened) {
  if (opened.seconds === undefined) return () => {};
  const start = performance.now() - 1000 * opened.seconds;
  const tick = () => {
    opened.seconds = (performance.now() - start) / 1000;
    const seconds = Math.floor(opened.seconds);
    find("#timer").textContent =
      `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
  };
  tick();
  const timer = setInterval(tick, 250);
  return () => {
    clearInterval(timer);
    find("#timer").textContent = "";
  };
}
