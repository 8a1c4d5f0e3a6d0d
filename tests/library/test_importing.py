import numpy as np
import pytest
from django.conf import settings
from django.core import serializers
from django.core.files.base import ContentFile

from evaluation.errors import InputError
from readerstudy.audit.models import Event
from readerstudy.jobs import running
from readerstudy.jobs.models import Job
from readerstudy.library import uploads
from readerstudy.library.identity import People
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.matching import FileMatches
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient, Upload
from readerstudy.library.overview import totals
from readerstudy.library.pixels import render
from readerstudy.library.sources import local_files
from tests.factories import (
    breast_pixels,
    dicom_file,
    import_files,
    make_dataset,
    make_user,
    picture_file,
)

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


def test_undecided_truth_stays_unknown():
    import_files(FILES, HEADER + "a,1,L,CC,4\nb,2,L,CC,0\nc,3,L,CC,\n")
    assert [malignant for _, _, malignant, _ in breasts()] == [None] * 3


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


@pytest.mark.parametrize("ending", ["dismissed", "expired"])
def test_no_identifier_outlives_an_upload(clock, ending):
    planted = dict.fromkeys(
        ("PatientName", "AccessionNumber", "InstitutionName", "WindowCenterWidthExplanation"),
        "PLANTED",
    )
    content = dicom_file(breast_pixels(0, highest=4095), "PLANTED1", **planted)
    sheet = ContentFile(
        b"file,birads,name,accession\nPLANTED.dcm,5,PLANTED,PLANTED\n", "PLANTED.csv"
    )
    upload = uploads.begin_upload("Set", "", sheet, "4B", make_user())
    uploads.add_file(upload, "PLANTED/PLANTED.dcm", ContentFile(content))
    uploads.add_file(upload, "../PLANTED.txt", ContentFile(b"PLANTED"))
    uploads.start_import(upload)
    upload.refresh_from_db()
    running.run(upload.job_id)
    upload.refresh_from_db()
    assert (uploads.read_report(upload).added, breasts()) == (1, [("L", "5", True, "birads")])

    def traces():
        files = [
            path
            for folder in ("staging", "files", "tmp")
            for path in (settings.HOME / folder).rglob("*")
        ]
        return [
            p
            for p in files
            if "PLANTED" in p.name or (p.is_file() and b"PLANTED" in p.read_bytes())
        ]

    assert traces()
    rows = [
        row
        for model in (Dataset, Patient, Exam, Breast, Image, Upload, Job, Event)
        for row in model.objects.all()
    ]
    assert "planted" not in serializers.serialize("json", rows).casefold()
    if ending == "dismissed":
        uploads.dismiss(upload)
    else:
        clock(days=8)
        uploads.dismiss_expired()
    assert traces() == []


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
