import pytest
from django.core.management import CommandError

from readerstudy.audit.models import Event
from readerstudy.library.models import Breast
from tests.factories import import_files
from tests.library.samples import run_import, scan, truths, write

pytestmark = pytest.mark.django_db
HEADER = "MRN,Accession,Side,Biopsy date,Diagnosis\n"


@pytest.fixture
def apply(tmp_path):
    """Six breasts, left before right: P1 in 2018, P1 in 2021, and P2 in 2021."""
    exams = [("P1", "20180601"), ("P1", "20210601"), ("P2", "20210601")]
    import_files(
        {
            f"{at}{side}": scan(
                [at, ord(side)],
                patient,
                side,
                StudyDate=day,
                StudyInstanceUID=f"1.{at}",
                AccessionNumber=f"A{at}",
            )
            for at, (patient, day) in enumerate(exams)
            for side in "LR"
        }
    )

    def run(rows, *options):
        write(tmp_path, {"pathology.csv": HEADER + rows})
        return run_import("--pathology", tmp_path / "pathology.csv", *options)["notes"]

    return run


@pytest.mark.parametrize(
    ("day", "joined"),
    [("2021-05-31", None), ("2021-06-01", True), ("2021-06-30", True), ("2021-07-01", None)],
)
def test_a_biopsy_counts_for_exams_in_the_window_before_it(apply, day, joined):
    apply(f"P1,,left,{day},IDC\n", "--window-days=29")
    assert truths() == [None, None, joined, None, None, None]


def test_the_worst_biopsy_wins_within_a_sheet_and_across_sheets(apply):
    apply(",A1,L,,fibroadenoma\n,A1,L,,dcis\n,A1,L,,cyst\n,A2,bilateral,,Benign\n")
    assert truths() == [None, None, True, None, False, False]
    assert Breast.objects.get(malignant=True).attributes == {"diagnosis": "DCIS"}
    notes = apply(",A1,L,,cyst\n,A2,R,,ILC\n")
    assert truths() == [None, None, True, None, False, True]
    assert sum(note.startswith(("Row 2 differs", "Row 3 is worse")) for note in notes) == 2


def test_a_high_risk_diagnosis_needs_a_choice(apply):
    with pytest.raises(CommandError, match="“ADH” needs your choice"):
        apply(",A0,L,,ADH\n")
    rows = ",A0,L,,ADH\n,A0,R,,B3\n,A0,R,,cyst\n"
    apply(rows, "--diagnosis=adh=benign", "--diagnosis=B3=unknown", "--others-negative")
    assert truths()[:2] == [False, None]


def test_the_rule_spares_breasts_in_doubt_and_is_recorded(apply):
    import_files({}, "accession,side,birads\nA2,L,5\nA2,R,4\nA1,L,2\n")
    notes = apply("P1,,L,2021-07-01,IDC\n", "--others-negative")
    assert truths("truth_source") == [
        (None, "no_biopsy"),
        (False, "no_biopsy"),
        (True, "pathology"),
        (False, "no_biopsy"),
        (None, "no_biopsy"),
        (False, "no_biopsy"),
    ]
    assert "Row 2 overturns a truth whose source was “BI-RADS”." in notes
    assert Event.objects.get(action="applied a pathology sheet").details == {
        "window_days": 365,
        "others_are_negative": True,
        "diagnoses": {"IDC": True},
    }


def test_a_cancer_without_a_side_clears_neither_breast(apply):
    notes = apply("P2,,,2021-07-01,IDC\n,A0,L,,cyst\n", "--others-negative")
    assert truths() == [False] * 4 + [None] * 2
    assert "Row 2 does not say which breast was biopsied." in notes


def test_a_number_that_does_not_match_never_makes_a_cancer_negative(apply):
    import_files({"x": scan(9, "0042")})
    apply("Nobody,,L,,IDC\n", "--others-negative")
    assert truths() == [None] * 7
    notes = apply("42,,L,,IDC\n,A0,L,,cyst\n", "--others-negative")
    assert truths() == [False] * 6 + [None]
    assert "leading zeros" in notes[0]
