from datetime import date

import numpy as np
import pytest
from pydicom.uid import SecondaryCaptureImageStorage

from evaluation.errors import InputError
from readerstudy.library.datasets import set_birads_rule
from readerstudy.library.identity import People
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.matching import FileMatches
from readerstudy.library.models import Breast, Exam, Image, Patient
from readerstudy.library.overview import describe_overlaps, totals
from readerstudy.library.pixels import readable_images, render, standard_views
from readerstudy.library.sources import local_files
from tests.factories import (
    SilentWork,
    breast_pixels,
    dicom_file,
    import_files,
    make_dataset,
    make_user,
    picture_file,
)
from tests.library.samples import scan

pytestmark = pytest.mark.django_db
FILES = {f"scans/{name}.png": picture_file(breast_pixels(seed)) for seed, name in enumerate("abc")}
HEADER = "file,patient,side,view,birads\n"


def breasts():
    return list(Breast.objects.values_list("side", "birads", "malignant", "truth_source"))


def reasons(report):
    return {each["file"]: each["reason"] for each in report.rejected}


@pytest.mark.parametrize(
    "sheet",
    [
        HEADER + "a.png,007,L,CC,4B\nb.png,007,L,MLO,4B\nc.png,007,R,CC,4A\n",
        "Labels\n\nFile Name;Patient ID;Laterality;View;BI-RADS\n"
        "C:\\export\\SCANS\\A.PNG;007;left;cc;BI-RADS 4b\n;;;;\n"
        "b;007;Left;mlo;4b\n./c.jpg;007;RIGHT;CC;IVa\n",
    ],
)
def test_variants_of_a_sheet_give_the_same_library(sheet):
    dataset, report = import_files(FILES, sheet)
    assert (report.added, report.rejected, totals(dataset)["patients"]) == (3, [], 1)
    assert breasts() == [("R", "4A", False, "birads"), ("L", "4B", True, "birads")]


def test_stored_pixels_are_the_files_own_hung_the_standard_way():
    import_files(FILES, HEADER + "a,1,L,CC,1\nb,1,R,CC,1\n")
    left, right = (render(image, at_least_rows=96) for image in Image.objects.all())
    assert np.array_equal(left, breast_pixels(0))
    assert np.array_equal(right, breast_pixels(1)[:, ::-1])


def test_undecided_truth_stays_unknown_until_somebody_chooses():
    dataset, _ = import_files(FILES, HEADER + "a,1,L,CC,4\nb,2,L,CC,0\nc,3,L,CC,\n")
    assert [malignant for _, _, malignant, _ in breasts()] == [None] * 3
    set_birads_rule(dataset, "4B", {"4": True, "0": False}, None)
    assert [malignant for _, _, malignant, _ in breasts()] == [True, False, None]
    set_birads_rule(dataset, "5", {}, None)
    assert [malignant for _, _, malignant, _ in breasts()] == [False, None, None]


def test_a_truth_column_is_not_topped_up_from_birads():
    import_files(FILES, "file,patient,side,view,birads,pathology\na,1,L,CC,5,benign\nb,2,L,CC,5,\n")
    assert breasts() == [("L", "5", False, "pathology"), ("L", "5", None, "")]


def test_conflicting_rows_are_reported_and_not_resolved():
    _, report = import_files(FILES, HEADER + "a,1,L,CC,2\nb,1,L,MLO,5\nmissing,9,L,CC,1\n")
    assert breasts() == [("L", "", None, "")]
    assert "Rows 2, 3 disagree on one breast’s truth, so none was taken." in report.notes
    assert "Row 4 matches no image." in report.notes


def test_importing_again_adds_nothing_and_never_overwrites_truth():
    import_files(FILES, HEADER + "a,1,L,CC,2\n")
    _, report = import_files(FILES, HEADER + "a,1,L,CC,5\n")
    assert (report.added, report.already_present, breasts()) == (
        0,
        1,
        [("L", "2", False, "birads")],
    )
    assert "Row 2 differs from the library’s truth, which was kept." in report.notes


def test_each_bad_file_is_set_aside_with_its_reason():
    files = FILES | {
        "other/a.png": picture_file(breast_pixels(9)),
        "scans/d.png": FILES["scans/b.png"],
        "left.dcm": dicom_file(breast_pixels(8, highest=4095)),
        "notes.txt": b"hello",
    }
    _, report = import_files(files, HEADER + "a,1,L,CC,1\nb,2,L,CC,1\nd,3,L,CC,1\nleft,4,R,CC,1\n")
    expected = {
        "left.dcm": "disagree on the side",
        "notes.txt": "not a DICOM",
        "other/a.png": "fits several files",
        "scans/a.png": "fits several files",
        "scans/c.png": "gives its patient",
        "scans/d.png": "same pixels under another patient",
    }
    assert report.added == 1
    assert list(reasons(report)) == list(expected)
    assert all(expected[name] in reason for name, reason in reasons(report).items())


def test_a_sheet_by_patient_and_side_joins_on_the_header():
    files = {
        "1": dicom_file(breast_pixels(1, highest=4095), "A7", "L"),
        "2": dicom_file(breast_pixels(2, highest=4095), "B8", "L"),
        "3": dicom_file(breast_pixels(3, highest=4095), "B8", "L", StudyInstanceUID="1.2"),
    }
    _, report = import_files(files, "patient,side,cancer\na7,L,yes\nB8,L,yes\n")
    assert [malignant for _, _, malignant, _ in breasts()] == [True, None, None]
    assert "Row 3 fits more than one exam." in report.notes


def test_equal_record_numbers_merge_only_within_a_site():
    for seed, (name, site) in enumerate([("A", "North"), ("B", "north"), ("C", "")]):
        import_files(
            {"x": dicom_file(breast_pixels(seed, highest=4095), "123")}, name=name, site=site
        )
    a, b, c = Exam.objects.order_by("pk").values_list("patient", flat=True)
    assert a == b != c


def test_patients_who_share_an_image_are_one_person():
    make_dataset("A", 2), make_dataset("B", 3, prefix="renamed")
    assert len(People().persons(Patient.objects.values_list("pk", flat=True))) == 3


def test_nobody_imports_into_a_dataset_that_they_cannot_see():
    make_dataset("Theirs", 1, actor=make_user())
    with pytest.raises(InputError, match="no access"):
        make_dataset("Theirs", 1, actor=make_user())


@pytest.mark.parametrize(
    ("sites", "persons"), [(("", ""), 1), (("North", ""), 1), (("North", "South"), 2)]
)
def test_equal_record_numbers_may_be_one_person_unless_sites_say_otherwise(sites, persons):
    for seed, site in enumerate(sites):
        import_files(
            {"x": dicom_file(breast_pixels(seed, highest=4095), "123")},
            name=f"Set {seed}",
            site=site,
        )
    assert Patient.objects.count() == 2
    assert len(People().persons(Patient.objects.values_list("pk", flat=True))) == persons


def test_a_row_about_another_exam_labels_nothing():
    files = {"x": dicom_file(breast_pixels(0, highest=4095), StudyInstanceUID="1.2.2019")}
    import_files(files, "patient,exam,side,truth\nP1,1.2.2023,L,1\n")
    assert Breast.objects.get().malignant is None
    import_files(files, "patient,exam,side,truth\nP1,1.2.2019,L,1\n")
    assert Breast.objects.get().malignant


def test_exams_are_never_pooled_for_want_of_a_name():
    with pytest.raises(InputError, match=r"Row 3.*which exam"):
        import_files(FILES, "file,patient,exam,side,view\na,1,2019,L,CC\nb,1,,L,MLO\n")
    _, report = import_files(FILES, HEADER + "a,1,L,CC,1\nb,1,L,CC,\n")
    assert "“exam” column" in reasons(report)["scans/b.png"]


def test_a_plain_4_in_one_view_keeps_the_truth_open():
    import_files(FILES, HEADER + "a,1,L,CC,2\nb,1,L,MLO,4\n")
    assert Breast.objects.get().malignant is None


def test_a_dataset_keeps_one_definition_of_truth():
    import_files(FILES, HEADER + "a,1,L,CC,3\n")
    with pytest.raises(InputError, match="counts BI-RADS 4B and above"):
        import_files(FILES, HEADER + "b,2,L,CC,3\n", cut="3")


def test_a_row_for_another_folder_does_not_name_this_file(tmp_path):
    (tmp_path / "A").mkdir()
    (tmp_path / "A/LCC.dcm").touch()
    (file,) = local_files(tmp_path / "A")
    sheet = read_label_sheet(b"file,truth\nB/LCC.dcm,1\nexport/A/LCC.dcm,0\n", "4B")
    assert [
        each.row for each in FileMatches([file.path], sheet.labels).labels.by_path[file.path]
    ] == [3]


def test_an_import_that_was_killed_is_finished_by_the_next(monkeypatch):
    sheet = HEADER + "a,1,L,CC,5\nb,1,L,MLO,5\nc,1,R,CC,1\n"

    def die_at_the_third(self, done, doing):
        if Image.objects.count() == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(SilentWork, "progress", die_at_the_third)
        with pytest.raises(KeyboardInterrupt):
            import_files(FILES, sheet)
    _, report = import_files(FILES, sheet)
    assert (report.added, report.already_present) == (1, 2)
    assert breasts() == [("R", "1", False, "birads"), ("L", "5", True, "birads")]


def test_a_row_for_a_missing_file_does_not_label_an_earlier_imports_namesake():
    import_files({"one/IM1": scan(0, "P1")})
    import_files({"two/IM2": scan(1, "P2")}, "file,truth\nIM1,1\nIM2,0\n")
    assert [malignant for _, _, malignant, _ in breasts()] == [None, False]


def test_what_two_datasets_share_is_reported_without_naming_a_hidden_one():
    make_dataset("Theirs", 2, actor=make_user())
    _, report = import_files({"x": scan(0, "p1")}, actor=make_user())
    assert report.notes[-1].startswith(
        "Also in a dataset that you cannot see: 0 of the images and 1"
    )
    assert describe_overlaps(make_dataset("Copy", 1, prefix="q"), None)[0].startswith(
        "Also in “Theirs”: 4 of the images and 0"
    )


def test_dates_are_shifted_but_keep_their_intervals():
    days = {"a": "20190301", "b": "20210315"}
    import_files({k: scan(ord(k), StudyDate=day, StudyInstanceUID=day) for k, day in days.items()})
    first, second = Exam.objects.order_by("pk").values_list("date", flat=True)
    assert (second - first).days == 745
    assert first < date(2019, 3, 1)


def test_readers_get_the_last_retake_and_nothing_that_gives_the_answer_away():
    files = {
        "1 retake": scan(1, AcquisitionTime="101500"),
        "2 first": scan(2, AcquisitionTime="101000"),
        "3 spot": scan(3, AcquisitionTime="110000", SeriesDescription="L CC Spot"),
        "4 held": scan(4, AcquisitionTime="120000", BurnedInAnnotation="YES"),
        "5 capture": scan(5, AcquisitionTime="130000", SOPClassUID=SecondaryCaptureImageStorage),
    }
    _, report = import_files(files)
    retake, _, spot, _, _ = images = list(Image.objects.all())
    assert (report.added, report.tagged, report.held) == (5, 1, 1)
    assert standard_views(images) == {"CC": retake}
    assert readable_images(images, ["spot"]) == [retake, spot]
