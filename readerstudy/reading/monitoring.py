"""Following a running study, without any view of answers or accuracy."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from readerstudy.reading.clock import reading_seconds
from readerstudy.reading.models import DisplayCheck, Flag, Interruption, Read
from readerstudy.reading.worklist import Worklist, exposure, worklist
from readerstudy.studies.models import Assignment, Membership, Study
from readerstudy.studies.protocol import ASSISTED, Protocol
from readerstudy.studies.roles import readers


@dataclass
class ReaderProgress:
    reader: Membership
    worklist: Worklist
    rushed: int = 0
    interrupted: int = 0
    last_answer_at: datetime | None = None
    display_check: DisplayCheck | None = None
    """The latest."""


def reader_progress(study: Study) -> list[ReaderProgress]:
    now, protocol = timezone.now(), study.protocol
    rows = {
        reader.pk: ReaderProgress(reader, worklist(reader, now))
        for reader in readers(study).select_related("user")
    }
    answered = Read.objects.filter(
        assignment__reader__study=study, assignment__session__gt=0, answered_at__isnull=False
    )
    timing = ("opened_at", "answered_at", "paused_seconds", "interruptions")
    for reader, arm, opened_at, answered_at, paused, interruptions in answered.values_list(
        "assignment__reader", "assignment__arm", *timing
    ).order_by("answered_at"):
        row = rows[reader]
        if answered_at:
            row.rushed += is_rushed(protocol, arm, reading_seconds(opened_at, answered_at, paused))
        row.interrupted += bool(interruptions)
        row.last_answer_at = answered_at
    for check in DisplayCheck.objects.filter(reader__study=study).order_by("pk"):
        rows[check.reader_id].display_check = check
    return list(rows.values())


def is_rushed(protocol: Protocol, arm: str, seconds: float) -> bool:
    """Confirming an answer after the reveal is meant to be quick."""
    return seconds < protocol.rushed_seconds and not (protocol.is_sequential and arm == ASSISTED)


@dataclass(frozen=True)
class LoggedRead:
    number: int
    """The case's, as the reader saw it."""
    assignment: Assignment
    answered_at: datetime
    remarks: list[str]


def reading_log(reader: Membership) -> list[LoggedRead]:
    """The reader's latest attempt at each assignment, newest first, without its answer or time."""
    protocol, log = reader.study.protocol, {}
    numbers: dict[tuple[int, int], int] = {}
    own = Read.objects.filter(assignment__reader=reader, assignment__session__gt=0)
    skipped = set(own.filter(answers__values={}).values_list("pk", flat=True))
    for read in own.select_related("assignment__case").order_by("pk"):
        if not read.answered_at:
            continue
        assignment = read.assignment
        seconds = reading_seconds(read.opened_at, read.answered_at, read.paused_seconds)
        facts = {
            "skipped": read.pk in skipped,
            "rushed": read.pk not in skipped and is_rushed(protocol, assignment.arm, seconds),
            "reopened": read.attempt > 1 or assignment.status == Assignment.Status.REOPENED,
        }
        remarks = [name for name, applies in facts.items() if applies]
        remarks += [str(Interruption(each).label) for each in read.interruptions]
        number = numbers.setdefault(exposure(assignment), len(numbers) + 1)
        log[assignment] = LoggedRead(number, assignment, read.answered_at, remarks)
    return list(log.values())[::-1]


def site_progress(progress: list[ReaderProgress]) -> list[tuple[str, int, int, int]]:
    """Each site's current readers, cases read and cases in all."""
    by_site = defaultdict(list)
    for row in progress:
        if not row.reader.is_withdrawn:
            by_site[row.reader.site].append(row.worklist)
    return [
        (site, len(own), sum(each.done for each in own), sum(each.total for each in own))
        for site, own in sorted(by_site.items())
    ]


def flags(study: Study) -> QuerySet[Flag]:
    own = Flag.objects.filter(assignment__reader__study=study)
    return own.select_related("assignment__case", "assignment__reader__user").order_by("-pk")
