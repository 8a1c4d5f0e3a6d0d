"""What can be answered, corrected, flagged and skipped."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.reading import reads
from readerstudy.reading.answers import checked_answer
from readerstudy.reading.clock import Report
from readerstudy.reading.models import Answer, Read
from readerstudy.reading.worklist import worklist
from readerstudy.results.outcomes import stored_outcomes
from readerstudy.studies.protocol import Protocol
from tests.factories import make_study, member, read

PROTOCOL = Protocol(
    rated="breast",
    asks=["probability", "density", "marks"],
    questions=[{"text": "Quality", "options": ["poor", "good"]}, {"text": "Note", "kind": "text"}],
)
GOOD = {
    "birads_R": "1",
    "probability_R": 0,
    "birads_L": "5",
    "probability_L": 100,
    "density": "B",
    "question1": "good",
}


def mark(*places, **changes):
    points = [{"place": place, "x": 0.5, "y": 1} for place in places]
    return {"marks": [{"kind": "mass", "rating": 50, "points": points} | changes]}


def test_a_good_answer_is_stored_whole_with_each_marks_side():
    stored = checked_answer(PROTOCOL, GOOD | mark(1, 3) | {"question2": " a\0 "}, "RLRL")
    assert stored == GOOD | mark(1, 3, side="L") | {"question2": "a"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"birads_L": None}, "BI-RADS L must be one of"),
        ({"birads_L": "0"}, "BI-RADS L must be one of"),
        ({"birads_L": ["5"]}, "BI-RADS L must be one of"),
        ({"probability_R": 101}, "0 to 100"),
        ({"probability_R": True}, "0 to 100"),
        ({"question1": "fine"}, "Quality must be one of poor, good"),
        ({"question2": "x" * 501}, "at most 500"),
        ({"recall_R": "yes"}, "does not ask for: recall_R"),
        (mark(0, 1), "both breasts"),
        (mark(0, 0), "at most one point"),
        (mark(4), "at most one point"),
        (mark(), "points"),
        (mark(0, kind="cyst"), "kind"),
        (mark(0, rating=None), "rating"),
    ],
)
def test_a_bad_answer_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        checked_answer(PROTOCOL, GOOD | changes, "RLRL")


@pytest.mark.django_db
def test_a_slip_is_corrected_by_a_new_row_straight_away(clock):
    study = make_study()
    first, second, third = member(study).assignments.all()[:3]
    read(first, "5")
    reads.open_read(second)
    for _ in range(2):
        reads.correct(first, {"birads": "1"}, "fix")
    assert [(each.values, each.reason) for each in Answer.objects.order_by("pk")] == [
        ({"birads": "5"}, ""),
        ({"birads": "1"}, "mis-keyed"),
    ]
    assert stored_outcomes(study)[0].values == {"birads": "1"}
    read(second)
    with pytest.raises(InputError, match="latest answer"):
        reads.correct(first, {"birads": "2"}, "again")
    clock(seconds=121)
    with pytest.raises(InputError, match="too late"):
        reads.correct(second, {"birads": "2"}, "late")
    with pytest.raises(InputError, match="latest answer"):
        reads.correct(third, {"birads": "2"}, "never read")


@pytest.mark.django_db
def test_a_sequential_read_locks_the_unaided_answer_and_times_each_step(clock):
    study = make_study(design="sequential", washout_days=28)
    unaided, aided = member(study).assignments.all()[:2]
    reads.open_read(unaided)
    with pytest.raises(InputError, match="not your current case"):
        reads.open_read(aided)
    clock(seconds=12)
    reads.answer(unaided, {"birads": "2"}, "a")
    with pytest.raises(InputError, match="locked"):
        reads.correct(unaided, {"birads": "5"}, "b")
    clock(seconds=3)
    reads.answer(aided, {"birads": "5"}, "c")
    assert [each.seconds for each in stored_outcomes(study)[:2]] == [12, 3]
    assert worklist(member(study), timezone.now()).done == 1


@pytest.mark.django_db
def test_a_flagged_case_can_be_skipped_and_then_reveals_no_ai():
    study = make_study(design="sequential")
    unaided, _, following = member(study).assignments.all()[:3]
    reads.open_read(unaided)
    with pytest.raises(InputError, match="Say what is wrong"):
        reads.answer(unaided, None, "key")
    reads.flag(unaided, "Half the image is black")
    reads.answer(unaided, None, "key")
    assert worklist(member(study), timezone.now()).upcoming[0] == following
    assert (Read.objects.count(), stored_outcomes(study)[0].values) == (1, {})


@pytest.mark.django_db
def test_a_restart_and_what_the_browser_saw_are_recorded_apart(clock, settings):
    study = make_study()
    first = member(study).assignments.first()
    reads.open_read(first)
    clock(seconds=5)
    reads.update_clock(first, "heartbeat", Report(observed={"ai": 4, "paint": 0.05}))
    settings.STARTED_AT = timezone.now() + timedelta(seconds=2)
    clock(seconds=6)
    reads.answer(first, {"birads": "1"}, "key", Report(observed={"ai": 3, "hidden": 999}))
    outcome = stored_outcomes(study)[0]
    assert (outcome.seconds, outcome.interruptions, outcome.silent_seconds) == (11, ["restart"], 6)
    assert outcome.observed == {"ai": 4, "paint": 0.05, "hidden": 999}
