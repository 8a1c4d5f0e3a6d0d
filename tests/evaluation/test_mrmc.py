import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from evaluation import mrmc
from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc import merit

SEEDS = st.integers(0, 10**6)


def study(seed=0, readers=3, cases=12):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        itertools.product(range(readers), "ab", range(cases)), columns=["reader", "arm", "case"]
    )
    frame["truth"] = frame["case"] % 2
    return frame.assign(
        rating=rng.integers(1, 5, len(frame)) + frame["truth"],
        seconds=rng.uniform(5, 50, len(frame)),
    )


@given(SEEDS, st.integers(2, 20))
def test_closed_form_jackknife_equals_leaving_each_case_out(seed, levels):
    rng = np.random.default_rng(seed)
    truth = np.arange(10) % 2 == 1
    ratings = rng.integers(0, levels, 10).astype(float)
    ratings[rng.choice(10, 2)] = np.nan

    def brute_force(figure, left_out=None):
        kept = ~np.isnan(ratings) & (np.arange(10) != left_out)
        return figure(truth[kept], ratings[kept])

    for ours, figure in (
        (merit.auc(ratings, truth), roc_auc_score),
        (merit.mean(ratings), lambda _, values: values.mean()),
    ):
        assert ours.values == pytest.approx(brute_force(figure))
        assert ours.values + ours.shifts == pytest.approx(
            [brute_force(figure, k) for k in range(10)]
        )


@given(SEEDS)
def test_row_order_names_and_rating_scale_do_not_matter(seed):
    frame = study(seed)
    changed = frame.sample(frac=1, random_state=seed).assign(
        reader=lambda f: "Dr " + (9 - f["reader"]).astype(str),
        case=lambda f: f["case"].astype(str),
        rating=lambda f: np.exp(f["rating"]),
    )
    one, other = (mrmc.analyze(each).differences[0].test.as_dict() for each in (frame, changed))
    assert one == pytest.approx(other)


@given(SEEDS)
def test_area_under_the_average_curve_is_the_mean_auc(seed):
    frame = study(seed)
    for arm, (fpr, tpr) in mrmc.average_roc(frame).items():
        assert np.trapezoid(tpr, fpr) == pytest.approx(mrmc.analyze(frame).means[arm].estimate)


def test_accuracy_counts_a_rating_at_the_threshold_as_positive():
    frame = study()
    expected = ((frame["rating"] >= 3) == frame["truth"]).groupby(frame["arm"]).mean()
    means = mrmc.analyze(frame, "accuracy", threshold=3).means
    assert [means[arm].estimate for arm in "ab"] == pytest.approx(list(expected))


def test_an_interrupted_read_takes_its_pair_out_of_time_only():
    frame = study().assign(interrupted=0)
    frame.loc[0, ["interrupted", "seconds"]] = 1, 9000
    without_pair = frame[(frame["reader"] != 0) | (frame["case"] != 0)]
    analysis = mrmc.analyze(frame, "time")
    assert analysis.means == mrmc.analyze(without_pair, "time").means
    assert "1 in a, 1 in b" in analysis.notes[0]
    assert mrmc.analyze(frame).means == mrmc.analyze(study()).means


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: f[f["reader"] == 0], "One reader"),
        (lambda f: f.assign(rating=f["truth"]), "no variation"),
        (lambda f: f.assign(rating=1), "no variation"),
        (lambda f: f.assign(rating=f["case"] * (f["reader"] + 3) % 7), "no variation"),
        (lambda f: f[(f["truth"] == 0) | (f["case"] == 1)], "single case"),
    ],
    ids=["one reader", "perfect readers", "all ties", "identical arms", "one cancer"],
)
def test_hard_cases_get_a_reason_and_never_nan(change, reason):
    analysis = mrmc.analyze(change(study()))
    assert reason in analysis.differences[0].test.reason
    assert analysis.differences[0].test.p is None
    json.dumps(analysis.as_dict(), allow_nan=False)


def test_a_reader_who_skipped_an_arm_is_left_out_and_named():
    frame = study()
    frame.loc[(frame["reader"] == 2) & (frame["arm"] == "b"), "rating"] = np.nan
    analysis = mrmc.analyze(frame)
    assert analysis.means == mrmc.analyze(frame[frame["reader"] != 2]).means
    assert analysis.notes == [
        "Blank values, treated as missing reads: 12.",
        "Left out for too few reads in some arm: 2.",
    ]


def test_no_cancer_is_not_estimable():
    with pytest.raises(NotEstimableError):
        mrmc.analyze(study().assign(truth=0))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,x,1,1,3\na,X,1,1,4", "Rows 2 and 3 are the same"),
        ("A,x,1,1,3\nB,x,1,0,4", "Rows 2 and 3 give one case two"),
        ("A,x,1,,3", "Row 2: truth"),
        ("A,x,1,1,3\n,x,2,1,3", "Row 3 has no reader"),
        ("A,x,1,1,4a\nA,x,2,0,0", "Row 3.*no rank"),
    ],
)
def test_bad_files_name_the_rows(rows, message):
    with pytest.raises(InputError, match=message):
        mrmc.analyze(mrmc.read_ratings(f"reader,arm,case,truth,rating\n{rows}".encode()))


def test_birads_ratings_are_ordered():
    rows = "".join(
        f"A,x,{at},cancer,{each}\n" for at, each in enumerate(["3", "4a", "IVb", "BI-RADS 4C", "5"])
    )
    ratings = mrmc.read_ratings(f"reader,arm,case,truth,rating\n{rows}".encode())["rating"]
    assert ratings.is_monotonic_increasing
    assert ratings.is_unique


def test_an_early_dropout_does_not_void_the_other_readers():
    frame = study()
    dropout = frame[(frame["reader"] < 2) | (frame["case"] < 3)]
    assert mrmc.analyze(dropout).differences == mrmc.analyze(frame[frame["reader"] < 2]).differences
    assert mrmc.analyze(dropout).differences[0].test.p is not None


def test_a_subcategory_threshold_cannot_split_a_plain_4():
    assert mrmc.parse_threshold("4b", study().assign(rating=4.1)) == 4.2
    with pytest.raises(InputError, match="plain 4"):
        mrmc.parse_threshold("4A", study().assign(rating=4))


def test_initials_that_look_like_a_blank_are_a_name():
    assert list(mrmc.read_ratings(b"reader,arm,case,truth,rating\nNA,x,1,1,NA")["reader"]) == ["NA"]
