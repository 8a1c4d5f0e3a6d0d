"""The plan's endpoints, by arm and by reader."""

from collections.abc import Iterator

import pandas as pd

from evaluation import figures, mrmc
from evaluation.mrmc.plots import roc_figure
from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Bullets, Heading, Paragraph, Picture, Table
from readerstudy.results.endpoints import Endpoint
from readerstudy.results.record import Record
from readerstudy.results.report import wording
from readerstudy.results.report.wording import capital, comparison_row, number, p_cell
from readerstudy.studies.protocol import UNASSISTED

_BY_READER = ("auc", "sensitivity", "specificity", "accuracy", "time")


def blocks(results: Results) -> Iterator[Block]:
    yield Paragraph(wording.counts_sentence(results))
    analysis = results.primary.analysis
    if cautions := results.cautions + (analysis.cautions if analysis else []):
        yield Heading("Limitations")
        yield Bullets(cautions)
    yield Heading("Planned endpoints")
    yield _planned(results)
    yield from _pictures(results)
    yield Heading("Other endpoints (exploratory)")
    yield Table(
        "Endpoints outside the analysis plan, not adjusted for multiplicity",
        wording.comparison_header(results.record, "Endpoint"),
        list(map(comparison_row, results.exploratory)),
        [*wording.remarks(results.exploratory), _prevalence(results)],
    )
    yield from _readers_alone(results)
    yield from _unlocated(results)
    yield _against_truth(results.record)
    yield _by_reader(results)


def _planned(results: Results) -> Table:
    record, rows = results.record, []
    for endpoint in results.planned:
        is_primary = endpoint is results.primary
        row = comparison_row(endpoint, endpoint.label + "\nPrimary" * is_primary)
        if found := endpoint.difference:
            decision = results.decisions[endpoint.fom]
            row += [
                f"{p_cell(decision.adjusted_p)}\n{_verdict(endpoint, decision)}",
                p_cell(found.paired.difference.p if found.paired else None),
            ]
        rows.append(row)
    procedure = "Holm procedure" if record.protocol.multiplicity == "holm" else "fixed sequence"
    doubled = "; for non-inferiority it is twice the one-sided p" if record.protocol.margin else ""
    notes = [
        f"Differences are {' minus '.join(record.arms)}. The adjusted p follows the plan’s "
        f"{procedure}{doubled}. The paired t-test over readers holds for these cases only.",
        *wording.remarks(results.planned, planned=True),
    ]
    if {"accuracy", "ppv", "npv", "recall_rate"} & set(record.protocol.endpoints):
        notes.append(_prevalence(results))
    header = [*wording.comparison_header(record, "Endpoint"), "Adjusted p", "Paired t-test p"]
    return Table("Endpoints of the analysis plan, averaged over readers", header, rows, notes)


def _verdict(endpoint: Endpoint, decision: mrmc.Decision) -> str:
    if not decision.is_reached:
        return "sequence had stopped"
    if endpoint.difference and endpoint.difference.non_inferiority:
        return "non-inferior" if decision.significant else "non-inferiority not shown"
    if not decision.significant:
        return "not significant"
    return "significantly worse" if endpoint.is_unfavourable else "significantly better"


def _readers_alone(results: Results) -> Iterator[Block]:
    rows = [
        [
            each.label,
            wording.cell(each.analysis.means[UNASSISTED], each.fom)
            if each.analysis
            else each.reason,
        ]
        for each in results.readers_alone
    ]
    if rows:
        header = ["Endpoint", f"Readers, {wording.confidence(results.record)}"]
        yield Table("Figures that only the readers have", header, rows)


def _against_truth(record: Record) -> Table:
    made = record.compared.dropna(subset="rating")
    counts = made.value_counts(["arm", "truth", "credited"])
    cells = {
        "True positive": (1, 1),
        "False negative": (1, 0),
        "False positive": (0, 1),
        "True negative": (0, 0),
    }
    rows = [
        [capital(arm), *(f"{counts.get((arm, *cell), 0):,}" for cell in cells.values())]
        for arm in record.arms[::-1]
    ]
    return Table("Calls against the truth, summed over readers", ["Arm", *cells], rows)


def _prevalence(results: Results) -> str:
    counts = results.counts
    return (
        "Accuracy, predictive values and recall rate hold at this study’s enriched prevalence of "
        f"{counts['malignant'] / max(counts['cases'], 1):.0%}, and not in screening."
    )


def _pictures(results: Results) -> Iterator[Block]:
    record, primary = results.record, results.primary
    if results.endpoints["auc"].analysis:
        curves = mrmc.average_roc(record.compared)
        if record.protocol.has_ai_arm and results.standalone:
            ai = record.ai_reads.merge(record.cases[["case", "truth"]])
            curves |= mrmc.average_roc(ai.assign(reader="AI", arm=mrmc.STANDALONE))
        order = [arm for arm in (*record.arms, mrmc.STANDALONE) if arm in curves]
        figure = roc_figure({capital(arm): curves[arm] for arm in order})
        yield Picture("roc", "ROC curves, averaged over readers", figure)
    if primary.analysis:
        figure = figures.reader_figure(primary.analysis, record.arms[::-1])
        yield Picture("readers", f"{primary.label} of each reader in each arm", figure)
        caption = f"{primary.label} and its difference by reader, with {wording.confidence(record)}"
        yield Picture("forest", caption, primary.analysis.plot())


def _unlocated(results: Results) -> Iterator[Block]:
    cases = results.record.cases
    missing = cases[(cases["truth"] == 1) & (cases["located"] == 0) & (cases["case_excluded"] == 0)]
    if "marks" in results.record.protocol.asks and len(missing):
        names = ", ".join(missing["case"])
        yield Paragraph(f"Cancers with no recorded location, left out of wAFROC: {names}.", "note")


def _by_reader(results: Results) -> Table:
    record = results.record
    foms = dict.fromkeys([*record.protocol.endpoints, *_BY_READER])
    endpoints = [results.endpoints[fom] for fom in foms if fom in results.endpoints]
    endpoints += results.readers_alone

    def cell(endpoint: Endpoint, reader: str) -> str:
        own = endpoint.analysis.by_reader.get(reader, {}) if endpoint.analysis else {}
        if not endpoint.analysis or len(own) < len(endpoint.analysis.means):
            return "too few reads"
        return " → ".join(number(own[arm], endpoint.fom) for arm in record.arms[::-1] if arm in own)

    rows = [
        [reader, *(cell(each, reader) for each in endpoints)]
        for reader in pd.unique(record.reads["reader"])
    ]
    caption = f"Each reader’s results, {' → '.join(record.arms[::-1])}"
    return Table(caption, ["Reader", *(each.label for each in endpoints)], rows)
