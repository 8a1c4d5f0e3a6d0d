"""What the report says in words is true of what was done."""

import io

import pandas as pd
import pytest

from readerstudy.ai.models import Prediction
from readerstudy.library.datasets import set_birads_rule
from readerstudy.library.models import Image, Lesion
from readerstudy.reading import deviations, reads
from readerstudy.reading.enrolment import record_display_check
from readerstudy.results.bundle import as_html, build_bundle
from readerstudy.results.report import build_report, methods, wording
from readerstudy.studies.models import Assignment
from readerstudy.studies.roles import readers
from tests.factories import boss, make_dataset, make_study, member, plant_model, read
from tests.results.test_results import locked

pytestmark = pytest.mark.django_db


def test_the_methods_quote_the_cut_that_made_the_truth():
    study = make_study(order="shared", arm_order="blocks")
    for each in Assignment.objects.all():
        read(each)
    set_birads_rule(study.model.datasets.get(), "3", {}, boss(study))
    topics = methods.topics(locked(study))
    assert "BI-RADS 4B and above counted as malignant" in topics["Reference standard"]
    assert "the same random order of cases within each arm" in topics["Design"]


def test_harm_is_called_harm_and_ends_the_sequence(clock):
    study = make_study(per_class=4, readers=4, further_endpoints=["time"])
    for at, each in enumerate(Assignment.objects.all()):
        is_assisted = each.arm == "assisted"
        is_right = not is_assisted or at % 5 == 0
        reads.open_read(each)
        clock(seconds=(2 if is_assisted else 15) + at % 3)
        reads.answer(each, {"birads": "5" if each.case.malignant == is_right else "1"}, "key")
    results = locked(study)
    assert results.endpoints["time"].test.p < 0.001
    assert [each.significant for each in results.decisions.values()] == [True, False]
    assert wording.headline(results).endswith("and favours reading without AI.")
    page = as_html(build_report(results)).decode()
    assert page.index("significantly worse") < page.index("sequence had stopped")


def test_against_the_ai_alone_its_failures_leave_every_count():
    dataset = make_dataset(patients=8)
    model = plant_model(dataset)
    failing = Prediction.objects.filter(breast__malignant=True).values_list("pk", flat=True)[:2]
    Prediction.objects.filter(pk__in=list(failing)).update(score=None, failure="Blank.")
    study = make_study(dataset, model, per_class=4, design="unassisted")
    for each in Assignment.objects.all():
        read(each, "5")
    results = locked(study)
    assert (results.counts["cases"], results.counts["malignant"]) == (6, 2)
    assert list(results.readers_alone[0].analysis.by_reader) == ["R01", "R02"]
    page = as_html(build_report(results)).decode()
    assert "prevalence of 33%" in page
    assert "2 cases, which were left out" in page
    # Two readers called all six positive.
    assert "<td>Unassisted</td><td>4</td><td>0</td><td>8</td><td>0</td>" in page


def test_a_skip_gives_no_time_and_never_replaces_a_rating(clock):
    study = make_study(design="unassisted")
    first, second = member(study).assignments.all()[:2]

    def attempt(assignment, answer, seconds):
        reads.open_read(assignment)
        reads.flag(assignment, "Blurred")
        clock(seconds=seconds)
        reads.answer(assignment, answer, f"after {seconds}")

    for assignment, before, after in (
        (first, None, {"birads": "5"}),
        (second, {"birads": "3"}, None),
    ):
        attempt(assignment, before, 2)
        deviations.reopen_read(assignment, "Another look", boss(study))
        attempt(assignment, after, 15)
    rows = locked(study).record.reads[["rating", "seconds", "interrupted", "flags"]]
    assert rows[:2].to_numpy().tolist() == [[5, 15, 1, "Blurred"], [3, 2, 0, "Blurred"]]


def test_an_interrupted_unaided_step_taints_the_assisted_time_that_includes_it():
    study = make_study(design="sequential")
    unaided, assisted = member(study).assignments.all()[:2]
    read(unaided, interruptions=["hidden"])
    read(assisted)
    record = locked(study).record
    assert list(record.reads["interruptions"][:3]) == ["hidden", "hidden", ""]
    assert record.events[["arm", "event"]].to_numpy().tolist() == [["unassisted", "hidden"]]


def test_every_exported_column_is_explained_and_rjafroc_gets_the_located_cancers():
    dataset = make_dataset(patients=4)
    image = Image.objects.filter(breast__malignant=True).first()
    Lesion.objects.create(image=image, box=[0.2, 0.2, 0.5, 0.5], malignant=True)
    study = make_study(dataset, asks=["marks", "recall"])
    for each in Assignment.objects.all():
        read(each, recall="no")
    bundle = build_bundle(locked(study))
    tables = {
        n: pd.read_csv(io.BytesIO(t))
        for n, t in bundle.items()
        if n.endswith("csv") and "/" not in n
    }
    explained = set(tables.pop("codebook.csv")["column"])
    assert {column for table in tables.values() for column in table} - explained == set()
    truths = [
        pd.read_excel(io.BytesIO(bundle[f"peers/{name}.xlsx"]), "TRUTH", engine="openpyxl")[
            "LesionID"
        ].tolist()
        for name in ("rjafroc", "rjafroc-marks")
    ]
    assert truths == [[0, 0, 1, 1], [0, 0, 1]]


def test_rushed_reads_are_a_limitation_and_no_time_is_negative(clock):
    study = make_study(readers=2)
    for at, each in enumerate(schedule := list(Assignment.objects.all())):
        reads.open_read(each)
        clock(seconds=1 + at % 2 if each.reader == schedule[0].reader else 15)
        reads.answer(each, {"birads": "2"}, "key")
    results = locked(study)
    assert f"Of {len(schedule)} reads, {len(schedule) // 2} took under 5 s." in results.cautions
    assert [each.ci_low for each in results.endpoints["time"].analysis.means.values()] == [0, 0]


def test_a_failed_display_check_is_a_limitation():
    study = make_study(checks_display=True)
    for reader, seen in zip(readers(study), (3, 1), strict=True):
        record_display_check(
            reader, session=1, screen="9x9", steps_distinct=True, targets_seen=seen
        )
        for each in reader.assignments.filter(session=1):
            read(each)
    assert "Of 8 reads, 4 followed a failed check of the display." in locked(study).cautions
