"""A methods section, written from the frozen protocol and from what was really done."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import Any

from django.template.loader import render_to_string
from matplotlib.figure import Figure

from evaluation import figures, mrmc
from readerstudy.library.models import TruthSource
from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Heading, Paragraph, Picture, Table
from readerstudy.results.record import Record
from readerstudy.results.report.wording import counted, listed
from readerstudy.results.tables import EXCLUDED
from readerstudy.studies.protocol.plan import ENDPOINTS

_SHOWN = {
    "label": "a label",
    "score": "a score",
    "heatmap": "a heatmap",
    "marks": "boxes or contours",
    "similar": "similar cases from outside the study, with their diagnoses",
}
_ASKED = {
    "probability": "a probability of malignancy from 0 to 100",
    "recall": "whether to recall",
    "density": "breast density",
    "confidence": "their confidence",
    "marks": "lesion marks with a type and rating",
}
_SOURCES = {
    "birads": "an earlier BI-RADS assessment",
    "sheet": "the dataset’s own labels",
    "no_biopsy": "the absence of a biopsy",
}
_DESCRIBED = {
    "dataset": "Dataset",
    "site": "Site",
    "age_group": "Age",
    "density": "Density",
    "birads_group": "Recorded BI-RADS",
    "lesion": "Lesion",
    "vendor": "Vendor",
}


def blocks(results: Results) -> Iterator[Block]:
    yield Heading("Methods")
    for topic, text in topics(results).items():
        yield Paragraph(text, topic=topic)
    yield Picture("flow", "From the library to the analysed reads", _flow(results))
    yield _characteristics(results.record)


def topics(results: Results) -> dict[str, str]:
    record = results.record
    facts = _case_facts(record) | _reader_facts(record) | _plan_facts(results)
    protocol = record.protocol
    has_arm_blocks = protocol.design in ("crossover", "separate") and protocol.arm_order == "blocks"
    facts |= {"protocol": protocol, "counts": results.counts, "has_arm_blocks": has_arm_blocks}
    # Names that users typed are on one line, so none can pass for the start of a paragraph.
    paragraphs = render_to_string("results/methods.txt", facts).split("\n¶ ")[1:]
    parts = (each.split("|", 1) for each in paragraphs)
    return {topic: " ".join(text.split()) for topic, text in parts}


def _case_facts(record: Record) -> dict[str, Any]:
    protocol, cases, model = record.protocol, record.analysed_cases, record.study.model
    names = {each.value: str(each.label).lower() for each in TruthSource} | _SOURCES
    sources = Counter(
        " and ".join(names.get(s, s) for s in each.split("/")) for each in cases["truth_source"]
    )
    cuts = sorted(set(cases["birads_cut"]) - {""})
    sizes = zip(protocol.strata, protocol.counts, strict=True)
    return {
        "datasets": " ".join(listed(protocol.datasets).split()),
        "strata": [" ".join(f"{stratum} ({count})".split()) for stratum, count in sizes],
        "truth_sources": listed(f"{name} ({count})" for name, count in sources.most_common()),
        "birads_cuts": " or ".join(cuts),
        "corrected": int(cases["truth_corrected"].sum()),
        "model": model,
        "rules": model and model.is_imported and model.config,
        "failures": int(record.cases.query("case_excluded == 0")["ai_failed"].sum()),
        "extra_images": protocol.extra_images and protocol.in_words("extra_images").lower(),
        "ai_shown": listed(_SHOWN[each] for each in record.shown),
    }


def _reader_facts(record: Record) -> dict[str, Any]:
    joined = [] if record.is_simulated else [m.experience for m in record.members if m.experience]
    years = sorted(each["years"] for each in joined)
    kinds = Counter(each["speciality"].lower() for each in joined)
    checks = record.reads["display_passed"].dropna()
    return {
        "is_simulated": record.is_simulated,
        "readers": len(record.members),
        "sites": len({each.site.casefold() for each in record.members} - {""}),
        "years": years,
        "median_years": years and median(years),
        "median_exams": joined and median(each["exams_per_year"] for each in joined),
        "specialities": [f"{kind}: {count}" for kind, count in kinds.most_common()],
        "withdrawn": int(record.readers["withdrawn"].sum()),
        "asked": listed(["a BI-RADS category", *(_ASKED[each] for each in record.protocol.asks)]),
        "display_passed": checks.mean() if len(checks) else None,
    }


def _plan_facts(results: Results) -> dict[str, Any]:
    protocol, analysis = results.record.protocol, results.primary.analysis
    labels = (ENDPOINTS[each] for each in protocol.endpoints)
    primary, *further = (each if each.isupper() else each[0].lower() + each[1:] for each in labels)
    return {
        "primary": primary,
        "further": further and listed(further),
        "analysis": analysis,
        "method": mrmc.METHODS[analysis.method if analysis else protocol.method],
        "covariance": analysis and mrmc.COVARIANCES[analysis.covariance],
    }


def _flow(results: Results) -> Figure:
    record, counts = results.record, results.counts
    (source, available), *steps = record.study.screening
    drawn = available - sum(count for _, count in steps)
    everything = record.all_reads
    reasons = everything.loc[everything[EXCLUDED] != "", EXCLUDED].value_counts()
    stages = [
        (f"{source}: {available:,}", steps),
        (f"Drawn: {drawn:,}", [("Practice cases and unused reserves", drawn - len(record.cases))]),
        (
            f"Scheduled: {counted(len(record.cases), 'case')}, {counted(len(everything), 'read')}",
            [
                *((f"Reads left out, {why}", n) for why, n in reasons.items()),
                ("Reads missing", counts["missing"]),
            ],
        ),
        (f"Analysed: {counted(counts['cases'], 'case')}, {counted(counts['reads'], 'read')}", []),
    ]
    return figures.flow_figure(
        [(stage, [f"{why}: {n:,}" for why, n in lost if n]) for stage, lost in stages]
    )


def _characteristics(record: Record) -> Table:
    cases, rows = record.analysed_cases, []
    for name, title in {"": "All cases", **_DESCRIBED}.items():
        values = cases[name].replace("", "unknown") if name else cases["case"].str[:0]
        for value, truth in (
            cases["truth"].groupby(values) if not name or values.nunique() > 1 else ()
        ):
            counts = (truth.sum(), len(truth) - truth.sum())
            rows.append([f"{title}: {value}".removesuffix(": "), *(f"{n:,}" for n in counts)])
    return Table("The analysed cases", ["", "Malignant", "Not malignant"], rows)
