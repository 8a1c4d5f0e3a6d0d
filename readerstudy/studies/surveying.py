"""A study's surveys: making them from its protocol, and who may answer or manage each."""

from django.db.models import Count, Q, QuerySet

from readerstudy.accounts.models import User
from readerstudy.studies.models import Assignment, Membership, Role, ScheduledSurvey, Study
from readerstudy.studies.protocol import ARMS, ASSISTED, UNASSISTED
from readerstudy.studies.scheduling import PRACTICE_SESSION
from readerstudy.surveys.models import Survey

Occasion = ScheduledSurvey.Occasion
Status = Assignment.Status


def planned_surveys(study: Study, sessions: set[int]) -> list[ScheduledSurvey]:
    """Unsaved, so that a rehearsal can use them too."""
    protocol = study.protocol
    arms = ARMS if protocol.has_ai_arm else [UNASSISTED]
    numbers = [str(number) for number in sorted(sessions - {PRACTICE_SESSION})]
    occasions = {"session": numbers, "arm": arms, "end": [""], "evaluators": [""]}
    chosen = [*protocol.surveys_readers, *["evaluators"] * protocol.surveys_evaluators]
    planned = [
        ScheduledSurvey(study=study, occasion=occasion, after=after)
        for occasion, parts in occasions.items()
        if occasion in chosen
        for after in parts
    ]
    for each in planned:
        each.survey = Survey(
            title=f"{study}: {str(each).lower()}",
            introduction=_question(each),
            questionnaire_name=protocol.questionnaire,
            language=protocol.survey_language,
            extras=list(protocol.survey_extras),
            is_anonymous=protocol.survey_is_anonymous,
            takes_guests=each.occasion == Occasion.EVALUATORS,
        )
    return planned


def _question(scheduled: ScheduledSurvey) -> str:
    if scheduled.occasion == Occasion.ARM:
        return (
            f"How did you find reading {'with' if scheduled.after == ASSISTED else 'without'} AI?"
        )
    part = f"session {scheduled.after}" if scheduled.after else "this study"
    return f"How did you find the system used in {part}?"


def schedule_surveys(study: Study) -> None:
    sessions = Assignment.objects.filter(reader__study=study).values_list("session", flat=True)
    for scheduled in planned_surveys(study, set(sessions)):
        scheduled.survey.save()
        scheduled.save()


def due_surveys(user: User) -> list[Survey]:
    """The open surveys that a person may answer by now, or has answered."""
    due = set(Survey.objects.filter(is_closed=False, schedule=None, tickets__user=user))
    asked = user.memberships.filter(role__in=[Role.READER, Role.EVALUATOR], is_withdrawn=False)
    for member in asked.prefetch_related("study__scheduled_surveys__survey"):
        for each in member.study.scheduled_surveys.all():
            if not each.survey.is_closed and _is_due(each, member):
                due.add(each.survey)
    return sorted(due, key=lambda survey: survey.pk)


def _is_due(scheduled: ScheduledSurvey, member: Membership) -> bool:
    if member.role == Role.EVALUATOR or scheduled.occasion == Occasion.EVALUATORS:
        return member.role == Role.EVALUATOR and scheduled.occasion == Occasion.EVALUATORS
    part = {scheduled.occasion: scheduled.after} if scheduled.after else {}
    counts = (
        member.assignments.exclude(session=PRACTICE_SESSION)
        .filter(**part)
        .aggregate(
            answered=Count("pk", filter=Q(status=Status.ANSWERED)),
            left=Count("pk", filter=Q(status__in=[Status.OPEN, Status.WAITING])),
        )
    )
    # The data lock ends everybody's reading, finished or not.
    is_over = not counts["left"] or member.study.state == Study.State.LOCKED
    return bool(counts["answered"]) and is_over


def managed_surveys(user: User) -> QuerySet[Survey]:
    coordinated = user.memberships.filter(role=Role.COORDINATOR).values("study")
    return Survey.objects.filter(Q(owner=user) | Q(schedule__study__in=coordinated))
