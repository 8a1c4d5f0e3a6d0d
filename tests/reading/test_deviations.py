"""Running a study: changes after launch, washout under them, reminders and the lock."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluation.errors import InputError
from readerstudy.library.models import Breast
from readerstudy.reading import deviations, reads
from readerstudy.reading.enrolment import enrol
from readerstudy.reading.locking import lock_data, verify
from readerstudy.reading.models import Answer, Read
from readerstudy.reading.monitoring import reading_log
from readerstudy.reading.reminders import send_reminders
from readerstudy.reading.worklist import worklist
from readerstudy.results.analysis import compute_results
from readerstudy.results.outcomes import stored_outcomes
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Case
from tests.factories import (
    EXPERIENCE,
    boss,
    make_dataset,
    make_draft,
    make_study,
    make_user,
    member,
    plant_model,
    read,
)

pytestmark = pytest.mark.django_db


def read_while_allowed(reader, limit=None):
    """Follow the worklist, as the reading room does. Returns what was read."""
    done = []
    while len(done) != limit and (upcoming := worklist(reader, timezone.now()).upcoming):
        reads.open_read(upcoming[0])
        reads.answer(upcoming[0], {"birads": "2"}, f"key {timezone.now()} {Read.objects.count()}")
        done.append(upcoming[0])
    return done


def test_consent_and_then_practice_come_first():
    study = make_draft(practice_cases=2)
    launch(study, boss(study))
    reader = member(study)
    with pytest.raises(InputError, match="not your current case"):
        reads.open_read(reader.assignments.first())
    enrol(reader, EXPERIENCE)
    purposes = [each.case.purpose for each in read_while_allowed(reader)]
    assert purposes == ["practice"] * 2 + ["main"] * 8
    assert sum(bool(each.values) for each in stored_outcomes(study)) == 8


def test_every_deviation_needs_a_reason_and_an_open_study():
    study = make_study()
    with pytest.raises(InputError, match="Give a reason"):
        deviations.withdraw_reader(member(study), " ", boss(study))
    lock_data(study, boss(study))
    with pytest.raises(InputError, match="only while the study is open"):
        deviations.exclude_case(study.cases.first(), "Why", boss(study))
    assert not study.deviations.exists()


def test_a_replacement_takes_the_same_place_and_must_be_blind():
    study = make_study()
    old = member(study)
    read_while_allowed(old, 3)
    with pytest.raises(InputError, match="truth"):
        deviations.replace_reader(old, boss(study), "", "Ill", boss(study))
    new = deviations.replace_reader(old, make_user(), "", "Ill", boss(study))
    plan = ("case", "arm", "session")
    assert list(new.assignments.values_list(*plan)) == list(old.assignments.values_list(*plan))
    with pytest.raises(InputError, match="not your current case"):
        reads.open_read(old.assignments.get(position=4))
    assert study.deviations.get().summary == "R01 was withdrawn after 3 reads. R03 replaces R01."
    assert verify(study) == {"launch": True}


def test_a_reserve_stands_in_for_an_excluded_case():
    study = make_study(reserves=1)
    reader = member(study)
    (gone,) = read_while_allowed(reader, 1)
    deviations.exclude_case(gone.case, "Implant", boss(study), use_reserve=True)
    rest = Counter(each.case for each in read_while_allowed(reader))
    (reserve,) = [case for case in rest if case.purpose == "reserve"]
    assert (gone.case in rest, reserve.stratum, set(rest.values())) == (
        False,
        gone.case.stratum,
        {2},
    )
    with pytest.raises(InputError, match="No reserve is left"):
        deviations.exclude_case(reserve, "Again", boss(study), use_reserve=True)
    lock_data(study, boss(study))
    counts = compute_results(study).counts
    assert (counts["cases"], counts["reads"], counts["excluded"]) == (4, 8, 4)


def test_reopening_keeps_the_first_time_and_never_follows_the_ai(clock):
    study = make_study()
    reader = member(study)
    first = reader.assignments.filter(session=1, arm="unassisted").first()
    read_while_allowed(reader, first.position - 1)
    reads.open_read(first)
    clock(seconds=7)
    reads.answer(first, {"birads": "1"}, "key")
    deviations.reopen_read(first, "Wrong key", boss(study))
    reads.open_read(first)
    clock(seconds=2)
    reads.answer(first, {"birads": "5"}, "second")
    outcome = stored_outcomes(study)[first.position - 1]
    assert (outcome.values, outcome.seconds, outcome.answers) == ({"birads": "5"}, 7, 2)
    read_while_allowed(reader)
    with pytest.raises(InputError, match="has seen the AI"):
        deviations.reopen_read(first, "Again", boss(study))


def test_a_library_correction_arrives_only_when_adopted(client):
    study = make_study()
    case = next(each for each in study.cases.all() if not each.malignant)
    Breast.objects.filter(exam=case.exam, side="R").update(malignant=True)
    assert not Case.objects.get(pk=case.pk).malignant
    client.force_login(boss(study))
    assert f"adoption/?case={case.pk}" in client.get(f"/studies/{study.pk}/deviations/").text
    client.post(f"/studies/{study.pk}/deviations/adoption/", {"case": case.pk, "reason": "Biopsy"})
    assert Case.objects.get(pk=case.pk).truth["sides"] == {"R": True, "L": False}
    with pytest.raises(InputError, match="unknown"):
        deviations.correct_truth(case, {"R": None, "L": False}, "Lost", boss(study))
    assert "Biopsy" in client.get(f"/studies/{study.pk}/audit/?q=biopsy+truth").text


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999))
def test_nothing_that_a_coordinator_does_repeats_a_case_within_the_washout(clock, seed):
    rng = random.Random(seed)
    dataset = make_dataset(f"Set {timezone.now()}", patients=6)
    study = make_study(
        dataset,
        plant_model(dataset, dataset.name),
        reserves=1,
        washout_days=10,
        readers=1,
        seed=seed,
    )
    reader, actor = member(study), boss(study)
    for _ in range(14):
        done = read_while_allowed(reader, rng.randint(0, 3))
        try:
            if done and rng.random() < 0.5:
                deviations.reopen_read(rng.choice(reader.assignments.all()), "Why", actor)
            elif rng.random() < 0.15:
                deviations.exclude_case(
                    rng.choice(study.cases.all()), "Why", actor, use_reserve=True
                )
        except InputError:
            pass
        clock(days=rng.choice([1, 4, 9]))
    seen = Read.objects.filter(assignment__reader=reader).select_related("assignment")
    gaps = [
        abs(one.opened_at - other.opened_at)
        for one in seen
        for other in seen
        if one.assignment.case_id == other.assignment.case_id and one.assignment != other.assignment
    ]
    assert min(gaps) >= timedelta(days=10)


def test_verify_notices_a_changed_answer(capsys):
    study = make_study()
    read(member(study).assignments.first())
    lock_data(study, boss(study))
    call_command("verify", study.name, json=False)
    assert "launch intact, answers intact" in capsys.readouterr().out
    Answer.objects.update(values={"birads": "5"})
    with pytest.raises(CommandError, match="no longer match"):
        call_command("verify", json=False)


def test_reminders_go_to_idle_readers_but_not_during_a_washout(clock, settings, mailoutbox):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://study.example"
    reader = member(make_study(washout_days=28))
    reader.user.email = "reader@study.example"
    reader.user.save()

    def sent_after(days):
        clock(days=days)
        mailoutbox.clear()
        send_reminders()
        return len(mailoutbox)

    assert [sent_after(days) for days in (0, 6, 1)] == [1, 0, 1]
    assert f"https://study.example/studies/{reader.study_id}/read/" in mailoutbox[0].body
    read_while_allowed(reader)
    assert [sent_after(days) for days in (27, 1, 1)] == [0, 1, 0]


def test_a_replacement_takes_the_seat_with_its_reserves_and_their_own_barring():
    dataset = make_dataset(patients=12)
    for at, exam in enumerate(dataset.exams.order_by("pk")):
        exam.attributes = {"site": "AB"[at // 2 % 2]}
        exam.save()
    study = make_study(dataset, per_class=4, sites="AB", reserves=1, bar_own_site=True)
    actor, leaver = boss(study), member(study)
    deviations.withdraw_reader(leaver, "Ill", actor)
    excluded, corrected, *_ = (c for c in study.cases.all() if c.attributes["site"] == "A")
    deviations.exclude_case(excluded, "Blurred", actor, use_reserve=True)
    deviations.correct_truth(corrected, {"R": not corrected.malignant, "L": False}, "Biopsy", actor)

    first = deviations.replace_reader(leaver, make_user(), "C", "Ill", actor)
    slots = set(first.assignments.values_list("case", "arm", "session"))
    assert set(leaver.assignments.values_list("case", "arm", "session")) < slots
    assert Counter(each.case.purpose for each in first.assignments.all()) == {
        "main": 14,
        "reserve": 2,
    }
    with pytest.raises(InputError, match="already replaced"):
        deviations.replace_reader(leaver, make_user(), "C", "Again", actor)

    second = deviations.replace_reader(first, make_user(), "B", "Ill too", actor)
    from_a = {slot for slot in slots if Case.objects.get(pk=slot[0]).attributes["site"] == "A"}
    assert set(second.assignments.values_list("case", "arm", "session")) == from_a


def test_a_slip_can_be_corrected_in_either_arm_of_the_second_session():
    reader = member(make_study())
    for each in reader.assignments.all():
        read(each, "5")
        reads.correct(each, {"birads": "1"}, "fix")
    assert Answer.objects.filter(revision=2).count() == 8


def test_a_washout_says_when_its_first_and_its_last_case_unlock(clock):
    reader, start = member(make_study(washout_days=28)), timezone.now()
    for _ in range(4):
        read_while_allowed(reader, 1)
        clock(days=1)
    todo = worklist(reader, timezone.now())
    days_read = [each.case for each in reader.assignments.filter(session=1)]
    first = days_read.index(reader.assignments.filter(session=2).first().case)
    assert [(at - start).days for at in (todo.unlocks_at, todo.all_unlock_at)] == [28 + first, 31]


def test_the_log_leads_from_a_readers_case_number_to_reopening_it(client, clock):
    study = make_study()
    reader = member(study)
    first, second = reader.assignments.all()[:2]
    read(first, "4C", ["hidden"])
    reads.open_read(second)
    reads.flag(second, "Blank")
    reads.answer(second, None, "key")
    assert [(each.number, each.assignment, each.remarks) for each in reading_log(reader)] == [
        (2, second, ["skipped"]),
        (1, first, ["rushed", "tab hidden"]),
    ]
    client.force_login(boss(study))
    page = client.get(f"/studies/{study.pk}/people/{reader.pk}/reads/").text
    assert f"case={first.case_id}&amp;arm={first.arm}" in page
    assert ">4C<" not in page
