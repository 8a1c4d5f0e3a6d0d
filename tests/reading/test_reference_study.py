"""14 readers and 240 cases, from launch to lock, with a dropout and a corrected truth."""

import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from sklearn.metrics import roc_auc_score

from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient
from readerstudy.reading import deviations, reads
from readerstudy.reading.enrolment import enrol
from readerstudy.reading.locking import lock_data, verify
from readerstudy.reading.models import Answer, Read
from readerstudy.reading.monitoring import reader_progress
from readerstudy.results.analysis import compute_results
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Assignment
from readerstudy.studies.roles import readers
from tests.factories import EXPERIENCE, boss, make_draft, make_user

pytestmark = pytest.mark.django_db
SCALE = ["1", "2", "3", "4A", "4B", "4C", "5"]
READ_ONE_BY_ONE = ("R01", "R14")


def rows_without_pixels(exams):
    dataset = Dataset.objects.create(name="Large")
    patients = Patient.objects.bulk_create(Patient(pseudonym=n, record_key=n) for n in range(exams))
    made = Exam.objects.bulk_create(
        Exam(dataset=dataset, patient=p, pseudonym=p.pk) for p in patients
    )
    breasts = Breast.objects.bulk_create(
        Breast(exam=exam, side=side, malignant=side == "L" and at % 2, truth_source="pathology")
        for at, exam in enumerate(made)
        for side in "RL"
    )
    blank = {"rows": 1, "columns": 1, "breast_box": [], "greyscale": {}, "turn": {}}
    Image.objects.bulk_create(
        Image(breast=breast, dataset=dataset, view=view, pixel_hash=f"{breast.pk}{view}", **blank)
        for breast in breasts
        for view in ("CC", "MLO")
    )
    return dataset


def read_session(reader, session, rng, log, limit=None):
    """Two readers go through every rule. The others' reads are stored in bulk, to save time."""
    schedule = list(reader.assignments.filter(session=session).select_related("case")[:limit])
    ranks = [rng.integers(0, 5) + 2 * each.case.malignant for each in schedule]
    log += [
        (reader.pseudonym, a.arm, a.case_id, rank) for a, rank in zip(schedule, ranks, strict=True)
    ]
    answers = [{"birads": SCALE[rank]} for rank in ranks]
    if reader.pseudonym in READ_ONE_BY_ONE:
        for each, values in zip(schedule, answers, strict=True):
            reads.open_read(each)
            reads.answer(each, values, "key")
        return
    times = dict.fromkeys(("opened_at", "last_seen_at", "answered_at"), timezone.now())
    made = Read.objects.bulk_create(Read(assignment=each, **times) for each in schedule)
    Answer.objects.bulk_create(
        Answer(read=read, at=timezone.now(), values=values)
        for read, values in zip(made, answers, strict=True)
    )
    reader.assignments.filter(session=session).update(status=Assignment.Status.ANSWERED)


def test_from_launch_to_lock(clock):
    study = make_draft(rows_without_pixels(240), per_class=120, readers=14, washout_days=28)
    actor, rng, log = boss(study), np.random.default_rng(0), []
    with CaptureQueriesContext(connection) as queries:
        launch(study, actor)
    assert (Assignment.objects.count(), len(queries) < 200) == (6720, True)

    *stayers, dropout = readers(study)
    for reader in (*stayers, dropout):
        enrol(reader, EXPERIENCE)
        read_session(reader, 1, rng, log, limit=30 if reader == dropout else None)
    newcomer = deviations.replace_reader(dropout, make_user(), "", "Changed jobs", actor)
    enrol(newcomer, EXPERIENCE)
    read_session(newcomer, 1, rng, log)
    clock(days=27, hours=23)
    assert [row.worklist.state for row in reader_progress(study)].count("washout") == 14
    with pytest.raises(reads.OutOfTurnError):
        reads.open_read(stayers[0].assignments.filter(session=2).first())

    clock(hours=1)
    truth = {case.pk: case.malignant for case in study.cases.all()}
    interval_cancer = next(case for case in study.cases.all() if not case.malignant)
    for reader in (*stayers, newcomer):
        read_session(reader, 2, rng, log)
    deviations.correct_truth(interval_cancer, {"R": True, "L": False}, "Interval cancer", actor)
    truth[interval_cancer.pk] = True
    lock_data(study, actor)

    results = compute_results(study)
    kept = pd.DataFrame(log, columns=["reader", "arm", "case", "rank"]).query("reader != 'R14'")
    aucs = kept.groupby(["arm", "reader"]).apply(
        lambda c: roc_auc_score(c["case"].map(truth), c["rank"])
    )
    expected = aucs["assisted"].mean() - aucs["unassisted"].mean()
    assert results.primary.test.estimate == pytest.approx(expected)
    counts = [
        results.counts[name] for name in ("readers", "malignant", "reads", "missing", "excluded")
    ]
    assert counts == [14, 121, 6720, 0, 480]
    assert [each.kind for each in results.record.deviations] == ["replacement", "truth"]
    assert verify(study) == {"launch": True, "answers": True}


def test_a_study_of_over_a_thousand_breasts_launches_and_has_results():
    study = make_draft(rows_without_pixels(520), per_class=260, readers=1, design="separate")
    launch(study, boss(study))
    lock_data(study, boss(study))
    assert compute_results(study).counts["missing"] == 520
