"""Reading a survey's responses, which an anonymous one allows only once it has closed."""

from dataclasses import dataclass
from itertools import compress

from evaluation import ueq
from evaluation.errors import InputError, NotEstimableError
from readerstudy.surveys.anonymity import FEWEST_RESPONSES, hide_small_groups
from readerstudy.surveys.models import GROUPINGS, Survey


@dataclass(frozen=True)
class Findings:
    survey: Survey
    responses: ueq.Responses
    backgrounds: list[dict[str, str]]
    comments: list[str]

    def report(self, by: str = "group") -> ueq.Report:
        """By default an imported file's groups are apart: they are often different products."""
        return ueq.report(
            self.responses,
            [each.get(by, "") for each in self.backgrounds],
            benchmark=self.survey.benchmark,
            exclude_suspicious=bool(self.survey.exclusion_reason),
        )

    @property
    def groupings(self) -> dict[str, str]:
        """Those that divide the responses."""
        return {
            name: label
            for name, label in GROUPINGS.items()
            if len({each[name] for each in self.backgrounds if name in each}) > 1
        }


def findings_of(survey: Survey) -> Findings:
    if survey.is_anonymous and not survey.is_closed:
        raise NotEstimableError("The survey is anonymous, so its results appear once it is closed.")
    rows = list(survey.responses.select_related("ticket"))
    if not rows:
        raise NotEstimableError("Nobody has answered.")
    if survey.is_anonymous and len(rows) < FEWEST_RESPONSES:
        raise NotEstimableError(
            f"With fewer than {FEWEST_RESPONSES} responses, results would not be anonymous."
        )
    responses = ueq.Responses.of(
        [row.answers for row in rows],
        survey.questionnaire,
        importance=[[row.importance.get(s) for s in survey.questionnaire.scales] for row in rows],
        people=[
            f"account {row.ticket.user_id}" if row.ticket and row.ticket.user_id else row.person
            for row in rows
        ],
        labels=[row.pk.hex[:12] for row in rows],
    )
    comments = sorted([*survey.anonymous_comments, *(row.comment for row in rows if row.comment)])
    backgrounds = [row.background for row in rows]
    if survey.is_anonymous and survey.exclusion_reason:
        # Excluding can leave a group too small to show.
        hide_small_groups(list(compress(backgrounds, ~responses.flags["suspicious"])))
    return Findings(survey, responses, backgrounds, comments)


def compare(a: Findings, b: Findings, names: tuple[str, str]) -> ueq.Comparison:
    """Each side keeps its own exclusion. Anonymous responses name nobody, so they never pair."""
    if a.survey.is_simulated != b.survey.is_simulated:
        raise InputError("Simulated responses cannot be compared with real ones.")
    if any("group" in each.groupings for each in (a, b)):
        raise InputError("A survey that already holds groups cannot be one side of a comparison.")
    first, second = (
        each.responses.unsuspicious() if each.survey.exclusion_reason else each.responses
        for each in (a, b)
    )
    return ueq.compare(first, second, names)
