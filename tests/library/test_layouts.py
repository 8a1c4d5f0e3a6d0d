"""The public datasets' real label files, with generated images where we have none."""

import shutil

import numpy as np
import pandas as pd
import pytest

from readerstudy.library.choices import Choices
from readerstudy.library.joining import Index, Reference
from readerstudy.library.models import Breast, Dataset, Exam, Image, Lesion
from readerstudy.library.pixels import render
from readerstudy.library.sheets import read_sheets
from readerstudy.library.sources import local_files
from tests.factories import breast_pixels, dicom_file
from tests.library.samples import run_import, scan, write

pytestmark = pytest.mark.django_db
ANONYMOUS = {"PatientID": None, "ViewPosition": None}


@pytest.fixture
def download(data, tmp_path):
    def copy(name):
        return shutil.copytree(
            data / "mammograms/metadata" / name, tmp_path / name, copy_function=shutil.copyfile
        )

    return copy


def all_rows(folder):
    return read_sheets([], local_files(folder), Choices()).labels


def find(**names):
    return Index(Dataset.objects.all()).image(Reference(**names))


def test_cbis_ddsm(download):
    root = download("cbis-ddsm")
    rows = all_rows(root)
    assert (len(rows), len({row.reference.patient for row in rows})) == (3568, 1566)
    assert len({row.reference.patient for row in rows if row.attributes["split"] == "both"}) == 31

    series = pd.read_csv(root / "metadata.csv")
    own = series[series["Subject ID"].str.contains("P_00038_|P_00820_")]
    for seed, row in own.iterrows():
        subject, kind = row["Subject ID"], row["Series Description"]
        _, _, _, side, view, *lesion = subject.split("_")
        mask = np.zeros((96, 64), np.uint16)
        mask[24 : 48 if lesion == ["1"] else 60, 8:24] = mask[90, 60] = 255
        header = {
            "PatientOrientation": view,
            "StudyInstanceUID": row["Study UID"],
            "SeriesInstanceUID": row["Series UID"],
            "SeriesDescription": kind,
        }
        whole, crop = breast_pixels(seed, highest=4095), breast_pixels(seed, shape=(60, 40))
        images = [whole] if kind.startswith("full") else [crop, mask][:: 1 if seed % 2 else -1]
        for at, pixels in enumerate(images, start=1):
            content = dicom_file(pixels, subject, side[0], view, **header)
            write(root, {f"{row['File Location']}/1-{at}.dcm": content})
    report = run_import(root)
    lesions = own["Series Description"].str.startswith("ROI").sum()
    assert [report[name] for name in ("patients", "exams", "images", "lesions")] == [
        2,
        2,
        8,
        lesions,
    ]
    assert len(report["rejected"]) == lesions + 1
    left, right = (find(patient="P_00820", side=side, view="CC") for side in "LR")
    assert (left.breast.malignant, left.breast.birads, left.breast.density) == (True, "5", "C")
    assert (right.breast.malignant, right.breast.exam.attributes["split"]) == (False, "test")
    assert left.lesions.get().box == pytest.approx([0.125, 0.25, 0.375, 0.5], abs=0.01)
    assert right.lesions.get().box == pytest.approx([0.625, 0.25, 0.875, 0.5], abs=0.01)


def test_cmmd(download):
    root = download("cmmd")
    rows = all_rows(root)
    assert (len(rows), len({row.reference.patient for row in rows})) == (1872, 1775)
    series = pd.read_csv(root / "metadata.csv").set_index("Subject ID")
    for seed, (patient, side) in enumerate([("D1-0001", "R"), ("D2-0749", "L"), ("D2-0749", "R")]):
        folder = series["File Location"][patient].replace("\\", "/")
        write(root, {f"{folder}/1-{seed}.dcm": scan(seed, patient, side)})
    run_import(root)
    assert list(
        Breast.objects.order_by("pk").values_list("malignant", "exam__age", "attributes")
    ) == [
        (False, 44, {"abnormality": "calcification"}),
        (True, 42, {"abnormality": "mass", "subtype": "Luminal B"}),
        (None, 42, {}),
    ]


def test_vindr(download):
    root = download("vindr-mammo-format")
    for seed, row in pd.read_csv(root / "breast-level_annotations.csv").iterrows():
        content = scan(seed, side=row.laterality, **ANONYMOUS, PatientOrientation=None)
        write(root, {f"images/{row.study_id}/{row.image_id}.dicom": content})
    report = run_import(root)
    names = ("patients", "images", "lesions", "malignant_breasts", "unknown_breasts", "rejected")
    assert [report[name] for name in names] == [4, 16, 7, 1, 1, []]
    assert Exam.objects.filter(attributes__split="test").count() == 1
    overhanging, skin = find(file="e1db12d64f5fabbaf5bd24a8370ed178").lesions.order_by("pk")
    assert overhanging.box == pytest.approx([0, 900 / 2812, 310.25 / 2012, 1250.5 / 2812], abs=1e-6)
    assert (overhanging.malignant, skin.malignant, skin.kind) == (True, None, "skin or nipple")
    assert run_import(root, "--birads-4=malignant")["malignant_breasts"] == 2
    assert Lesion.objects.filter(malignant=True).count() == 4


@pytest.mark.parametrize("without", ["INbreast.csv", "INbreast.xls"])
def test_inbreast(download, without):
    root = download("inbreast")
    (root / without).unlink()
    assert len(all_rows(root)) == 410
    pixels = breast_pixels(0, "R", (208, 160), 4095)
    name = "AllDICOMs/22580192_5530d5782fc89dd7_MG_R_CC_ANON.dcm"
    header = ANONYMOUS | dict.fromkeys(
        ("ImageLaterality", "PatientOrientation", "ImagerPixelSpacing")
    )
    report = run_import(write(root, {name: dicom_file(pixels, **header)}))
    image = find(file="22580192", patient="5530d5782fc89dd7", side="R", view="CC")
    assert (report["rejected"], image.spacing_mm) == ([], pytest.approx(0.07 * 16))
    assert (image.lesions.get().kind, len(image.lesions.get().contour)) == ("mass", 62)


def test_mias(data, download):
    root = download("mias")
    rows = all_rows(root)
    assert (len(rows), len({row.reference.patient for row in rows})) == (330, 161)
    for name in ("mdb001.pgm", "mdb002.pgm", "mdb023.jpg", "mdb024.jpg"):
        shutil.copyfile(data / "mammograms/images/mias" / name, root / name)
    report = run_import(root)
    assert [report[name] for name in ("patients", "malignant_breasts", "lesions")] == [2, 1, 3]
    left, top, right, bottom = np.multiply(find(file="mdb001", side="L").lesions.get().box, 1024)
    assert [left, top, right, bottom] == pytest.approx([1024 - 732, 402, 1024 - 338, 796], abs=0.01)


def test_rsna(data, download):
    root = download("rsna")
    table = pd.read_csv(root / "train_excerpt.csv")
    assert len(all_rows(root)) == 790
    patients = [
        table[wanted].patient_id.iloc[0] for wanted in (table.cancer == 1, table.BIRADS == 2)
    ]
    own = table[table.patient_id.isin(patients)]
    for seed, row in own.iterrows():
        content = scan(seed, str(row.patient_id), row.laterality, ViewPosition=None)
        write(root, {f"train_images/{row.patient_id}/{row.image_id}.dcm": content})
    report = run_import(root)
    cancers = own.groupby(["patient_id", "laterality"]).cancer.max().sum()
    assert (report["images"], report["malignant_breasts"]) == (len(own), cancers)
    assert set(Breast.objects.values_list("birads", flat=True)) == {""}
    assert Breast.objects.filter(malignant=True)[0].attributes["screening outcome"] == "recalled"


def test_every_real_dicom_file_imports_or_is_set_aside_for_its_reason(data):
    report = run_import(data / "mammograms/dicom")
    reasons = {
        "MG-Im-GE-SenDS-scaled.dcm": "FOR PROCESSING",
        "MG-Im-GE_Seno_1_ForPresentation.dcm": "too small",
        "MG-Im-GE_Seno_1_ForProcessing.dcm": "FOR PROCESSING",
        "MG-Im-Hologic-PropProj.dcm": "tomosynthesis",
        "MG-RDSR-GEPristina-DBT.dcm": "report",
        "hologic_tomosynthesis_noise_pixels.dcm": "tomosynthesis",
    }
    assert [each["file"] for each in report["rejected"]] == [f"headers/{name}" for name in reasons]
    assert all(
        map(str.__contains__, (each["reason"] for each in report["rejected"]), reasons.values())
    )
    names = ("patients", "exams", "added", "already_present", "tagged")
    assert [report[name] for name in names] == [6, 6, 16, 1, 2]
    for image in Image.objects.filter(tags=[]):
        grey = render(image, 100)
        middle = grey[len(grey) // 3 : -len(grey) // 3, :: -1 if image.breast.side == "R" else 1]
        assert middle[:, 10:30].mean() > 40
        assert middle[:, -40:-20].mean() < 25
