import io

import numpy as np
import openpyxl
import pytest

from evaluation import ueq
from evaluation.errors import InputError
from evaluation.writing import workbook_bytes

UEQ = ueq.load_questionnaire()
ANSWERS = np.array(ueq.simulate_responses(UEQ, 30, 1))
NEGATIVE_LEFT = (ANSWERS - 4) * UEQ.signs + 4
NUMBERS = list(range(1, 27))


def sheet(*rows):
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def answers(data, **layout):
    return ueq.read_responses(data, ueq.Layout(**layout)).responses.answers.to_numpy()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(list(row))
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("sample", "plain", "count"),
    [
        ("google-forms", "auth-google", 20),
        ("google-forms-resaved-semicolon", "auth-google", 18),
        ("german-term-headers", "official-compare-example", 197),
    ],
)
def test_real_exports_read_like_the_plain_sheet(data, sample, plain, count):
    found = answers((data / f"ueq/samples/{sample}.csv").read_bytes())
    want = answers((data / f"ueq/response-sets/{plain}.csv").read_bytes())
    np.testing.assert_array_equal(found, want[:count])


def test_already_transformed_answers_are_refused(data):
    with pytest.raises(InputError, match=r"Row 5, column “1”: “0” is not an answer .* raw answers"):
        answers((data / "ueq/samples/workbook-data-sheet-invalid.csv").read_bytes())


@pytest.mark.parametrize(
    "heading", ["Item {n}", "Q1_{n}", "UEQ[SQ{n:03}]", "{n}. {a} - {b}", "It is… [{a}|{b}]"]
)
def test_usual_headings_in_any_order(heading):
    header = [heading.format(n=n, a=i.left, b=i.right) for n, i in enumerate(UEQ.items, start=1)]
    data = sheet(
        ["Results"], ["id", *header[::-1]], *np.column_stack([range(30), ANSWERS[:, ::-1]])
    )
    np.testing.assert_array_equal(answers(data), ANSWERS)


@pytest.mark.parametrize("name", ueq.questionnaires())
def test_word_pairs_give_item_and_polarity_in_every_language(name):
    questionnaire = ueq.load_questionnaire(name)
    want = ANSWERS[:3, : len(questionnaire.items)]
    for language in questionnaire.languages.values():
        header = [f'"{right} / {left}"' for left, right in language.pairs]
        np.testing.assert_array_equal(answers(sheet(header, *(8 - want))), want, language.name)


def test_qualtrics_words_outrank_its_codes():
    words = [f"Rate - {item.left}:{item.right}" for item in UEQ.items][::-1]
    marks = ['"{""ImportId"":""QID1""}"'] * 26
    data = sheet([f"Q1_{n}" for n in NUMBERS], words, marks, *ANSWERS[:, ::-1])
    np.testing.assert_array_equal(answers(data), ANSWERS)


def test_scale_codes_need_the_polarity():
    codes = {
        f"{scale[:3].upper()}{n}": at
        for scale, places in UEQ.scale_items.items()
        for n, at in enumerate(places, start=1)
    }
    data = sheet(codes, *NEGATIVE_LEFT[:, list(codes.values())])
    with pytest.raises(InputError, match="Give the polarity"):
        answers(data)
    np.testing.assert_array_equal(answers(data, polarity="negative_left"), ANSWERS)


def test_answers_that_run_against_their_scales_are_pointed_out():
    assert ueq.read_responses(sheet(NUMBERS, *ANSWERS)).notes == []
    assert "Check the polarity" in ueq.read_responses(sheet(NUMBERS, *NEGATIVE_LEFT)).notes[0]


def test_unknown_headings_are_taken_in_order_only_when_asked():
    data = sheet([f"x{chr(96 + n)}" for n in NUMBERS], *ANSWERS)
    with pytest.raises(InputError, match="No row heads"):
        answers(data)
    np.testing.assert_array_equal(answers(data, first_item="xa"), ANSWERS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (sheet(NUMBERS[:25], [4] * 25), "no column for item 26"),
        (sheet([*NUMBERS, "item 3"], [4] * 27), "both look like item 3"),
        (sheet(NUMBERS, [4, 8, *[4] * 24]), "Row 2, column “2”: “8” is not an answer"),
        (sheet(NUMBERS, [4.5] * 26), "“4.5” is not an answer"),
        (sheet(NUMBERS, ["x"] * 26), "“x” is not an answer"),
        (sheet(*ANSWERS), "No row heads"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        answers(data)


def test_official_workbooks_are_read_from_their_data_sheets():
    top, given = [["Please enter the data here!"], ["Items"], NUMBERS], ANSWERS.tolist()
    data = workbook(DT=top + (ANSWERS - 4).tolist(), Data=top + given)
    np.testing.assert_array_equal(answers(data), ANSWERS)
    file = ueq.read_responses(workbook(Data1=top + given[:10], Data2=top + given[10:]))
    np.testing.assert_array_equal(file.responses.answers, ANSWERS)
    assert file.groups == ["Data1"] * 10 + ["Data2"] * 20


def test_an_export_is_read_back():
    given = np.where(np.eye(30, 26), np.nan, ANSWERS)
    data = workbook_bytes(ueq.report(ueq.Responses.of(given)).tables())
    np.testing.assert_array_equal(answers(data), given)


def test_numbering_that_runs_past_the_items_is_not_guessed_at():
    rows = [[f"Q{n}" for n in range(1, 29)], [1, 2, *[6] * 26]]
    sheet = "\n".join(",".join(map(str, row)) for row in rows).encode()
    with pytest.raises(InputError, match="numbered on to “Q27”"):
        ueq.read_responses(sheet)
    answers = ueq.read_responses(sheet, ueq.Layout(first_item="Q3")).responses.answers
    assert answers.to_numpy().tolist() == [[6] * 26]
