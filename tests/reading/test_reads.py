from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from readerstudy.reading import reads
from readerstudy.reading.clock import Report
from readerstudy.reading.locking import answers_fingerprint, lock_data
from readerstudy.reading.models import Answer, Read
from readerstudy.reading.monitoring import reader_progress
from readerstudy.reading.worklist import worklist
from readerstudy.results.outcomes import stored_outcomes
from readerstudy.studies.models import Assignment
from tests.factories import make_study, member, read

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study()


@pytest.fixture
def first(study):
    return member(study).assignments.first()


def timing(study):
    outcome = stored_outcomes(study)[0]
    return outcome.seconds, " ".join(outcome.interruptions)


def test_time_runs_from_the_first_open_to_the_answer_less_pauses(study, first, clock):
    reads.open_read(first)
    clock(seconds=4)
    reads.open_read(first)
    clock(seconds=3)
    for _ in range(2):
        reads.update_clock(first, "pause")
        clock(hours=1)
    for _ in range(2):
        reads.update_clock(first, "resume")
        clock(seconds=1.25)
    reads.answer(first, {"birads": "4A"}, "key")
    assert timing(study) == (9.5, "")


def test_heartbeats_keep_a_long_read_whole(study, first, clock):
    reads.open_read(first)
    for _ in range(30):
        clock(seconds=5)
        reads.update_clock(first, "heartbeat")
    reads.answer(first, {"birads": "1"}, "key")
    assert timing(study) == (150, "")


@pytest.mark.parametrize(
    ("seconds", "reported", "expected"),
    [(60, [], "connection"), (-30, [], "clock"), (5, ["idle", "hidden", "idle"], "hidden idle")],
)
def test_an_interrupted_read_is_marked_and_keeps_its_raw_time(
    study, first, clock, seconds, reported, expected
):
    reads.open_read(first)
    clock(seconds=seconds)
    reads.answer(first, {"birads": "1"}, "key", Report(reported))
    assert timing(study) == (seconds, expected)
    assert [
        (each.worklist.done, each.worklist.total, each.interrupted)
        for each in reader_progress(study)
    ] == [
        (1, 8, 1),
        (0, 8, 0),
    ]


def test_a_replay_changes_nothing_and_a_second_answer_is_refused(study, first, clock):
    read(first, "2")
    before = answers_fingerprint(study)
    clock(minutes=5)
    reads.answer(first, {"birads": "2"}, "key")
    for birads, key in (("5", "key"), ("2", "another tab")):
        with pytest.raises(reads.OutOfTurnError, match="already has an answer"):
            reads.answer(first, {"birads": birads}, key)
    assert answers_fingerprint(study) == before


def test_cases_come_only_in_order(study, first):
    with pytest.raises(reads.OutOfTurnError):
        reads.open_read(member(study).assignments.get(position=2))
    with pytest.raises(reads.OutOfTurnError, match="not been opened"):
        reads.answer(first, {"birads": "1"}, "key")
    read(first)
    with pytest.raises(reads.OutOfTurnError):
        reads.open_read(first)


def test_washout_holds_back_opening_and_prefetch(clock):
    reader = member(make_study(washout_days=28))
    *session_one, fifth = reader.assignments.all()[:5]
    for assignment in session_one:
        assert fifth not in worklist(reader, timezone.now()).upcoming
        read(assignment)
        clock(hours=1)
    unlocks = Read.objects.get(assignment__case=fifth.case).answered_at + timedelta(days=28)
    waiting = worklist(reader, timezone.now())
    assert (waiting.state, waiting.unlocks_at, waiting.upcoming) == ("washout", unlocks, [])
    clock(seconds=(unlocks - timezone.now()).total_seconds() - 1)
    with pytest.raises(reads.OutOfTurnError):
        reads.open_read(fifth)
    clock(seconds=1)
    assert reads.open_read(fifth).opened_at == unlocks


def test_the_lock_ends_reading_but_still_acknowledges_a_replay(study, first):
    read(first)
    second = member(study).assignments.get(position=2)
    reads.open_read(second)
    lock_data(study, member(study, "coordinator").user)
    reads.answer(first, {"birads": "1"}, "key")
    with pytest.raises(reads.OutOfTurnError, match="locked"):
        reads.answer(second, {"birads": "1"}, "key")
    assert answers_fingerprint(study) == study.answers_fingerprint
    Answer.objects.update(values={"birads": "5"})
    assert answers_fingerprint(study) != study.answers_fingerprint


@pytest.mark.django_db(transaction=True)
def test_of_racing_answers_exactly_one_is_acknowledged(first):
    reads.open_read(first)

    def send(birads):
        try:
            reads.answer(Assignment.objects.get(pk=first.pk), {"birads": birads}, f"tab {birads}")
        except reads.OutOfTurnError:
            return None
        finally:
            connection.close()
        return birads

    with ThreadPoolExecutor(6) as pool:
        acknowledged = list(filter(None, pool.map(send, ["1", "2", "3", "4A", "4B", "5"])))
    assert acknowledged == [Answer.objects.get().values["birads"]]


def test_a_delayed_replay_marks_the_read_without_moving_its_time(study, first, clock):
    read(first)
    clock(seconds=9)
    reads.answer(first, {"birads": "1"}, "key", Report(["connection"]))
    assert timing(study) == (0, "connection")


def test_reading_on_in_another_window_during_a_pause_is_marked(study, first, clock):
    reads.open_read(first)
    reads.update_clock(first, "pause")
    clock(seconds=9)
    reads.answer(first, {"birads": "1"}, "key")
    assert timing(study) == (0, "paused")
