// The reading room: one case after another, in the order that the server allows.

import { persistently, Refusal, request } from "../api.js";
import { enableShortcuts, find, isPressed, setPressed } from "../dom.js";
import { Viewer } from "../viewer/viewer.js";
import { takeAnswer } from "./answering.js";
import { showAssistance } from "./assistance.js";
import { setReading, showGate } from "./gate.js";
import { Notebook } from "./notebook.js";
import { watchPresence } from "./presence.js";

/**
 * @typedef {import("../viewer/hanging.js").Hanging} Hanging
 * @typedef {{url: string, position: number, session: number, images: import("../viewer/picture.js").ImageInfo[]}} Assignment
 * @typedef {{state: string, done: number, total: number, upcoming: Assignment[], unlocks_at: string, started: boolean}} Worklist
 * @typedef {{paused: boolean, ai: import("./assistance.js").Prediction[] | null}} Opened
 * @typedef {{worklist: Worklist, opened: Opened | null}} Turn
 */

const SLOW_MS = 2000;

const viewer = new Viewer(find("#stage"), find("#tools"));
const stopAfter = find("#stop");
/** @type {Map<string, Hanging>} The current case and the next. */
const hangings = new Map();

const offline = () => showGate("No connection", { text: "Trying again…" });

/** @param {Assignment} assignment */
function hangingOf({ url, images }) {
  const hanging = hangings.get(url) ?? viewer.hang(images);
  hangings.set(url, hanging);
  return hanging;
}

/** The next case's fitted view comes before any detail. @param {Assignment[]} upcoming */
async function prefetch(upcoming) {
  for (const [url, hanging] of hangings) {
    if (upcoming.some((each) => each.url === url)) continue;
    hanging.discard();
    hangings.delete(url);
  }
  const [current, next] = upcoming.map(hangingOf);
  await next?.loadFitted();
  await current.loadAll();
  await next?.loadAll();
}

/**
 * The clock starts only once the images are here, so that waiting for them is never reading time.
 * @param {Worklist} worklist @param {boolean} askFirst
 * @returns {Promise<Opened>}
 */
async function open({ upcoming: [assignment], done, total, started }, askFirst) {
  const loading = hangingOf(assignment).loadFitted();
  if (askFirst && !started) {
    const action = done ? "Continue" : "Start";
    await showGate(`${done} of ${total} read`, { action, briefing: true });
  }
  showGate("Loading images…");
  const slow = setTimeout(
    () => showGate("Loading images…", { text: "The connection is slow or lost. Still trying." }),
    5 * SLOW_MS,
  );
  await loading.finally(() => clearTimeout(slow));
  return persistently(() => request(`${assignment.url}open/`, {}), offline);
}

/** @param {Assignment} assignment @param {Notebook} notebook @param {string} event */
function tellClock({ url }, notebook, event) {
  return persistently(
    () => request(`${url}clock/`, { event, interruptions: notebook.entry.interruptions }),
    () => {
      notebook.noteInterruption("connection");
      offline();
    },
  );
}

/** @param {Worklist} worklist @param {Opened} opened @param {Notebook} notebook */
async function read({ upcoming }, opened, notebook) {
  const [assignment] = upcoming;
  const hanging = hangingOf(assignment);
  showAssistance(opened.ai, hanging);
  hanging.onSlowDetail = () => notebook.entry.key || notebook.noteInterruption("connection");
  for (let isPaused = opened.paused; ; isPaused = true) {
    if (isPaused) {
      viewer.show();
      showGate("Paused");
      await tellClock(assignment, notebook, "pause");
      await showGate("Paused", { action: "Resume" });
      await tellClock(assignment, notebook, "resume");
    }
    viewer.show(hanging);
    setReading(true);
    // After the paint. A refusal here will be met again, and shown, when the reader gets there.
    requestAnimationFrame(() => setTimeout(() => prefetch(upcoming).catch(() => {})));
    const stopWatching = watchPresence(assignment.url, notebook);
    const outcome = await takeAnswer(notebook);
    stopWatching();
    if (outcome === "send") return notebook.seal();
  }
}

/** @param {Worklist} worklist @param {Notebook} notebook @returns {Promise<Turn>} */
async function send({ upcoming: [assignment, next] }, notebook) {
  let wasDelayed = false;
  const onDelay = () => {
    wasDelayed = true;
    notebook.noteInterruption("connection");
    showGate("Your answer has not reached the server", {
      text: "It is kept in this browser. Still trying…",
    });
  };
  /** @param {boolean} openNext @returns {Promise<Turn>} */
  const post = (openNext) =>
    request(`${assignment.url}answer/`, { ...notebook.entry, open_next: openNext });
  let wantsPause = false;
  find("#pause").onclick = () => {
    wantsPause = true;
  };

  const nextIsReady = Boolean(next && hangings.get(next.url)?.isReady && !isPressed(stopAfter));
  const slow = setTimeout(onDelay, SLOW_MS);
  let turn = await persistently((isRetry) => post(nextIsReady && !isRetry), onDelay).finally(() =>
    clearTimeout(slow),
  );
  // Nobody can tell which leg was slow. The replay marks this read, and leaves the next to be
  // found already started, which marks that one too.
  if (wasDelayed) turn = await persistently(() => post(false));
  notebook.discard();
  if (wantsPause) setPressed(stopAfter, true);
  if (turn.opened && isPressed(stopAfter)) turn.opened.paused = true;
  return turn;
}

async function readAll() {
  /** @type {Turn} */
  let turn = {
    worklist: await persistently(() => request(document.body.dataset.worklist ?? ""), offline),
    opened: null,
  };
  for (let askFirst = true; turn.worklist.state === "reading"; ) {
    const { worklist } = turn;
    const [assignment] = worklist.upcoming;
    find("#progress").textContent = `Case ${assignment.position} of ${worklist.total}`;
    const notebook = new Notebook(assignment.url);
    const wasLeftUnsent = Boolean(notebook.entry.key);
    if (wasLeftUnsent) {
      notebook.noteInterruption("connection");
    } else {
      const opened = turn.opened ?? (await open(worklist, askFirst));
      // Its clock has been running while this page was not showing it.
      if (!turn.opened && worklist.started && !opened.paused)
        notebook.noteInterruption("connection");
      await read(worklist, opened, notebook);
    }
    turn = await send(worklist, notebook);
    askFirst = wasLeftUnsent || isPressed(stopAfter);
    setPressed(stopAfter, false);
  }
  showEnd(turn.worklist);
}

/** @param {Worklist} worklist */
function showEnd({ state, done, total, unlocks_at }) {
  viewer.show();
  find("#progress").textContent = `${done} of ${total} read`;
  if (state === "washout") {
    const when = new Date(unlocks_at).toLocaleString(undefined, {
      dateStyle: "full",
      timeStyle: "short",
    });
    showGate("That is all for now", {
      text: `Your answers are saved. The next case unlocks on ${when}.`,
    });
  } else if (state === "finished") {
    showGate("You have finished", { text: "Every answer is saved. Thank you." });
  } else {
    showGate("This study is closed");
  }
}

enableShortcuts();
stopAfter.addEventListener("click", () => setPressed(stopAfter, !isPressed(stopAfter)));
find("#heatmap").addEventListener("click", () =>
  viewer.change((hanging) => {
    hanging.showsOverlays = !hanging.showsOverlays;
    setPressed(find("#heatmap"), hanging.showsOverlays);
  }),
);

try {
  await readAll();
} catch (error) {
  viewer.show();
  if (error instanceof Refusal && error.status === 403) {
    showGate("You have been signed out", {
      text: "Your answer, if any, is kept in this browser.",
      signIn: true,
    });
  } else {
    await showGate("This page cannot go on", {
      text: /** @type {Error} */ (error).message,
      action: "Reload",
    });
    location.reload();
  }
}
