"""Everything asked about one ratings file, as the command and the page both give it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from evaluation.errors import InputError
from evaluation.estimates import describe, format_p
from evaluation.mrmc.analysis import analyze
from evaluation.mrmc.checks import require_choice
from evaluation.mrmc.files.cells import Ratings, parse_threshold
from evaluation.mrmc.files.loading import SUBGROUP
from evaluation.mrmc.reader_agreement import Agreement, agreement
from evaluation.mrmc.results import Analysis
from evaluation.mrmc.standalone_ai import split_reader, standalone
from evaluation.mrmc.subgroup_analysis import Subgroup, subgroups
from evaluation.multiplicity import PROCEDURES, Decision

REPORT_OPTIONS = (
    "threshold", "specificity", "method", "covariance", "inference", "margin", "reference", "alpha",
    "ai_reader", "ai_threshold",
)  # fmt: skip
"""Those that the command and the page pass to `report` as the user gave them."""


@dataclass(frozen=True)
class Report:
    endpoints: list[Analysis]
    """The primary one first."""
    multiplicity: str
    decisions: dict[str, Decision]
    """For every difference of every endpoint, if there are several."""
    standalone: dict[str, Analysis]
    subgroups: dict[str, Subgroup]
    agreement: dict[str, Agreement]

    def as_dict(self) -> dict[str, Any]:
        primary, *others = self.endpoints
        return primary.as_dict() | {
            "other_endpoints": {each.fom: each.as_dict() for each in others},
            "multiplicity": self.multiplicity,
            "decisions": {name: asdict(each) for name, each in self.decisions.items()},
            "standalone": {arm: each.as_dict() for arm, each in self.standalone.items()},
            "subgroups": {level: each.as_dict() for level, each in self.subgroups.items()},
            "agreement": {arm: each.as_dict() for arm, each in self.agreement.items()},
        }

    def __str__(self) -> str:
        parts = [str(each) for each in (*self.endpoints, *self.standalone.values())]
        sections = {
            f"Adjusted for multiplicity ({self.multiplicity.replace('_', ' ').capitalize()}):": [
                f"{name}: {_decided(each)}" for name, each in self.decisions.items()
            ],
            "Subgroups, exploratory and not adjusted:": [
                f"{level}: {_summarised(each)}" for level, each in self.subgroups.items()
            ],
            "Agreement between readers:": [
                f"{arm}: {each}" for arm, each in self.agreement.items()
            ],
        }
        parts += ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
        return "\n\n".join(parts)


def report(
    ratings: Ratings,
    foms: Sequence[str] = ("auc",),
    *,
    threshold: str | None = None,
    margin: float | None = None,
    ai_reader: str | None = None,
    ai_threshold: float | None = None,
    multiplicity: str = "holm",
    with_agreement: bool = False,
    alpha: float = 0.05,
    **options: Any,
) -> Report:
    """Analyse a loaded file, with the `options` of `analyze`.

    The margin, the subgroups and the comparison with `ai_reader` concern the first of `foms`. Where
    readers have one arm, every endpoint compares them with `ai_reader`.
    """
    require_choice("control of multiplicity", multiplicity, PROCEDURES)
    reads, marks = ratings.reads, ratings.marks
    if ai_reader:
        _, reads = split_reader(reads, ai_reader)
        marks = None if marks is None else marks[marks["reader"].isin(reads["reader"])]
    cut = parse_threshold(threshold, reads) if threshold else None
    options |= {"threshold": cut, "alpha": alpha, "lesions": ratings.lesions}
    only_against_ai = bool(ai_reader) and reads["arm"].nunique() == 1
    if only_against_ai and SUBGROUP in reads:
        raise InputError("Subgroups compare arms, and these readers have one.")

    def against_ai(fom: str, margin: float | None) -> dict[str, Analysis]:
        given: dict[str, Any] = options | {
            "margin": margin,
            "marks": ratings.marks,
            "ai_threshold": ai_threshold,
        }
        return standalone(ratings.reads, ai_reader, fom, **given) if ai_reader else {}

    def analysed(fom: str, margin: float | None) -> Analysis:
        if only_against_ai:
            return next(iter(against_ai(fom, margin).values()))
        return analyze(reads, fom, margin=margin, marks=marks, **options)

    first, *others = dict.fromkeys(foms)
    endpoints = [analysed(first, margin), *(analysed(fom, None) for fom in others)]
    endpoints[0] = replace(endpoints[0], notes=ratings.notes + endpoints[0].notes)
    p_values = {
        f"{each.label}, {difference.claim}": difference.claim_p
        for each in endpoints
        for difference in each.differences
    }
    return Report(
        endpoints=endpoints,
        multiplicity=multiplicity,
        decisions=PROCEDURES[multiplicity](p_values, alpha) if len(p_values) > 1 else {},
        standalone={} if only_against_ai else against_ai(first, margin),
        subgroups=subgroups(reads, SUBGROUP, first, margin=margin, marks=marks, **options)
        if SUBGROUP in reads
        else {},
        agreement=agreement(reads, cut, alpha) if with_agreement and "rating" in reads else {},
    )


def _decided(decision: Decision) -> str:
    if decision.adjusted_p is None:
        return "not testable"
    verdict = "significant" if decision.significant else "not significant"
    return f"p {format_p(decision.adjusted_p)}, {verdict}"


def _summarised(subgroup: Subgroup) -> str:
    if not (analysis := subgroup.analysis):
        return subgroup.reason
    results = (f"{name} {describe(each)}" for name, each in analysis.main_estimates.items())
    return "; ".join([f"{analysis.cases:,} cases", *results])
