"""The plan's endpoints, by arm and by reader."""

from collections.abc import Iterator

import pandas as pd

from evaluation import figures, mrmc
from evaluation.mrmc.plots import roc_figure
from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Bullets, Heading, Paragraph, Picture, Table
from readerstudy.results.report import wording
from readerstudy.results.report.wording import capital, comparison_row, number, p_cell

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
    yield from _unlocated(results)
    yield _by_reader(results)


def _planned(results: Results) -> Table:
    record, rows = results.record, []
    in_sequence, is_stopped = record.protocol.multiplicity == "fixed_sequence", False
    for endpoint in results.planned:
        is_primary = endpoint is results.primary
        row = comparison_row(endpoint, endpoint.label + "\nPrimary" * is_primary)
        if found := endpoint.difference:
            decision = results.decisions[endpoint.fom]
            claim = "non-inferior" if found.non_inferiority else "significant"
            verdict = claim if decision.significant else f"not {claim}"
            if found.non_inferiority and not decision.significant:
                verdict = "non-inferiority not shown"
            if is_stopped:
                verdict = "sequence had stopped"
            row += [
                f"{p_cell(decision.adjusted_p)}\n{verdict}",
                p_cell(found.paired.difference.p if found.paired else None),
            ]
        rows.append(row)
        is_stopped |= in_sequence and not results.decisions[endpoint.fom].significant
    procedure = "fixed sequence" if in_sequence else "Holm procedure"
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
    if "wafroc" in results.endpoints and len(missing):
        names = ", ".join(missing["case"])
        yield Paragraph(f"Cancers with no recorded location, left out of wAFROC: {names}.", "note")


def _by_reader(results: Results) -> Table:
    record = results.record
    foms = dict.fromkeys([*record.protocol.endpoints, *_BY_READER])
    endpoints = [results.endpoints[fom] for fom in foms if fom in results.endpoints]
    values = [each.analysis.by_reader if each.analysis else {} for each in endpoints]
    rows = [
        [reader]
        + [
            " → ".join(number(own[reader][arm], each.fom) for arm in record.arms[::-1])
            if len(own.get(reader, ())) == 2
            else "too few reads"
            for each, own in zip(endpoints, values, strict=True)
        ]
        for reader in pd.unique(record.reads["reader"])
    ]
    caption = f"Each reader’s results, {' → '.join(record.arms[::-1])}"
    return Table(caption, ["Reader", *(each.label for each in endpoints)], rows)
