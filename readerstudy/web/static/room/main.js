// The reading room: one case after another, in the order that the server allows.

import { persistently, Refusal, request } from "../api.js";
import { enableShortcuts, find, isPressed, setPressed } from "../dom.js";
import { Assistance } from "../viewer/assistance.js";
import { Viewer } from "../viewer/viewer.js";
import { takeAnswer } from "./answering.js";
import {
  correctLatest,
  flagCase,
  rememberAnswer,
  showFeedback,
  showGateOrCorrect,
} from "./asides.js";
import { Cases } from "./cases.js";
import { config } from "./config.js";
import { checkDisplay, screenName } from "./display-check.js";
import { setReading, showGate, showOffline } from "./gate.js";
import { Notebook } from "./notebook.js";
import { showTimer, watchPresence } from "./presence.js";

/**
 * @typedef {import("./cases.js").Assignment} Assignment
 *
 * @typedef {object} Worklist
 * @property {string} state
 * @property {number} done
 * @property {number} total
 * @property {number} practice_done
 * @property {number} practice_total
 * @property {Assignment[]} upcoming
 * @property {string} unlocks_at
 * @property {string} all_unlock_at
 * @property {boolean} started
 * @property {string | null} checked_screen
 *
 * @typedef {object} Opened
 * @property {boolean} paused
 * @property {import("../viewer/assistance.js").Output | null} ai
 * @property {string} age
 * @property {number} [seconds]
 * @property {import("./notebook.js").Answer} [unaided]
 *
 * @typedef {{worklist: Worklist, opened?: Opened | null, feedback?: import("./asides.js").Feedback}} Turn
 */

const SLOW_MS = 2000;

const viewer = new Viewer();
const assistance = new Assistance(viewer);
const cases = new Cases(viewer);
const stopAfter = find("#stop");
/** When the request that started the current clock was sent. */
let askedAt = 0;

/**
 * The clock starts only once the images are here, so that waiting for them is never reading time.
 * @param {Worklist} worklist @param {boolean} askFirst
 * @returns {Promise<Opened>}
 */
async function open(worklist, askFirst) {
  const { upcoming, done, total, started } = worklist;
  const [assignment] = upcoming;
  viewer.show();
  const loading = cases.hangingOf(assignment).loadFitted();
  loading.catch(() => {});
  if (askFirst && !started) {
    await showGateOrCorrect(assignment.session ? `${done} of ${total} read` : "Practice first", {
      panel: "briefing",
      actions: { enter: done ? "Continue" : "Start" },
    });
    if (needsDisplayCheck(worklist)) {
      await checkDisplay(assignment.session);
      worklist.checked_screen = screenName();
    }
  }
  showGate("Loading images…");
  const slow = setTimeout(
    () => showGate("Loading images…", { text: "The connection is slow or lost. Still trying." }),
    5 * SLOW_MS,
  );
  await loading.finally(() => clearTimeout(slow));
  askedAt = performance.now();
  return persistently(() => request(`${assignment.url}open/`, {}), showOffline);
}

/** A sitting that begins on a case left open gets its check after that case. @param {Worklist} worklist */
function needsDisplayCheck({ checked_screen }) {
  return Boolean(config.display_check) && checked_screen !== screenName();
}

/** @param {Assignment} assignment @param {Notebook} notebook @param {string} event */
function tellClock({ url }, notebook, event) {
  return persistently(
    () => request(`${url}clock/`, { event, ...notebook.report }),
    () => {
      notebook.noteInterruption("connection");
      showOffline();
    },
  );
}

/**
 * Blank the images and stop the clock, for whatever the reader has turned aside to do.
 * @param {Assignment} assignment @param {Notebook} notebook @param {string} aside
 * @returns {Promise<boolean>} Whether they gave up on the case.
 */
async function pauseFor(assignment, notebook, aside) {
  viewer.show();
  showGate("Paused");
  await tellClock(assignment, notebook, "pause");
  if (aside === "flag") {
    if (await flagCase(assignment.url)) return true;
  } else if (aside === "correct") {
    await correctLatest();
  } else {
    const panel = aside === "help" ? "briefing" : "";
    await showGate("Paused", { panel, actions: { enter: "Resume" } });
  }
  await tellClock(assignment, notebook, "resume");
  return false;
}

/** @param {Worklist} worklist @param {Opened} opened @param {Notebook} notebook */
async function read({ upcoming }, opened, notebook) {
  const [assignment] = upcoming;
  const hanging = cases.hangingOf(assignment);
  const answer = notebook.entry.answer ?? {};
  assistance.attach(opened.ai, hanging);
  find("#age").textContent = opened.age && `Age ${opened.age}`;
  hanging.onSlowDetail = () => notebook.entry.key || notebook.noteInterruption("connection");
  for (let outcome = opened.paused ? "pause" : ""; outcome !== "send"; ) {
    if (outcome && (await pauseFor(assignment, notebook, outcome))) {
      notebook.write({ answer: null });
      break;
    }
    viewer.show(hanging);
    setReading(true);
    const isFirstPaint = !outcome && !("paint" in notebook.entry.observed);
    afterPaint(() => {
      if (isFirstPaint) notebook.addTime("paint", performance.now() - askedAt);
      // A refusal here will be met again, and shown, when the reader gets there.
      cases.prefetch(upcoming).catch(() => {});
    });
    const stops = [watchPresence(assignment.url, notebook, assistance), showTimer(opened)];
    const onChange = () => notebook.write();
    outcome = await takeAnswer(answer, { onChange, viewer, unaided: opened.unaided });
    for (const stop of stops) stop();
  }
  notebook.seal();
}

/** @param {() => void} action */
function afterPaint(action) {
  requestAnimationFrame(() => setTimeout(action));
}

/** @param {Worklist} worklist @param {Notebook} notebook @returns {Promise<Turn>} */
async function send(worklist, notebook) {
  const [assignment, next] = worklist.upcoming;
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
    request(`${assignment.url}answer/`, {
      ...notebook.entry,
      open_next: openNext ? next.url : "",
    }).catch((error) => {
      // Refused for good, so it must not be sent again if the read is ever reopened.
      if (error instanceof Refusal && error.status === 409) notebook.discard();
      throw error;
    });
  let wantsPause = false;
  find("#pause").onclick = () => {
    wantsPause = true;
  };

  const isReveal = next?.exposure === assignment.exposure;
  const mustStop = !assignment.session || isPressed(stopAfter) || needsDisplayCheck(worklist);
  const goesOn = isReveal || !mustStop;
  const opensNext = Boolean(next && goesOn && cases.isReady(next));
  const slow = setTimeout(onDelay, SLOW_MS);
  askedAt = performance.now();
  let turn = await persistently((isRetry) => post(opensNext && !isRetry), onDelay).finally(() =>
    clearTimeout(slow),
  );
  // Nobody can tell which leg was slow. The replay marks this read, and leaves the next to be
  // found already started, which marks that one too.
  if (wasDelayed) turn = await persistently(() => post(false));
  notebook.discard();
  if (isReveal || !assignment.session) rememberAnswer();
  else rememberAnswer(assignment.url, notebook.entry.answer);
  if (wantsPause) setPressed(stopAfter, true);
  if (turn.opened && (wantsPause || (!isReveal && isPressed(stopAfter)))) turn.opened.paused = true;
  return turn;
}

async function readAll() {
  /** @type {Turn} */
  let turn = { worklist: await persistently(() => request(config.worklist), showOffline) };
  for (let askFirst = true; turn.worklist.state === "reading"; ) {
    const { worklist } = turn;
    const [assignment] = worklist.upcoming;
    find("#progress").textContent = assignment.session
      ? `Case ${worklist.done + 1} of ${worklist.total}`
      : `Practice ${worklist.practice_done + 1} of ${worklist.practice_total}`;
    const notebook = new Notebook(assignment.url, worklist.started);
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
    if (turn.feedback && viewer.hanging) await showFeedback(turn.feedback, viewer);
    const next = turn.worklist.upcoming.at(0);
    if (next?.exposure === assignment.exposure) continue;
    askFirst = wasLeftUnsent || isPressed(stopAfter) || next?.session !== assignment.session;
    askFirst ||= needsDisplayCheck(turn.worklist);
    setPressed(stopAfter, false);
    viewer.mode = "pan";
  }
  await showEnd(turn.worklist);
}

/** @param {Worklist} worklist */
function showEnd({ state, done, total, unlocks_at, all_unlock_at }) {
  viewer.show();
  find("#progress").textContent = `${done} of ${total} read`;
  if (state === "washout") {
    const [first, last] = [unlocks_at, all_unlock_at].map((at) =>
      new Date(at).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short" }),
    );
    const rest = first === last ? "" : `, and all of them by ${last}`;
    const text = `Your answers are saved. The next case unlocks on ${first}${rest}.`;
    return showGateOrCorrect("That is all for now", { text });
  }
  if (state !== "finished") return showGate("This study is closed");
  const text = config.is_preview ? "Nothing was saved." : "Every answer is saved. Thank you.";
  return showGateOrCorrect("You have finished", { text });
}

enableShortcuts();
stopAfter.addEventListener("click", () => setPressed(stopAfter, !isPressed(stopAfter)));
// The back button can restore this page as it was left, on a case that has since moved on.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

readAll().catch(async (/** @type {Error} */ error) => {
  viewer.show();
  if (error instanceof Refusal && error.status === 403) {
    const text = "Your answer, if any, is kept in this browser.";
    return showGate("You have been signed out", { text, panel: "sign-in" });
  }
  await showGate("This page cannot go on", { text: error.message, actions: { enter: "Reload" } });
  location.reload();
});
