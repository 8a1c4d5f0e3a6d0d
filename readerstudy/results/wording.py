"""Results in words, as the page and the workbook both give them."""

from evaluation.estimates import Estimate, format_p
from readerstudy.results.analysis import Results


def format_value(value: float, fom: str, *, signed: bool = False) -> str:
    digits = 1 if fom == "time" else 3
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")


def format_interval(estimate: Estimate, fom: str) -> str:
    if estimate.ci_low is None or estimate.ci_high is None:
        return "no interval"
    return f"{format_value(estimate.ci_low, fom)} to {format_value(estimate.ci_high, fom)}"


def confidence(results: Results) -> str:
    return f"{100 * (1 - results.study.protocol.alpha):g}% CI"


def headline(results: Results) -> str:
    """The answer to the study's question."""
    primary = results.primary
    if not primary.analysis or not primary.difference:
        return primary.reason
    fom, test = primary.fom, primary.difference.test
    assisted, unassisted = (
        format_value(primary.analysis.means[arm].estimate, fom)
        for arm in (primary.difference.a, primary.difference.b)
    )
    opening = (
        f"{primary.label} was {assisted} with AI and {unassisted} without, a difference of "
        f"{format_value(test.estimate, fom, signed=True)}"
    )
    if test.p is None:
        return f"{opening}. It has no interval. {test.reason}"
    p = format_p(test.p) if format_p(test.p).startswith("<") else f"= {format_p(test.p)}"
    verdict = "is" if test.p < results.study.protocol.alpha else "is not"
    return (
        f"{opening} ({confidence(results)} {format_interval(test, fom)}; p {p}), "
        f"which {verdict} statistically significant."
    )
