import io

import openpyxl
import pandas as pd
import pytest

from evaluation import mrmc
from evaluation.errors import InputError, NotEstimableError
from tests.evaluation.mrmc_data import as_csv, marked, study

READS = (
    study(cases=14)
    .drop(columns="seconds")
    .assign(
        reader=lambda f: "R" + f["reader"].astype(str),
        arm=lambda f: f["arm"].map({"a": "assisted", "b": "unassisted"}),
    )
)
HEADER = "reader,arm,case,truth,rating\n"


def result(data, fom="auc", threshold=None, **options):
    ratings = mrmc.load_ratings(data, **options)
    return mrmc.report(ratings, [fom], threshold=threshold).endpoints[0]


def assert_same(analysis, expected):
    ours, theirs = (each.differences[0].test.as_dict() for each in (analysis, expected))
    assert ours == pytest.approx(theirs)


def wide(columns, heading=None):
    rows = [name for name in ("reader", "arm", "case", "truth") if name not in columns]
    table = READS.pivot(index=rows, columns=columns, values="rating")
    return table.set_axis(table.columns.map(heading or str), axis=1).reset_index()


@pytest.mark.parametrize(
    "table",
    [
        wide(["reader"]),
        wide(["reader"]).assign(Age=60, Notes="see prior"),
        wide(["arm"]),
        wide(["reader", "arm"], "_".join).assign(Quality=3),
        wide(["reader", "arm"], lambda each: f"{each[1]} - Reader {each[0][1]}"),
        wide(["reader", "arm"], lambda each: f"Name{each[0]} ({each[1]})"),
    ],
    ids=lambda table: ",".join(table.columns[-2:]),
)
def test_wide_tables_give_the_long_tables_result(table):
    assert_same(result(as_csv(table, sep=";")), mrmc.analyze(READS))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (wide(["reader"]).assign(Quality=3), "“Quality” is not headed like the other readers"),
        (wide(["reader"], "Name{}".format).assign(Accession=90210), "not on the scale"),
        (wide(["reader", "arm"], "_".join).assign(**{"Dr B aided": 3}), "seem to name arms"),
        (READS.drop(columns="arm"), "no column for arm"),
        (wide(["reader", "arm"], lambda each: f"x{each[0]} y{each[1]}"), "which part"),
        (READS.rename(columns={"rating": "opinion"}), "no column for rating"),
        (READS.drop(columns="truth"), "no column for truth"),
    ],
)
def test_doubtful_tables_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        result(as_csv(table))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (HEADER + "A,x,1,1,3\na,X,1,1,4", "Rows 2 and 3 are the same"),
        (HEADER + "A,x,1,1,3\nB,x,1,0,4", "Rows 2 and 3 give one case two"),
        (HEADER + "A,x,1,,3", "Row 2: truth"),
        (HEADER + "A,x,1,maybe,3", "Row 2.*neither yes nor no"),
        (HEADER + "A,x,1,1,3\n,x,2,1,3", "Row 3 has no reader"),
        (HEADER + "A,x,1,1,4a\nA,x,2,0,0", "Row 3.*no rank"),
        ("about\nBEGIN DATA:\ntruth,c,truth,1\ntruth,c,truth,0\nA,c,x,3", "Rows 3 and 4"),
        ("about\nBEGIN DATA:\n-1,1,truth,1\n7,2,x,3", "Row 4: no truth is given for case “2”"),
        ("about\nBEGIN DATA:\ntruth,c,truth,2\nA,c,x,3", "Row 3.*must be 1 or 0"),
    ],
)
def test_bad_files_name_the_rows(data, message):
    with pytest.raises(InputError, match=message):
        result(data.encode())


@pytest.mark.parametrize("words", [("normal", "cancer"), ("no", "yes"), ("benign", "Malignant")])
def test_truth_words_are_read_by_meaning_from_either_table(words):
    worded = READS.assign(truth=READS["truth"].map(dict(enumerate(words))))
    assert_same(result(as_csv(worded)), mrmc.analyze(READS))
    apart = as_csv(worded[["case", "truth"]].drop_duplicates())
    assert_same(result(as_csv(READS.drop(columns="truth")), truth_data=apart), mrmc.analyze(READS))


def test_birads_0_is_a_recall_and_ranks_only_where_told():
    data = as_csv(READS.replace({"rating": {3: 0}}).rename(columns={"rating": "BI-RADS"}))
    recalls = result(data, "sensitivity", "5")
    as_five = READS.replace({"rating": {3: 5}})
    assert_same(recalls, mrmc.analyze(as_five, "sensitivity", threshold=5))
    assert "BI-RADS 0, counted as positive" in recalls.notes[0]
    assert_same(result(data, zero_as="3"), mrmc.analyze(READS))
    with pytest.raises(InputError, match="no rank"):
        result(data)


def test_of_two_ratings_the_one_used_is_named_and_can_be_chosen():
    data = as_csv(READS.rename(columns={"rating": "BI-RADS"}).assign(POM=range(len(READS))))
    assert "“POM” is used" in result(data).notes[0]
    assert_same(result(data, rating="birads"), mrmc.analyze(READS))
    with pytest.raises(InputError, match="but the ratings are not"):
        result(data, "sensitivity", "4B")


def test_a_zero_that_might_be_birads_is_pointed_out():
    assert "0 is ranked lowest" in result(as_csv(READS.eval("rating = rating - 1"))).notes[0]


def test_birads_ratings_are_ordered():
    spellings = ["3", "4a", "IVb", "BI-RADS 4C", "5"]
    rows = "".join(f"A,x,{at},cancer,{each}\n" for at, each in enumerate(spellings))
    ratings = mrmc.read_ratings(f"{HEADER}{rows}".encode())["rating"]
    assert ratings.is_monotonic_increasing
    assert ratings.is_unique


def test_a_subcategory_threshold_cannot_split_a_plain_4():
    assert mrmc.parse_threshold("4b", study().assign(rating=4.1)) == 4.2
    with pytest.raises(InputError, match="plain 4"):
        mrmc.parse_threshold("4A", study().assign(rating=4))


def test_initials_that_look_like_a_blank_are_a_name():
    assert list(mrmc.read_ratings(f"{HEADER}NA,x,1,1,NA".encode())["reader"]) == ["NA"]


AWKWARD = READS.replace({"R0": "=1+1", "R1": "truth", "R2": 'a,"b"\nBEGIN DATA:'}).assign(
    case=lambda f: "N0: " + f["case"].astype(str)
)


@pytest.mark.parametrize("to", mrmc.EXPORT_FORMATS)
@pytest.mark.parametrize("reads", [READS, AWKWARD], ids=["plain", "awkward names"])
def test_every_export_reads_back(to, reads):
    assert_same(result(mrmc.export(reads, to)), mrmc.analyze(READS))


def test_exported_names_stay_text():
    workbook = openpyxl.load_workbook(io.BytesIO(mrmc.export(AWKWARD, "rjafroc")))
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    table = pd.read_csv(io.BytesIO(mrmc.export(AWKWARD, "mrmcaov")))
    assert "'=1+1" in set(table["reader_name"])


def test_marks_read_back_from_a_workbook_and_from_two_tables():
    tables = marked(READS)
    expected = mrmc.analyze(READS, "wafroc", **tables)
    assert_same(result(mrmc.export(READS, "rjafroc", **tables), "wafroc"), expected)
    truth = as_csv(
        READS[["case"]].drop_duplicates().merge(tables["lesions"], how="left"), float_format="%.17g"
    )
    assert_same(result(as_csv(tables["marks"]), "wafroc", truth_data=truth), expected)


@pytest.mark.parametrize(
    ("marks", "lesions", "message"),
    [
        ("A,x,1,2,5", "1,1,1", "Row 2: the mark names a lesion"),
        ("A,x,9,0,5", "1,1,1", "Row 2.*not among the cases"),
        ("A,x,1,1,", "1,1,1", "Row 2: a mark needs a rating"),
        ("A,x,1,1,5", "1,1,0.5\n1,2,0.2", "Row 2.*sum to 1"),
        ("A,x,1,1,5", "1,1,0\n1,1,0", "Row 3.*listed twice"),
        ("A,x,1,1,5", "1,1,1\n1,0,0", "with a lesion and without"),
    ],
)
def test_bad_marks_name_the_rows(marks, lesions, message):
    with pytest.raises(InputError, match=message):
        mrmc.load_ratings(
            f"reader,arm,case,lesion,rating\n{marks}".encode(),
            truth_data=f"case,lesion,weight\n{lesions}".encode(),
        )


def test_a_total_row_in_a_workbook_is_not_a_case():
    workbook = openpyxl.load_workbook(io.BytesIO(mrmc.export(READS, "rjafroc", **marked(READS))))
    workbook["TRUTH"].append(["Total", 7, 7])
    workbook.save(buffer := io.BytesIO())
    with pytest.raises(InputError, match="“Total” is not a number"):
        mrmc.load_ratings(buffer.getvalue())


def test_rjafroc_cannot_take_missing_reads():
    with pytest.raises(NotEstimableError, match="every case"):
        mrmc.export(READS[1:], "rjafroc")
