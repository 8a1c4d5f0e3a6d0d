"""All reads and results as one XLSX workbook."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evaluation.writing import workbook_bytes
from readerstudy.results.analysis import Results
from readerstudy.results.codebook import codebook
from readerstudy.results.endpoints import Endpoint
from readerstudy.results.report import methods, wording
from readerstudy.results.report.appendix import record_facts
from readerstudy.studies.protocol import ASSISTED


def build_workbook(results: Results) -> bytes:
    sheets = {title: table for title, table in _sheets(results) if not table.empty}
    if results.record.is_simulated:
        unmarked = ("Summary", "Codebook")
        sheets = {t: s if t in unmarked else s.assign(simulated=1) for t, s in sheets.items()}
    return workbook_bytes(sheets)


def _sheets(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    record = results.record
    groups = {
        "planned": results.planned,
        "exploratory": results.exploratory,
        "readers alone": results.readers_alone,
        "reading time": results.times,
        "subgroup": results.subgroups,
        "session 2 (later) against 1 (sooner)": results.sessions,
        "within a session": results.by_session,
    }
    for arm, endpoint in results.against_ai:
        groups.setdefault(f"AI alone against {arm}".removesuffix(" against "), []).append(endpoint)
    yield "Summary", pd.DataFrame(_summary(results), columns=["item", "value"])
    yield (
        "Differences",
        pd.DataFrame(
            _difference(g, e, results)
            for g, own in groups.items()
            for e in own
            if g != "readers alone"
        ),
    )
    yield (
        "Arms",
        pd.DataFrame(
            {"analysis": group, "endpoint": each.label, "arm": arm, **mean.as_dict()}
            for group, own in groups.items()
            for each in own
            for arm, mean in (each.analysis.means if each.analysis else {}).items()
        ).drop(columns="p", errors="ignore"),
    )
    yield (
        "By reader",
        pd.DataFrame(
            {"endpoint": each.label, "reader": reader, **values}
            for each in (*results.endpoints.values(), *results.readers_alone)
            for reader, values in (each.analysis.by_reader if each.analysis else {}).items()
        ),
    )
    yield "Reliance", results.reliance
    yield "Order", results.by_order
    yield "Reads", record.all_reads
    yield "Marks", record.marks
    yield "Cases", record.cases
    yield "Readers", record.readers
    yield "Deviations", pd.DataFrame(results.as_dict()["deviations"])
    for survey in results.surveys:
        yield from survey.tables().items()
    yield from _case_lists(results)
    yield "Codebook", codebook(record.protocol)


def _difference(group: str, endpoint: Endpoint, results: Results) -> dict[str, Any]:
    named = {"analysis": group, "endpoint": endpoint.label}
    if not (found := endpoint.difference):
        return named | {"reason": endpoint.reason}
    paired = found.paired.difference if found.paired else None
    return named | {
        "comparison": f"{found.a} minus {found.b}",
        **found.test.as_dict(),
        "margin": found.non_inferiority and found.non_inferiority.margin,
        "one_sided_p_of_non_inferiority": found.non_inferiority and found.non_inferiority.p,
        "adjusted_p": results.decisions[endpoint.fom].adjusted_p if group == "planned" else None,
        "paired_t": paired and paired.t,
        "paired_p": paired and paired.p,
    }


def _case_lists(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each reader's cases in their order, with the AI's output where it was shown."""
    record, shows = results.record, results.record.protocol.ai_shows
    reads = record.all_reads.merge(record.cases[["case", "ai_positive", "ai_failed"]], how="left")
    is_assisted = reads["arm"] == ASSISTED
    label = reads["ai_positive"].map({1: "suspicious", 0: "not suspicious"})
    lists = reads[["session", "position", "case", "arm"]].assign(
        ai_label_shown=label.where(is_assisted & ("label" in shows)),
        ai_score_shown=reads["ai_score"].where(is_assisted & ("score" in shows)),
        ai_failed=reads["ai_failed"].where(is_assisted),
        birads=reads["birads"],
        seconds=reads["seconds"],
    )
    yield from ((str(reader), own) for reader, own in lists.groupby(reads["reader"]))


def _summary(results: Results) -> Iterator[tuple[str, Any]]:
    yield from (("NOTE", notice) for notice in wording.notices(results.record))
    yield "Study", results.record.study.name
    yield "Primary result", wording.headline(results)
    yield from ((name.capitalize(), count) for name, count in results.counts.items())
    yield from ((f"Methods: {topic}", text) for topic, text in methods.topics(results).items())
    yield from (("Note", note) for note in wording.remarks(list(results.endpoints.values())))
    yield from (("Limitation", caution) for caution in results.cautions)
    yield from record_facts(results).items()
