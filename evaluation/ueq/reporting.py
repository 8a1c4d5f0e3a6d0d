"""Everything about one set of responses: the whole, its groups, and who was left out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from evaluation.errors import NotEstimableError
from evaluation.estimates import format_p
from evaluation.ueq.analysis import SCORES, Analysis, analyze
from evaluation.ueq.comparison import Comparison, compare
from evaluation.ueq.responses import Responses

_PRINTED = ["n", "mean", "sd", "ci_low", "ci_high", "t_ci_low", "t_ci_high", "alpha", "lambda2"]


@dataclass(frozen=True)
class Report:
    responses: Responses
    """All of them, the excluded too."""
    excludes_suspicious: bool
    analysis: Analysis
    groups: dict[str, Analysis]
    comparison: Comparison | None

    @property
    def suspicious(self) -> pd.DataFrame:
        flags = self.responses.flags
        return flags[flags["suspicious"]].drop(columns="suspicious").reset_index(names="response")

    @property
    def counted(self) -> str:
        text = f"Responses analysed: {self.analysis.respondents}."
        if self.groups:
            text += f" They pool {len(self.groups)} groups, which are also given apart."
        if flagged := len(self.suspicious):
            fate = "excluded by choice" if self.excludes_suspicious else "kept"
            text += f" Flagged as suspicious and {fate}: {flagged}."
        return text

    def as_dict(self) -> dict[str, Any]:
        return self.analysis.as_dict() | {
            "suspicious": self.suspicious.to_dict("records"),
            "excludes_suspicious": self.excludes_suspicious,
            "groups": {name: each.as_dict() for name, each in self.groups.items()},
            "comparison": self.comparison and self.comparison.as_dict(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Unrounded, by sheet name. The first pastes into the official workbook."""
        analysis, responses = self.analysis, self.responses
        items, document = analysis.questionnaire.items, analysis.as_dict()
        summary = [
            {"measure": f"{name} quality", "mean": m} for name, m in analysis.qualities.items()
        ]
        summary += [{"measure": "KPI", **asdict(analysis.kpi)}] if analysis.kpi else []
        flags = responses.flags.astype(int)
        people = responses.scale_scores.join(flags).assign(
            excluded=flags["suspicious"] * self.excludes_suspicious
        )
        importance = responses.importance.dropna(axis=1, how="all").add_prefix("importance ")
        tables = {
            "Data": responses.data_sheet(),
            "Scales": _scale_table(analysis),
            "Qualities": pd.DataFrame(summary),
            "Items": pd.DataFrame(
                {"item": number, "words": str(items[number - 1]), "scale": items[number - 1].scale}
                | {name: value for name, value in vars(item).items() if name != "counts"}
                | {f"scored {s}": count for s, count in zip(SCORES, item.counts, strict=True)}
                for number, item in analysis.items.items()
            ),
            "People": people.join(importance).reset_index(names="response"),
            "Sample size": pd.DataFrame(document["sample_sizes"]),
        }
        if self.groups:
            each = {name: _scale_table(group) for name, group in self.groups.items()}
            tables["Groups"] = pd.concat(each, names=["group"]).reset_index("group")
        if self.comparison:
            tables["Comparison"] = comparison_table(self.comparison)
        return {name: table for name, table in tables.items() if len(table)}

    def __str__(self) -> str:
        analysis = self.analysis
        lines = [analysis.questionnaire.title, self.counted]
        if analysis.benchmark:
            lines.append(f"Benchmark: {analysis.benchmark.description}.")
        for name, each in [("", analysis), *self.groups.items()]:
            table = _scale_table(each)[["scale", *_PRINTED, "benchmark"]]
            lines += ["", *filter(None, [name]), _printed(table)]
            lines += [f"{q.capitalize()} quality: {mean:.3f}" for q, mean in each.qualities.items()]
            lines += [f"KPI: {each.kpi.mean:.3f}"] if each.kpi else []
        if self.comparison:
            table = comparison_table(self.comparison)
            table["p"] = table["p"].map(format_p, na_action="ignore")
            lines += ["", " minus ".join(self.comparison.names), self.comparison.method]
            lines.append(_printed(table[["scale", "estimate", "ci_low", "ci_high", "df", "p"]]))
        if len(self.suspicious):
            lines += ["", "Suspicious", _printed(self.suspicious)]
        return "\n".join(lines)


def report(
    responses: Responses,
    groups: Sequence[str] = (),
    *,
    benchmark: str = "",
    exclude_suspicious: bool = False,
) -> Report:
    """`groups` names each response's. Two are compared, the first by name minus the other."""
    kept = responses.unsuspicious() if exclude_suspicious else responses
    if len(responses) and not len(kept):
        raise NotEstimableError("Every response is suspicious, so excluding them leaves none.")
    labels = pd.Series(list(groups) or "", responses.answers.index)[kept.answers.index]
    parts = {name: kept.where(np.asarray(labels) == name) for name in sorted(set(labels)) if name}
    parts = parts if len(parts) > 1 else {}
    comparison = None
    if len(parts) == 2:
        first, second = parts
        comparison = compare(parts[first], parts[second], (first, second))
    analyses = {name: analyze(part, benchmark=benchmark) for name, part in parts.items()}
    whole = analyze(kept, benchmark=benchmark)
    return Report(responses, exclude_suspicious, whole, analyses, comparison)


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    a, b = comparison.names
    test = "paired" if comparison.is_paired else "Welch"
    return pd.DataFrame(
        {"scale": name, "test": test, "a": a, "n_a": each.a.n, "mean_a": each.a.mean}
        | {"b": b, "n_b": each.b.n, "mean_b": each.b.mean, **each.difference.as_dict()}
        for name, each in comparison.scales.items()
    )


def _scale_table(analysis: Analysis) -> pd.DataFrame:
    rows = [{"scale": name, **row} for name, row in analysis.as_dict()["scales"].items()]
    editions = pd.DataFrame(row.pop("by_edition") for row in rows)
    return pd.DataFrame(rows).join(editions)


def _printed(table: pd.DataFrame) -> str:
    filled = table.mask(table.isna(), np.nan).infer_objects()
    return filled.to_string(index=False, float_format="{:.3f}".format, na_rep="–")
