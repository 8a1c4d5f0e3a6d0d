import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from evaluation import birads, truth
from evaluation.errors import InputError
from evaluation.tables import read_headings, read_table, sheet_names

COLUMNS = {"patient": ("patient", "patient id"), "score": ("score",)}


def read(text, encoding="utf-8"):
    return read_table(text.encode(encoding), COLUMNS, required=COLUMNS)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("patient,score\n007,1.5\n008,2\n", "utf-8"),
        ("Patient ID;SCORE\r\n007;1,5\r\n008;2\r\n", "utf-8-sig"),
        ("patient_id\tscore\n007\t1.5\n008\t2", "utf-8"),
        ("Scores, March\n\nscore,notes,patient\n 1.5 ,x, 007\n,,\n\n2,,008\n", "utf-8"),
        ("sep=;\npatient;score;\n007;1.5;\n008;2;\n", "cp1252"),
        ("patient,score\r007,1.5\r008,2\r", "utf-8"),
        ("patient,score\n-,(points)\n007,1.5\n008,2\n", "utf-8"),
    ],
)
def test_everyday_variants_read_alike(text, encoding):
    table = read(text, encoding)
    assert list(table.cells["patient"]) == ["007", "008"]
    assert list(table.numbers("score")) == [1.5, 2]


def test_workbook_is_searched_for_the_sheet_and_header():
    workbook = Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Data")
    for row in (["Title"], [], ["Patient", "Score"], [12, 1.5], ["007", None]):
        sheet.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    table = read_table(buffer.getvalue(), COLUMNS)
    assert table.cells["patient"].to_dict() == {4: "12", 5: "007"}
    assert math.isnan(table.numbers("score")[5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("patient,score\n", "no rows"),
        ("patient,points\n1,2\n", "no column for score"),
        ("patient,score,Score\n1,2,3\n", "Two columns"),
        ("patient,score\n1,2\n2,3,5\n", "Row 3 has more cells"),
        ("Title\npatient,score\n\n1,high\n", "Row 4, column “score”: “high” is not a number"),
        ("patient;score\n1;1,234\n", "ambiguous"),
        ("patient;score\n1;1,5\n2;2.5\n", "ambiguous"),
        ("PK\x03\x04 cut short", "not a readable"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("score")


def test_accents_are_kept_and_older_encodings_are_not_guessed():
    table = read("patient,score\nTütâ,1\nTu\u0308ta\u0302,2\n")
    assert list(table.cells["patient"]) == ["Tütâ", "Tütâ"]
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(InputError, match="Save it as “CSV UTF-8”"):
            read("patient,score\nTütâ,1\n", encoding)


@given(
    st.lists(st.text('ab1 ,;"\t|\n', min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_quoted_text_survives(names, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([COLUMNS, *([name, 1] for name in names)])
    assert list(read(text.getvalue()).cells["patient"]) == names


@given(st.binary(max_size=200))
def test_arbitrary_rows_give_a_table_or_an_input_error(junk):
    try:
        table = read_table(b"patient,score\n" + junk, COLUMNS, required=COLUMNS)
    except InputError:
        return
    assert list(table.cells.columns) == ["patient", "score"]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("4a", "4A"),
        ("BI-RADS 4A", "4A"),
        ("IV", "4"),
        ("4.0", "4"),
        ("birads: 0", "0"),
        ("IVc", "4C"),
    ],
)
def test_birads_spellings(text, category):
    assert birads.parse(text) == category


@pytest.mark.parametrize("text", ["7", "3a", "4.5", "-1", "45", "high"])
def test_what_is_not_birads(text):
    with pytest.raises(ValueError, match="BI-RADS"):
        birads.parse(text)


def test_the_cut_leaves_undecidable_categories_unknown():
    categories = ["0", "3", "4", "4A", "4B", "6"]
    assert [birads.reaches(each, "4B") for each in categories] == [
        None,
        False,
        None,
        False,
        True,
        True,
    ]
    assert [birads.reaches("4", cut) for cut in ("4A", "5")] == [True, False]


def test_truth_is_read_by_meaning():
    words = ["cancer", "Normal", "YES", "0.0", "Non-malignant", "1"]
    assert [truth.parse(word) for word in words] == [True, False, True, False, False, True]
    for word in ("-1", "2", "maybe"):
        with pytest.raises(ValueError, match="neither"):
            truth.parse(word)


def test_rows_spread_over_sheets_are_not_half_read():
    workbook = Workbook()
    for name in ("North", "South"):
        sheet = workbook.create_sheet(name)
        sheet.append(["patient", "score"])
        sheet.append([name, 2])
    buffer = io.BytesIO()
    workbook.save(buffer)
    with pytest.raises(InputError, match="“North” and “South”"):
        read_table(buffer.getvalue(), COLUMNS)
    assert sheet_names(buffer.getvalue()) == ["Sheet", "North", "South"]
    table = read_table(buffer.getvalue(), COLUMNS, sheet="south")
    assert list(table.cells["patient"]) == ["South"]
    with pytest.raises(InputError, match="no sheet “West”"):
        read_table(buffer.getvalue(), COLUMNS, sheet="West")


def test_unknown_headings_can_still_be_listed():
    assert read_headings(b"Export\n\nNr;Wert;Ort\n1;2;3\n", COLUMNS) == ["Nr", "Wert", "Ort"]


@pytest.mark.parametrize("text", ["inf", "1_0", "1e999"])
def test_what_only_python_takes_for_a_number(text):
    with pytest.raises(InputError, match="not a number"):
        read(f"patient,score\n1,{text}\n").numbers("score")
