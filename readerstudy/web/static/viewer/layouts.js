// Which panes stand beside which. Right and left always meet at the chest wall.

/**
 * @typedef {import("./pane.js").Pane} Pane
 * @typedef {(Pane | undefined)[]} Slots In reading order. A gap stands for a missing partner.
 */

/**
 * Everything, then each pair, then each breast, then each view alone.
 * @param {Pane[]} panes The current exam's.
 * @returns {Slots[]}
 */
export function layoutsOf(panes) {
  const sides = sidesOf(panes);
  const pairs = pairsOf(panes);
  const standard = pairs.filter((pair) => pair.some((pane) => pane && isStandard(pane.info)));
  const all = [pairs.flat(), standard.flat(), ...pairs, ...sides, ...panes.map((pane) => [pane])];
  /** @param {Slots} slots */
  const content = (slots) => slots.flatMap((pane) => (pane ? panes.indexOf(pane) : [])).join();
  return all.filter(
    (slots, at) => slots.length && all.findIndex((each) => content(each) === content(slots)) === at,
  );
}

/** @param {Pane[]} panes */
function sidesOf(panes) {
  return ["R", "L"]
    .map((side) => panes.filter((pane) => pane.info.side === side))
    .filter((own) => own.length);
}

/** Each kind of view, right then left. For one breast, each view alone. @param {Pane[]} panes */
export function pairsOf(panes) {
  /** @param {Pane} pane */
  const kind = ({ info }) => `${info.view} ${info.note}`;
  return [...new Set(panes.map(kind))].flatMap((each) => {
    const columns = sidesOf(panes).map((own) => own.filter((pane) => kind(pane) === each));
    const depth = Math.max(...columns.map((column) => column.length));
    return Array.from({ length: depth }, (_, at) => columns.map((column) => column.at(at)));
  });
}

/** A view that models are given. @param {import("./picture.js").ImageInfo} info */
export function isStandard({ view, note, months_earlier }) {
  return ["CC", "MLO"].includes(view) && !note && !months_earlier;
}

/**
 * Put each view's prior on its outer side, so that the current pair still meets in the middle.
 * @param {Slots} slots @param {Pane[]} priors
 * @returns {Slots}
 */
export function withPriors(slots, priors) {
  return slots.flatMap((pane) => {
    const prior = priors.find(
      ({ info }) => info.side === pane?.info.side && info.view === pane.info.view,
    );
    return pane?.info.side === "R" ? [prior, pane] : [pane, prior];
  });
}
