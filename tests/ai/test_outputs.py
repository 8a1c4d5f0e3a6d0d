import json
import shutil
import subprocess

import numpy as np
import pytest
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from pydicom.sr.codedict import codes

from evaluation.errors import InputError
from readerstudy.ai.catalogue import OUTDATED, request_predictions, stored_predictions
from readerstudy.ai.grids import peak
from readerstudy.ai.inputs import inputs_of
from readerstudy.ai.models import IMPORTED, AiModel
from readerstudy.ai.outputs.combining import Rules, combine, join
from readerstudy.ai.outputs.importing import import_output, read_findings
from readerstudy.imaging.hanging import Turn
from readerstudy.library.corrections import blank_region, correct_image
from readerstudy.library.models import Breast
from readerstudy.library.sources import SourceFile
from readerstudy.web.api.images import describe_assistance
from tests.ai.cad_reports import cad_report, finding
from tests.factories import (
    breast_pixels,
    dicom_file,
    import_files,
    make_dataset,
    make_user,
    picture_file,
)

pytestmark = pytest.mark.django_db
UIDS = {"LCC": "1.2.9.1", "LMLO": "1.2.9.2", "RCC": "1.2.9.3", "RMLO": "1.2.9.4"}
MASS, CLUSTER = codes.cid6014.MammographyBreastDensity, codes.cid6014.CalcificationCluster


@pytest.fixture
def dataset():
    """One exam, 100 pixels wide and 200 high. Its left CC is stored flipped."""
    files = {
        f"{name}.dcm": dicom_file(
            breast_pixels(at, "R" if name == "LCC" else name[0], (200, 100), highest=3000),
            side=name[0],
            view=name[1:],
            SOPInstanceUID=UIDS[name],
            AccessionNumber="A7",
            PatientOrientation=None,
        )
        for at, name in enumerate(UIDS)
    }
    return import_files(files)[0]


def joined(dataset, files):
    files = {"scores.csv": files.encode()} if isinstance(files, str) else files
    sources = [SourceFile(name, lambda data=data: data) for name, data in files.items()]
    return join(read_findings(sources), dataset)


def predicted(dataset, files, **rules):
    rules = Rules(**{"lowest": 0, "highest": 100, "threshold": 40, "absent": "clear"} | rules)
    return {each.breast.side: each for each in combine(joined(dataset, files), rules)}


@pytest.mark.parametrize(
    ("sheet", "rules", "left", "right"),
    [
        ("file,score\nLCC,80\nLCC,80", {}, 40, 0),
        ("file,score\nLCC,80", {"absent": "unprocessed"}, 80, None),
        ("file,score\nLCC,80\nRCC,", {"absent": "unprocessed"}, 80, None),
        ("file,score,status\nLCC,80,\nRCC,,ok", {"absent": "unprocessed"}, 80, 0),
        ("file,score,status\nLCC,80,\nRCC,5,ok\nRMLO,,failed", {}, 40, None),
        ("SOP UID,score\n1.2.9.1,80\n1.2.9.2,10", {"per_breast": "highest"}, 80, 0),
        ("file,score\nLCC,80", {"per_exam": "mean"}, 20, 20),
        ("file,score\nLCC,80", {"per_exam": "mean", "absent": "unprocessed"}, None, None),
        ("Patient ID;Side;View;Score\np1;left;;7,5\np1;left;CC;90", {}, 7.5, 0),
        ("patient,side,score\nP1,,80\nP1,L,80", {}, 80, 0),
        ("accession,score\nA7,55", {}, 55, 55),
        ("file,x0,y0,x1,y1\nRCC,5,5,9,9", {"per_breast": "highest"}, 0, 100),
    ],
)
def test_scores_combine_as_asked(dataset, sheet, rules, left, right):
    found = predicted(dataset, sheet, **rules)
    assert (found["L"].score, found["R"].score) == (left, right)
    assert found["L"].is_of_exam == ("accession" in sheet or "per_exam" in rules)
    for each in found.values():
        assert bool(each.failure) == (each.score is None)
        assert each.positive == (None if each.failure else each.score >= 40)


def test_marks_and_heatmaps_follow_a_flipped_image_from_a_sheet_and_from_json(dataset):
    heat = np.zeros((400, 200), np.uint8)
    heat[90:110, 150:170] = 255
    sheet = b"file,score,x0,y0,x1,y1,kind,heatmap\nLCC,90,70,40,90,60,Mass,h.png\nLCC,1,1,1,5,5,,"
    items = [
        {"file": "LCC", "score": 90, "box": [70, 40, 90, 60], "kind": "mass"},
        {"file": "LCC", "heatmap": (heat[::10, ::10] / 255).tolist()},
    ]
    for files in (
        {"a.csv": sheet, "maps/H.png": picture_file(heat)},
        {"a.json": json.dumps({"findings": items}).encode()},
    ):
        left = predicted(dataset, files, lowest_mark=10)["L"]
        box = pytest.approx([0.1, 0.2, 0.3, 0.3])
        model = AiModel(family=IMPORTED, config={"lowest_mark": 10})
        assert describe_assistance(model, [left], ["marks", "score"])["breasts"][0]["marks"] == [
            {"view": "CC", "box": box, "contour": [], "kind": "mass", "score": 90}
        ]
        assert peak(left.heatmaps["CC"]) == pytest.approx((0.2, 0.25), abs=0.05)


def report(failed=()):
    hidden = codes.DCM.NotForPresentationRenderingDeviceExpectedNotToPresent
    findings = [
        finding(0, MASS, 70, "POLYLINE", [70, 40, 90, 40, 90, 60, 70, 40]),
        finding(1, CLUSTER, 30, "ELLIPSE", [30, 100, 70, 100, 50, 90, 50, 110]),
        finding(1, MASS, 20, "POINT", [50, 50]),
        finding(2, MASS, 99, "CIRCLE", [50, 50, 60, 50], intent=hidden),
        finding(2, codes.cid6014.Nipple, 99, "POINT", [50, 50]),
    ]
    return cad_report(UIDS.values(), findings, failed)


def test_a_cad_report_gives_its_shown_marks_and_says_what_was_processed(dataset):
    found = predicted(dataset, {"SR1": report()}, absent="unprocessed")
    assert (found["L"].score, found["R"].score, found["R"].marks) == (50, 0, [])
    assert [(m["view"], m["kind"], m["score"], m["box"]) for m in found["L"].marks] == [
        ("CC", "mass", 70, pytest.approx([0.1, 0.2, 0.3, 0.3])),
        ("MLO", "calcification", 30, pytest.approx([0.3, 0.45, 0.7, 0.55])),
        ("MLO", "mass", 20, pytest.approx([0.3, 0.15, 0.7, 0.35])),
    ]
    found = predicted(dataset, {"SR1": report(failed=[3])})
    assert (found["L"].score, found["R"].score) == (50, None)


def test_dcmtk_accepts_the_reports_that_we_test_with(tmp_path):
    if not shutil.which("dsrdump"):
        pytest.skip("DCMTK is not installed.")
    (tmp_path / "report").write_bytes(report(failed=[3]))
    dump = subprocess.run(["dsrdump", tmp_path / "report"], capture_output=True, text=True)
    assert dump.returncode == 0
    assert [line for line in dump.stderr.splitlines() if "template" not in line.lower()] == []
    assert dump.stdout.count("Single Image Finding") == 5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("file,score\nLCC,101", "Row 2 of scores.csv has the score 101, outside"),
        ("file,score\nLCC,high", "scores.csv: Row 2, column “score”"),
        ("file,score,x,y,radius\nLCC,1,9,9,2\nRCC,n/a,9,9,2", "Row 3 of scores.csv has no score"),
        ("file,risk\nLCC,1", "needs a “score” column"),
        ("side,score\nL,1", "needs a “file”"),
        ("file,score,heatmap\nLCC,1,absent.png", "was not given"),
        ({"a.json": b"{"}, "not valid JSON"),
        ({"a.json": b'[{"file": "LCC", "score": 1, "heatmap": [[2]]}]'}, "from 0 to 1"),
        ({"a.dcm": dicom_file(breast_pixels(0))}, "not a Mammography CAD"),
        ({"a.dcm": report()[:-2000]}, "damaged"),
    ],
)
def test_bad_output_is_refused_with_its_place(dataset, files, message):
    with pytest.raises(InputError, match=message):
        predicted(dataset, files)


def test_a_breast_that_it_never_saw_is_a_recorded_failure(dataset):
    rules, found = Rules(0, 1, 0.5, "clear"), joined(dataset, "file,score\nLCC,1")
    model = import_output("Vendor", dataset, found, rules, skip_unmatched=False, actor=None)
    inputs = inputs_of(Breast.objects.filter(exam__dataset=make_dataset("Other", 1)))
    assert (model.is_ready, model.is_verified, model.scale) == (True, False, [0, 1])
    assert request_predictions(model, inputs) is None
    assert all("did not process" in each.failure for each in stored_predictions(model, inputs))


def test_the_page_previews_lists_unmatched_rows_and_erases_the_files(client, dataset):
    client.force_login(make_user(is_superuser=True))
    sheet = SimpleUploadedFile("ai.csv", b"file,score\nLCC,8\nJane,9")
    page = client.post(reverse("import-output"), {"dataset": dataset.pk, "output": sheet}).url
    assert "Row 3 of ai.csv matches no image" in client.get(page).text
    rules = {"name": "V", "lowest": 0, "highest": 10, "threshold": 3, "absent": "clear"}
    rules |= {"per_breast": "mean", "per_exam": "highest"}
    assert "2: 1 suspicious" in client.post(page, rules).text
    assert "choose to skip them" in client.post(page, rules | {"import": ""}).text
    assert not AiModel.objects.exists()
    done = client.post(page, rules | {"import": "", "skip_unmatched": "on"}, follow=True)
    assert "0 to 10, suspicious from 3" in done.text
    assert storages["staging"].listdir("ai-output") == ([], [])
    assert "4.000" in client.get(reverse("predictions", args=[AiModel.objects.get().pk])).text


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("accession,Lat,score\nA7,L,90\nA7,R,2", "Row 2 of scores.csv and row 3"),
        ("file,x0,y0,x1,y1,lesion score\nLCC,5,5,9,9,2", "If “lesion score”"),
        ("file,x,y,radius,score\nLCC,0.5,0.5,0.1,2", "fractions"),
        ('file,score,heatmap\nLCC,5,"[[0, 1, 0, 0]]"', "another shape"),
    ],
)
def test_what_would_be_misread_is_refused(dataset, sheet, message):
    with pytest.raises(InputError, match=message):
        predicted(dataset, sheet)


def test_a_view_whose_other_take_was_scored_is_not_called_clear(dataset):
    pixels = breast_pixels(9, "L", (200, 100), highest=3000)
    import_files({"retake": dicom_file(pixels, AccessionNumber="A7", AcquisitionTime="120000")})
    found = predicted(dataset, "file,score\nLCC,95\nLMLO,60")
    assert (found["L"].score, found["R"].score) == (60, 0)


def test_output_survives_a_blanked_name_but_not_a_turn(dataset):
    rules, why = Rules(0, 100, 40, "clear"), {"reason": "A check", "actor": None}
    rows = joined(dataset, "file,score\nLCC,90")
    model = import_output("Vendor", dataset, rows, rules, skip_unmatched=False, actor=None)
    cc, mlo = (dataset.images.get(breast__side="L", view=view) for view in ("CC", "MLO"))
    blanked = blank_region(cc, (0, 0, 0.1, 0.1), **why)
    turned = correct_image(blanked, "L", "CC", Turn(flipped_vertically=True), **why)
    request_predictions(model, inputs := [[blanked, mlo], [turned, mlo]])
    found = stored_predictions(model, inputs)
    assert [(each.score, each.failure) for each in found] == [(45, ""), (None, OUTDATED)]
