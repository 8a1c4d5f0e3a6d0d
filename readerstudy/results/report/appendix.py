"""Deviations, published studies, the reporting checklist and the record."""

import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version

from evaluation.resources import read_fixture
from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Heading, Paragraph, Table
from readerstudy.results.endpoints import Endpoint
from readerstudy.results.report.wording import number

_SOFTWARE = ("readerstudy", "numpy", "scipy", "pandas", "matplotlib", "django")
_CHECKLIST = [
    ("5", "Prospective or retrospective", "Methods: Cases"),
    ("7, 10, 11", "Eligibility, sampling and data sources", "Methods: Cases"),
    ("15a", "The AI system", "Methods: AI system; Reading"),
    ("15c", "Thresholds, and whether they were set beforehand", "Methods: AI system; Statistics"),
    ("15d", "Its users and their expertise", "Methods: Readers"),
    ("16a, 16c", "The reference standard and its cut", "Methods: Reference standard"),
    ("17a", "What readers knew", "Methods: Readers; Reading"),
    ("18", "Estimating and comparing accuracy", "Methods: Statistics"),
    (
        "19, 20",
        "Indeterminate and missing results",
        "Methods: Missing and doubtful data; AI system",
    ),
    ("21", "Variability", "Each reader’s results; Subgroups"),
    ("24", "Flow of participants", "The flow diagram"),
    ("25", "Characteristics of participants", "The table of analysed cases"),
    ("28", "How far the cases represent practice", "The strata, and the enriched prevalence"),
    ("30", "Results against the reference standard", "Calls against the truth"),
    ("31", "Estimates of accuracy, with their precision", "Planned endpoints"),
    ("33", "Limitations", "Limitations; Deviations"),
    ("37, 40a, 40b", "Protocol, data, code and stored outputs", "The files of this download"),
]
_LEFT_TO_AUTHORS = (
    "The other items are not in the study record, and so are left to the authors. Among them are "
    "the intended use, ethical approval, registration, funding, where and when the images were "
    "acquired, how the model was developed, and the rationale for the sample size."
)


def blocks(results: Results) -> Iterator[Block]:
    yield Heading("Deviations from the protocol")
    if deviations := results.record.deviations:
        rows = [
            [_moment(each.at), f"{each}\n{each.summary}", " ".join(each.reason.split())]
            for each in deviations
        ]
        yield Table("Every change after launch", ["When", "What", "Why"], rows, is_prose=True)
    else:
        yield Paragraph("There were none.")
    yield Heading("Published reader studies")
    yield _published(results)
    yield Heading("Reporting checklist")
    yield Table(
        "Items of STARD-AI (2025) that the study record answers",
        ["Item", "Topic", "Where"],
        _CHECKLIST,
        [_LEFT_TO_AUTHORS],
        is_prose=True,
    )
    yield Heading("Record")
    yield Table(
        "Fingerprints and software", ["", ""], list(record_facts(results).items()), is_prose=True
    )


def record_facts(results: Results) -> dict[str, str]:
    study = results.record.study
    software = [f"{name} {version(name)}" for name in _SOFTWARE]
    return {
        "Launched": _moment(study.launched_at),
        "Launch fingerprint (SHA-256)": study.launch_fingerprint or "None yet",
        "Locked": _moment(study.locked_at),
        "Answers fingerprint (SHA-256)": study.answers_fingerprint or "None yet",
        "Software": ", ".join([*software, f"Python {platform.python_version()}"]),
    }


def _moment(at: datetime | None) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC") if at else "Not yet"


def _published(results: Results) -> Table:
    published, counts = read_fixture("reader_studies"), results.counts
    auc, time = results.endpoints["auc"], results.endpoints.get("time")
    ours = [
        "This study" + "\nSimulated readers" * results.record.is_simulated,
        str(counts["readers"]),
        f"{counts['cases']:,}",
        number(auc.test.estimate, signed=True) if auc.test and time else "–",
        _relative(time),
    ]
    rows = [
        [
            f"{each['study']}\n{each['system']}, {each['imaging']}",
            *(str(each.get(name, "–")) for name in ("readers", "cases", "auc", "time")),
        ]
        for each in published["studies"]
    ]
    header = ["Study", "Readers", "Cases", "Change in AUC with AI", "Change in reading time"]
    return Table("This study beside others", header, [ours, *rows], [published["note"]])


def _relative(time: Endpoint | None) -> str:
    if not time or not time.analysis or not (found := time.difference):
        return "–"
    baseline = time.analysis.means[found.b].estimate
    return (
        f"{number(100 * found.test.estimate / baseline, 'time', signed=True)}%" if baseline else "–"
    )
