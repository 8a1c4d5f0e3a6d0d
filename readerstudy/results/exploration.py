"""Analyses beyond the plan's endpoints."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.results.endpoints import Endpoint, analyse, as_rated, options
from readerstudy.results.record import Record
from readerstudy.studies.protocol import ASSISTED, UNASSISTED
from readerstudy.studies.protocol.cases import ATTRIBUTES
from readerstudy.studies.protocol.plan import READER_SUBGROUPS

_MOST_LEVELS = 12
_THIRDS = ("First third", "Second third", "Last third")


def against_the_ai(record: Record) -> Iterator[tuple[str, Endpoint]]:
    """By arm: the AI alone minus that arm's readers."""
    for fom in ("auc", "sensitivity", "specificity"):
        label = mrmc.FIGURES_OF_MERIT[fom].label
        reads, ai = (as_rated(each, fom) for each in (record.reads, record.ai_reads))
        try:
            by_arm = mrmc.standalone(reads, ai[["case", "rating"]], fom, **options(record, fom))
        except InputError as reason:
            yield "", Endpoint(fom, label, None, str(reason))
        else:
            yield from ((arm, Endpoint(fom, label, each)) for arm, each in by_arm.items())


def subgroups(record: Record) -> Iterator[Endpoint]:
    """The primary endpoint by each planned attribute, and by site wherever there are several."""
    protocol, reads = record.protocol, record.compared
    for name in dict.fromkeys([*protocol.subgroups, "site", "reader_site"]):
        key, source = (
            ("reader", record.readers) if name in READER_SUBGROUPS else ("case", record.cases)
        )
        if name not in source:
            continue
        levels = reads[key].map(source.set_index(key)[name])
        found = sorted(set(levels) - {""})
        title = (ATTRIBUTES | READER_SUBGROUPS).get(name, name)
        title = title[0].upper() + title[1:]
        if len(found) > _MOST_LEVELS:
            reason = f"It has {len(found)} values, and at most {_MOST_LEVELS} are analysed."
            yield Endpoint(protocol.primary_endpoint, title, None, reason)
        elif len(found) > 1 or name in protocol.subgroups:
            # An attribute of cancers alone, such as lesion type, shares all the other cases.
            healthy = reads["truth"] == 0
            shared = healthy & bool((levels[healthy] == "").all())
            for level in found:
                own = reads[(levels == level) | shared]
                yield analyse(record, protocol.primary_endpoint, f"{title}: {level}", own)


def session_effects(record: Record) -> Iterator[Endpoint]:
    """In a crossover: the second session minus the first, whichever the arm."""
    by_session = record.reads.assign(arm=record.reads["session"].map({2: "later", 1: "sooner"}))
    yield from (analyse(record, fom, reads=by_session) for fom in ("auc", "time"))


def effects_by_session(record: Record) -> Iterator[Endpoint]:
    for session, reads in record.reads.groupby("session"):
        yield analyse(record, record.protocol.primary_endpoint, f"Session {session}", reads)


def by_order(record: Record) -> pd.DataFrame:
    """Reads, accuracy and median time in each third of a session, by arm."""
    made = record.reads.dropna(subset="rating")
    share = made.groupby(["reader", "session"])["position"].rank(pct=True)
    made = made.assign(
        third=np.ceil(3 * share).astype(int) - 1,
        right=made["credited"] == made["truth"],
        seconds=made["seconds"].where(made["interrupted"] == 0),
    )
    table = made.groupby(["third", "arm"], as_index=False).agg(
        reads=("right", "size"), accuracy=("right", "mean"), median_seconds=("seconds", "median")
    )
    return table.assign(third=[_THIRDS[at] for at in table["third"]])


def paired_reads(record: Record) -> pd.DataFrame:
    """A row for each reader and case that was read in both arms, with `_before` for unassisted."""
    made = record.reads.dropna(subset="rating")
    kept = ["reader", "case", "truth", "birads", "credited"]
    before, after = (made.loc[made["arm"] == arm, kept] for arm in (UNASSISTED, ASSISTED))
    return before.merge(after, on=["reader", "case", "truth"], suffixes=("_before", "_after"))


def reliance(record: Record) -> pd.DataFrame:
    """How calls differed between the arms, by whether the AI's own call was right."""
    pairs = paired_reads(record)
    ai = pairs["case"].map(record.ai_reads.set_index("case")["credited"])
    before, after = (pairs[f"credited_{when}"] == pairs["truth"] for when in ("before", "after"))
    groups = {"right": ai == pairs["truth"], "wrong": ai == 1 - pairs["truth"], "failed": ai.isna()}
    return pd.DataFrame(
        {
            "ai": name,
            "pairs": int(own.sum()),
            "wrong_unassisted": int((own & ~before).sum()),
            "wrong_to_right": int((own & ~before & after).sum()),
            "right_unassisted": int((own & before).sum()),
            "right_to_wrong": int((own & before & ~after).sum()),
        }
        for name, own in groups.items()
        if own.any()
    )


def agreement(record: Record) -> dict[str, mrmc.Agreement]:
    """Kappas of the calls, with the intraclass correlation of the ROC ratings."""
    if record.reads.empty:
        return {}
    alpha = record.protocol.alpha
    of_calls = mrmc.agreement(as_rated(record.reads, "recall_rate"), 1, alpha)
    of_ratings = mrmc.agreement(record.reads, None, alpha)
    return {
        arm: mrmc.Agreement(
            each.fleiss_kappa,
            each.light_kappa,
            of_ratings[arm].icc,
            [note for note in each.notes if "ICC" not in note]
            + [note for note in of_ratings[arm].notes if "ICC" in note],
        )
        for arm, each in of_calls.items()
    }
