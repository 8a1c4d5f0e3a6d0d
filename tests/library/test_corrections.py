import numpy as np
import pytest
from django.core.files.storage import default_storage

from evaluation.errors import InputError
from readerstudy.audit.models import Event
from readerstudy.imaging.hanging import Turn
from readerstudy.library import corrections
from readerstudy.library.datasets import set_birads_rule
from readerstudy.library.deleting import delete_dataset, delete_exam
from readerstudy.library.joining import Index, Reference, place_box
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient
from readerstudy.library.overview import totals
from readerstudy.library.pixels import read_level, readable_images
from tests.factories import import_files, make_dataset, make_study, make_user, plant_model
from tests.library.samples import scan, truths

pytestmark = pytest.mark.django_db
SHEET = "file,birads,x0,y0,x1,y1\nx,5,8,24,24,48\n"


@pytest.fixture
def why():
    return {"reason": "Checked against the report", "actor": make_user()}


def test_a_corrected_side_mirrors_the_image_and_its_lesions(why):
    dataset, _ = import_files({"x": scan(0)}, SHEET)
    old = Image.objects.get()
    new = corrections.correct_image(old, "R", "MLO", **why)
    assert np.array_equal(read_level(new, 0), read_level(old, 0)[:, ::-1])
    assert new.breast_box == [64 - old.breast_box[2], old.breast_box[1], 64, old.breast_box[3]]
    assert new.lesions.get().box == place_box(new, (8, 24, 24, 48)) == [0.625, 0.25, 0.875, 0.5]
    assert readable_images(Image.objects.all()) == [new]
    assert Index([dataset]).image(Reference(file="x")) == new
    assert (totals(dataset)["images"], totals(dataset)["malignant_breasts"]) == (1, 0)
    _, report = import_files(
        {"x": scan(0)}, SHEET.replace("file", "side,file").replace("\nx", "\nL,x")
    )
    assert (report.already_present, truths("side")) == (1, [(True, "L"), (None, "R")])
    with pytest.raises(InputError, match="meanwhile"):
        corrections.correct_image(old, "L", "ML", **why)


def shown(case):
    return [view.image for view in case.views.all()]


def test_a_launched_study_keeps_its_images_and_truth(why):
    case = next(case for case in make_study().cases.all() if case.malignant)
    seen = {image: (image.breast.side, image.view, read_level(image, 0)) for image in shown(case)}
    first, second, *_ = seen
    corrections.correct_image(first, "L", "ML", Turn(transposed=True), **why)
    corrections.blank_region(second, (0, 0, 1, 0.5), **why)
    breast = case.exam.breasts.get(malignant=True)
    corrections.correct_breast(
        breast, malignant=False, truth_source="pathology", birads="5", density="B", **why
    )
    case.refresh_from_db()
    assert case.malignant
    assert set(shown(case)) == set(seen)
    for image in shown(case):
        assert (image.breast.side, image.view) == seen[image][:2]
        assert np.array_equal(read_level(image, 0), seen[image][2])


def test_blanking_erases_the_text_for_good(why, django_capture_on_commit_callbacks):
    files = {"x": scan(0, BurnedInAnnotation="YES")}
    import_files(files)
    old = Image.objects.get()
    expected = read_level(old, 0)
    expected[24:48, :16] = 0
    with django_capture_on_commit_callbacks(execute=True):
        new = corrections.blank_region(old, (0, 0.25, 0.25, 0.5), **why)
    assert np.array_equal(read_level(new, 0), expected)
    assert not default_storage.exists(old.level_path(0))
    assert import_files(files)[1].added == 0
    assert readable_images(Image.objects.all()) == []
    corrections.review_image(new, [], False, **why)
    assert readable_images(Image.objects.all()) == [new]


def test_corrected_truth_is_audited_and_outlasts_sheets_and_rules(why):
    dataset, _ = import_files({"x": scan(0)}, SHEET)
    facts = {"malignant": None, "truth_source": "", "birads": "5", "density": ""}
    with pytest.raises(InputError, match="reason"):
        corrections.correct_breast(Breast.objects.get(), **facts, **why | {"reason": " "})
    corrections.correct_breast(Breast.objects.get(), **facts, **why)
    assert Event.objects.get(action="corrected a breast").details == {
        "old": {"malignant": True, "truth_source": "birads"},
        "new": {"malignant": None, "truth_source": ""},
        "reason": why["reason"],
        "side": "L",
    }
    import_files({}, "file,truth\nx,1\n")
    set_birads_rule(dataset, "3", {}, None)
    assert truths() == [None]


def test_a_new_site_joins_that_sites_patients(why):
    import_files({"x": scan(0, "123")}, name="A", site="North")
    dataset, _ = import_files({"x": scan(1, "123")}, name="B")
    corrections.change_site(dataset, "north", why["actor"])
    assert Patient.objects.count() == 1
    assert import_files({"x": scan(1, "123"), "y": scan(2, "123", "R")}, name="B")[1].added == 1
    assert (Patient.objects.count(), Exam.objects.count()) == (1, 2)


def test_what_is_used_cannot_be_deleted(why):
    study_exam = make_study().cases.first().exam
    trained = make_dataset("Trained", 1, prefix="t")
    plant_model(trained, "Other").predictions.all().delete()
    trained.models.get().training_patients.add(trained.exams.get().patient)
    for exam in (study_exam, trained.exams.get()):
        with pytest.raises(InputError, match="uses"):
            delete_exam(exam, **why)
        with pytest.raises(InputError, match="uses"):
            delete_dataset(exam.dataset, exam.dataset.name, why["actor"])
        with pytest.raises(InputError, match="uses"):
            corrections.change_site(exam.dataset, "South", why["actor"])


def test_deleting_leaves_no_rows_or_files(why, django_capture_on_commit_callbacks):
    dataset = make_dataset(patients=2)
    paths = [image.level_path(0) for image in Image.objects.all()]
    with django_capture_on_commit_callbacks(execute=True):
        delete_exam(Exam.objects.first(), **why)
        assert (Patient.objects.count(), Image.objects.count()) == (1, 4)
        delete_dataset(dataset, "Set", why["actor"])
    assert not any(model.objects.exists() for model in (Dataset, Patient, Image))
    assert not any(map(default_storage.exists, paths))
