import io
from datetime import date
from itertools import product

import numpy as np
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from evaluation.errors import InputError
from evaluation.tables import read_table
from readerstudy.library.dates import read_dates
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.models import Breast, Exam, Image, Lesion
from readerstudy.library.pixels import render
from tests.factories import breast_pixels, import_files, picture_file
from tests.library.samples import run_import, scan, truths, write, zipped

pytestmark = pytest.mark.django_db
ROWS = [
    ["file", "patient", "exam date", "side", "view", "BI-RADS", "density", "age", "split"],
    ["a.png", "007", "2021-03-14", "L", "CC", "4B", "C", "61", "test"],
    ["b.png", "007", "2021-03-14", "R", "CC", "2", "C", "61", "test"],
    ["c.png", "08", "2020-01-02", "L", "MLO", "4", "A", "95", "training"],
]
PICTURES = {f"{name}.png": picture_file(breast_pixels(seed)) for seed, name in enumerate("abc")}


def delimited(separator, rows=ROWS):
    return "\r\n".join(separator.join(row) for row in rows)


def workbook():
    book, buffer = Workbook(), io.BytesIO()
    book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("Cases")
    for row in (["Labels"], [], ROWS[0]):
        sheet.append(row)
    for file, patient, day, *rest in ROWS[1:]:
        numbers = [float(each) if each.isdigit() else each for each in rest]
        sheet.append([file, patient, date.fromisoformat(day), *numbers])
    book.save(buffer)
    return buffer.getvalue()


def open_document():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = (f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in ROWS)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="Cases">{"".join(rows)}</table:table>',
        }
    )


@pytest.mark.parametrize(
    "sheet",
    [
        delimited(","),
        "\ufeff" + delimited("\t"),
        delimited(";", [ROWS[0], ["", "", "", "", "", "", "", "(years)", ""], *ROWS[1:]]),
        delimited(";").replace("2021-03-14", "14.03.2021").replace("2020-01-02", "2.1.20"),
        delimited(",").replace("2021-03-14", "3/14/2021").replace("2020-01-02", "1/2/2020"),
        delimited(",").replace(",L,", ",Left,").replace("4B", "BI-RADS IVb").replace(",C,", ",3,"),
        delimited(",") + "\nTotal,,,,,,,217,",
        workbook(),
        open_document(),
    ],
    ids=range(9),
)
def test_everyday_variants_give_the_same_library(tmp_path, sheet):
    write(tmp_path, PICTURES | {"labels": sheet})
    assert run_import(tmp_path, "--labels", tmp_path / "labels")["rejected"] == []
    assert truths("side", "birads", "density", "exam__age", "exam__attributes") == [
        (True, "L", "4B", "C", 61, {"split": "test"}),
        (False, "R", "2", "C", 61, {"split": "test"}),
        (None, "L", "4", "A", 90, {"split": "training"}),
    ]
    later = "patient,exam date,side,scanner\n7,2021-03-14,L,X\n08,2020-01-02,L,Y\n"
    _, report = import_files({}, later)
    assert "Row 2 matches no image." in report.notes
    assert Breast.objects.last().attributes["scanner"] == "Y"


@pytest.mark.parametrize(
    "sheet",
    [
        "patient,BI-RADS L,BI-RADS R,density\nP1,5,1,C\nP2,2,,A\n",
        "patient,laterality,BI-RADS Lt,BI-RADS Rt,ACR Lt,ACR Rt\nP1,L,5,1,C,C\nP2,L,2,,A,A\n",
        "file,side,BI-RADS L,BI-RADS R,ACR\n0,L,5,1,C\n1,R,5,1,C\n2,L,2,,A\n3,R,2,,A\n",
        "MRN;Left BI-RADS;Right breast BI-RADS;BI-RADS;ACR\nP1;5;1;5;3\nP2;2;n/a;2;1\n",
        "patient,side,birads_l,birads_r,ACR L,ACR R\nP1,L,5,1,C,C\nP1,R,5,1,C,C\nP2,L,2,,A,A\n"
        "P2,R,2,,A,A\n",
    ],
)
def test_a_column_for_each_breast_gives_each_its_own(sheet):
    breasts = enumerate(product(("P1", "P2"), "LR"))
    _, report = import_files({f"{at}": scan(at, *breast) for at, breast in breasts}, sheet)
    assert [note for note in report.notes if "row" in note.casefold()] == []
    assert truths("side", "birads", "density") == [
        (True, "L", "5", "C"),
        (False, "R", "1", "C"),
        (False, "L", "2", "A"),
        (None, "R", "", "A"),
    ]


def test_an_exams_truth_is_not_given_to_both_breasts_by_their_columns():
    breasts = enumerate(product(("P1", "P2"), "LR"))
    sheet = "patient,truth,BI-RADS L,BI-RADS R\nP1,malignant,5,1\nP2,benign,5,1\n"
    import_files({f"{at}": scan(at, *breast) for at, breast in breasts}, sheet)
    assert truths("birads") == [(None, "5"), (None, "1"), (False, "5"), (False, "1")]

    import_files({}, "patient,Cancer left,Right breast pathology\nP1,malignant,benign\n")
    assert truths("truth_source")[:2] == [(True, "sheet"), (False, "pathology")]
    for sheet in (b"file,BI-RADS L\na.png,5\n", b"file,side,BI-RADS L\na.png,,5\n"):
        with pytest.raises(InputError, match="to take “BI-RADS L” for a file"):
            read_label_sheet(sheet)


def test_a_breasts_blank_cell_loses_nothing_and_a_row_is_reported_once():
    breasts = enumerate([("P1", "L"), ("P1", "R"), ("P2", "L")])
    sheet = "patient,truth,Cancer L,Cancer R,split\nP1,0,0,,test\nP2,1,1,0,test\nP3,1,1,0,test\n"
    _, report = import_files({f"{at}": scan(at, *breast) for at, breast in breasts}, sheet)
    assert truths("attributes") == [(each, {"split": "test"}) for each in (False, False, True)]
    assert {
        "Row 3 has a value that fits no one breast in the library.",
        "Row 4 matches no image.",
    } <= set(report.notes)


def test_unknown_headings_are_mapped_by_choice(tmp_path):
    write(tmp_path, {"x": scan(0, "42"), "s.csv": "Liste\nNr;Seite;Befund\n42;L;maligne\n"})
    with pytest.raises(CommandError, match="needs a “file”, “patient”"):
        run_import(tmp_path, "--labels", tmp_path / "s.csv")
    roles = ("Nr=patient", "seite=side", "Befund=attribute")
    run_import(tmp_path, "--labels", tmp_path / "s.csv", *(f"--column={each}" for each in roles))
    assert truths("attributes") == [(None, {"Befund": "maligne"})]


def test_columns_that_may_identify_are_not_kept():
    columns = {
        "patient": range(8),
        "side": "L" * 8,
        "Nachname": ["Abel", "Berg", "Cohn", "Dorn", "Esch", "Funk", "Graf", "Horn"],
        "DOB": ["1960"] * 8,
        "Ref": [700123] * 8,
        "seen": ["2020-01-02"] * 8,
        "Radiologist": ["Dr A", "Dr B"] * 4,
        "Hospital No": range(8),
        "Size mm": [f"1{at}.5" for at in range(8)],
        "Finding": ["mass", "none"] * 4,
        "site_id": "NNNNSSSS",
    }
    rows = [list(columns), *(map(str, row) for row in zip(*columns.values(), strict=True))]
    (first, *_) = read_label_sheet(delimited(",", rows).encode()).labels
    assert first.attributes == {"Size mm": "10.5", "Finding": "mass", "site_id": "N"}


def test_an_attribute_is_the_exams_only_when_its_breasts_share_it():
    sheet = "file,split,subtype\nl,test,Luminal A\nr,test,\n"
    import_files({"l": scan(0), "r": scan(1, side="R")}, sheet)
    assert Exam.objects.get().attributes == {"split": "test"}
    assert Breast.objects.get(side="L").attributes["subtype"] == "Luminal A"


def test_a_row_without_a_side_can_clear_an_exam_but_not_convict_a_breast():
    files = {
        f"{patient}{side}": scan(
            [patient, ord(side)], str(patient), side, AccessionNumber=f"A{patient}"
        )
        for patient in (1, 2)
        for side in "LR"
    }
    _, report = import_files(files, "accession,cancer\nA1,no\nA2,yes\n")
    assert truths() == [False, False, None, None]
    assert "Row 3 does not say which breast its finding is in." in report.notes


def test_every_shape_of_lesion_follows_the_flip(tmp_path):
    mask = np.zeros((192, 128), np.uint8)
    mask[48:96, 16:48] = 1
    sheet = (
        "file,patient,side,view,truth,lesion type,x0,y0,x1,y1,x,y,radius,contour,mask\n"
        "a,1,R,CC,malignant,Masses,8,24,24,48,,,,,\n"
        "a,1,R,CC,benign,microcalcifications,,,,,16,48,8,,\n"
        'a,1,R,CC,benign,Mrs Doe,,,,,,,,"[[0, 0], [32, 0], [32, 24]]",\n'
        "b,2,R,CC,malignant,mass,,,,,,,,,masks/b.png\n"
        "b,2,R,CC,malignant,mass,900,900,950,950,,,,,\n"
    )
    files = {name: PICTURES[name] for name in ("a.png", "b.png")}
    write(tmp_path, files | {"masks/b.png": picture_file(mask), "s.csv": sheet})
    report = run_import(tmp_path, "--labels", tmp_path / "s.csv")
    assert (report["rejected"], truths()) == ([], [True, True])
    assert "Row 6 of s.csv marks a place outside its image." in report["notes"]
    box, circle, contour, masked = Lesion.objects.order_by("pk")
    assert (box.box, box.contour, box.kind, box.malignant) == (
        [0.625, 0.25, 0.875, 0.5],
        [],
        "mass",
        True,
    )
    assert circle.box == pytest.approx([0.625, 40 / 96, 0.875, 56 / 96], abs=1e-6)
    assert (circle.kind, circle.malignant) == ("calcification", False)
    assert (contour.contour, contour.kind) == ([[1, 0], [0.5, 0], [0.5, 0.25]], "")
    assert masked.box == pytest.approx(box.box, abs=0.005)
    assert run_import(tmp_path, "--labels", tmp_path / "s.csv")["lesions"] == 0


def test_a_sheet_can_give_the_spacing():
    import_files(PICTURES, "file;patient;side;view;pixel spacing\na;1;L;CC;0,07\n")
    assert Image.objects.get().spacing_mm == pytest.approx(0.07)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("file,x,y\na,1,2\n", "no column gives its radius"),
        ("file,x0,y0,x1,y1\na,5,5,,9\n", "Row 2.*incomplete"),
        ("file,x0,y0,x1,y1\na,50,5,20,9\n", "Row 2.*before"),
        ("file,x0,y0,x1,y1\na,0.1,0.1,0.2,0.3\n", "fractions"),
        ("file,contour\na,1 2 3\n", "not a contour"),
        ("file,exam date\na,01/02/2021\n", "day or the month"),
        ("file,exam date\na,13/02/2021\nb,02/13/2021\nc,01/02/2021\n", "Row 4.*day or the month"),
        ("file,exam date\na,44197\n", "not a date"),
        ("file\n" + "a\n" * 500_001, "limit of 500,000"),
    ],
    ids=range(9),
)
def test_unusable_sheets_are_refused_with_the_cause(sheet, message):
    with pytest.raises(InputError, match=message):
        read_label_sheet(sheet.encode())


@given(
    st.dates(date(1980, 1, 1), date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y %H:%M"]),
)
def test_a_date_is_read_in_the_order_that_its_column_proves(day, spelling):
    days = [day, date(2020, 1, 31)]
    text = "date\n" + "\n".join(each.strftime(spelling) for each in days)
    assert read_dates(read_table(text.encode(), {"date": ["date"]}), "date") == days


def test_real_masks_land_on_their_masses(data, tmp_path):
    name = "Mass-Training_P_00001_LEFT"
    rows = [f"{name}_{view}_FULL,1,L,{view},{name}_{view}_MASK" for view in ("CC", "MLO")]
    write(tmp_path, {"s.csv": "\n".join(["file,patient,side,view,mask", *rows])})
    folder = data / "mammograms/images/cbis-ddsm-mask-sample"
    assert run_import(folder, "--labels", tmp_path / "s.csv")["rejected"] == []
    for image in Image.objects.all():
        left, top, right, bottom = np.multiply(image.lesions.get().box, 512).astype(int)
        grey = render(image, 512)
        assert grey[top:bottom, left:right].mean() > np.percentile(grey[grey > 0], 75)


def test_a_later_sheet_gives_spacing_to_images_that_have_none():
    import_files(PICTURES, "file,patient,side,view,pixel mm\na.png,1,L,CC,0.1\nb.png,2,L,CC,\n")
    import_files({}, "file,pixel mm\na.png,0.2\nb.png,0.07\n")
    spacings = Image.objects.order_by("pk").values_list("spacing_mm", flat=True)
    assert list(spacings) == pytest.approx([0.1, 0.07])
