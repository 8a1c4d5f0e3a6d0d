"""A questionnaire's analysis as the blocks of a report."""

from collections.abc import Iterator

from evaluation import ueq
from evaluation.estimates import format_p
from evaluation.ueq import plots
from evaluation.ueq.analysis import SCORES
from readerstudy.results.document import Block, Heading, Paragraph, Picture, Table

_INTERVALS = ["95% CI, Student t", "95% CI, normal"]
_NO_BASIS = "A dash means too few answers, or too little variation, for an estimate."
_RELIABLE_FROM = 50


def main_blocks(report: ueq.Report, name: str = "ueq") -> Iterator[Block]:
    """What a paper reports. `name` starts the names of the figures' files."""
    analysis = report.analysis
    yield Paragraph(report.counted)
    rows = [
        [scale.capitalize(), *_summary(each), each.evaluation.capitalize()]
        for scale, each in analysis.scales.items()
    ]
    rows += [["KPI", *_summary(analysis.kpi), ""]] if analysis.kpi else []
    notes = [f"{q.capitalize()} quality: {_number(m)}." for q, m in analysis.qualities.items()]
    notes += [
        "Means within ±0.8 are neutral. The normal interval is the official workbook’s, and is "
        f"too narrow for a few people. {_NO_BASIS}"
    ]
    header = ["Scale", "n", "Mean", "SD", *_INTERVALS, "Evaluation"]
    yield Table("Scales, from −3 to +3", header, rows, notes)
    if analysis.benchmark:
        categories = [
            [scale.capitalize(), ueq.CATEGORIES[each.benchmark], ueq.MEANINGS[each.benchmark]]
            for scale, each in analysis.scales.items()
            if each.benchmark
        ]
        caption = f"Benchmark of {analysis.benchmark.description}"
        yield Table(caption, ["Scale", "Category", "Meaning"], categories, is_prose=True)
        figure = plots.benchmark_figure(analysis)
        yield Picture(f"{name}-benchmark", "Scales against the benchmark", figure)
    if report.groups:
        rows = [
            [scale.capitalize(), *(_group_cell(each, scale) for each in report.groups.values())]
            for scale in analysis.scales
        ]
        yield Table("Mean (SD) by group", ["Scale", *report.groups], rows)
    if report.comparison:
        yield from comparison_blocks(report.comparison, name)


def all_blocks(report: ueq.Report) -> Iterator[Block]:
    analysis, items = report.analysis, report.analysis.questionnaire.items
    yield from main_blocks(report)
    yield Picture("ueq-scales", "Scale means", plots.scale_figure(analysis))
    yield Heading("Items")
    yield Picture("ueq-items", "Item means", plots.item_figure(analysis))
    yield Picture("ueq-distribution", "Scores of each item", plots.distribution_figure(analysis))
    yield Table(
        "Items, scored from −3 (unfavourable) to +3",
        ["Item", "n", "Mean", "SD", *_INTERVALS, *map(str, SCORES)],
        [
            [f"{number}. {items[number - 1]}", *_summary(each), *map(str, each.counts)]
            for number, each in analysis.items.items()
        ],
        ["The last seven columns count the answers with each score."],
    )
    yield Heading("How far to trust it")
    yield from _trust_blocks(report)


def comparison_blocks(comparison: ueq.Comparison, name: str = "ueq") -> Iterator[Block]:
    a, b = comparison.names
    rows = [
        [
            scale.capitalize(),
            *(f"{_number(side.mean)}\nn = {side.n}" for side in (each.a, each.b)),
            _number(each.difference.estimate),
            *(
                [each.difference.reason or ""]
                if each.difference.p is None
                else [
                    _interval(each.difference.ci_low, each.difference.ci_high),
                    format_p(each.difference.p),
                ]
            ),
        ]
        for scale, each in comparison.scales.items()
    ]
    header = ["Scale", a, b, "Difference", "95% CI", "p"]
    yield Table(f"{a} minus {b}", header, rows, [comparison.method])
    figure = plots.comparison_figure(comparison)
    yield Picture(f"{name}-comparison", "Scale means with 95% intervals, compared", figure)


def _trust_blocks(report: ueq.Report) -> Iterator[Block]:
    analysis, scales = report.analysis, report.analysis.scales
    few = [f"Read these with caution below {_RELIABLE_FROM} people."]
    yield Table(
        "Consistency of the scales",
        ["Scale", "Alpha", "95% CI", "Lambda 2", "Agreement between people"],
        [
            [
                scale.capitalize(),
                _number(each.alpha),
                _interval(each.alpha_ci_low, each.alpha_ci_high),
                _number(each.lambda2),
                (each.agreement or "–").capitalize(),
            ]
            for scale, each in scales.items()
            if scale in analysis.questionnaire.scales
        ],
        ["Alpha is standardised.", *few * (analysis.respondents < _RELIABLE_FROM), _NO_BASIS],
    )
    if len(suspicious := report.suspicious):
        yield Table(
            f"Suspicious responses, {'excluded' if report.excludes_suspicious else 'kept'}",
            ["Response", "Inconsistent scales", "Identical answers"],
            suspicious.astype(str).to_numpy().tolist(),
            ["A scale is inconsistent when its items’ scores lie more than 3 apart."],
        )
    else:
        yield Paragraph("No response looks suspicious.")
    yield Table(
        "People needed for a given precision, at the SDs seen here",
        ["Precision", *map(str.capitalize, scales)],
        [
            [f"±{row['half_width']} at {row['confidence']:.0%}"]
            + [_number(row[scale], 1) for scale in scales]
            for row in analysis.sample_sizes()
        ],
    )
    if len(editions := analysis.questionnaire.benchmarks) > 1:
        yield Table(
            "Category in each edition of the benchmark",
            ["Edition", *map(str.capitalize, scales)],
            [
                [
                    each.description,
                    *(ueq.CATEGORIES[s.by_edition[edition]] for s in scales.values()),
                ]
                for edition, each in editions.items()
            ],
        )


def _group_cell(analysis: ueq.Analysis, scale: str) -> str:
    each = analysis.scales.get(scale)
    return f"{_number(each.mean)} ({_number(each.sd)})\nn = {each.n}" if each else "–"


def _summary(each: ueq.Summary) -> list[str]:
    intervals = _interval(each.t_ci_low, each.t_ci_high), _interval(each.ci_low, each.ci_high)
    return [str(each.n), _number(each.mean), _number(each.sd), *intervals]


def _number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:z.{digits}f}".replace("-", "−")


def _interval(low: float | None, high: float | None) -> str:
    return "–" if low is None else f"{_number(low)}\u00a0to\u00a0{_number(high)}"
