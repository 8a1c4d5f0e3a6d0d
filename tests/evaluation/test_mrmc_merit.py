"""Closed forms against their definitions, computed the slow way."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from evaluation import mrmc
from evaluation.mrmc import merit
from evaluation.mrmc.binormal import binormal_auc
from evaluation.mrmc.froc import Targets
from evaluation.mrmc.reads import Reads
from evaluation.mrmc.tally import Tally
from tests.evaluation.mrmc_data import SEEDS, marked, study


def assert_jackknife(ours, figure, truth, ratings, **tolerance):
    cases = np.arange(len(truth))
    brute = [
        figure(truth[kept], ratings[kept])
        for left_out in (-1, *cases)
        for kept in [~np.isnan(ratings) & (cases != left_out)]
    ]
    assert [ours.values, *(ours.values + ours.shifts)] == pytest.approx(brute, **tolerance)


def height(truth, ratings, fpr):
    x, y, _ = roc_curve(truth, ratings)
    return np.interp(fpr + 1e-11, x, y)


def area(truth, ratings, fpr):
    x, y, _ = roc_curve(truth, ratings)
    return np.trapezoid([*y[x <= fpr], np.interp(fpr, x, y)], [*x[x <= fpr], fpr])


@settings(max_examples=30)
@given(SEEDS, st.integers(1, 20), st.sampled_from([0, 0.5, 0.63, 0.8, 0.95]))
def test_closed_form_jackknife_equals_leaving_each_case_out(seed, levels, specificity):
    rng = np.random.default_rng(seed)
    truth = np.arange(12) % 2 == 1
    ratings = rng.integers(0, levels, 12).astype(float)
    ratings[rng.choice(12, 2)] = np.nan
    tally, fpr = Tally.of(ratings, truth), 1 - specificity
    for ours, figure in (
        (merit.auc(ratings, truth), roc_auc_score),
        (merit.mean(ratings), lambda _, values: values.mean()),
        (merit.partial_auc(tally, specificity), lambda *data: area(*data, fpr)),
        (merit.sensitivity_at(tally, specificity), lambda *data: height(*data, fpr)),
    ):
        assert_jackknife(ours, figure, truth, ratings, abs=1e-9)


@settings(max_examples=15)
@given(SEEDS, st.booleans())
def test_afroc_jackknife_equals_leaving_each_case_out(seed, weighted):
    frame = study(seed, readers=1, cases=8, arms="a")
    tables = marked(frame, seed)
    marks, lesions = tables["marks"], tables["lesions"]
    best = marks.groupby(["case", "lesion"])["rating"].max()

    def figure(_, cases):
        healthy = [best.get((case, 0), -1) for case in cases if case % 2 == 0]
        kept = lesions[lesions["case"].isin(cases)]
        scores = [best.get(key, -1) for key in zip(kept["case"], kept["lesion"], strict=True)]
        wins = (np.sign(np.subtract.outer(scores, healthy)).mean(axis=1) + 1) / 2
        return np.average(wins, weights=kept["weight"] if weighted else None)

    targets = Targets.of(Reads.from_frame(frame), marks, lesions)
    ours = (targets if weighted else targets.unweighted()).merit()
    one = merit.Merit(ours.values[0, 0], ours.shifts[0, 0], ours.fewest_cases)
    assert_jackknife(one, figure, np.arange(8) % 2, np.arange(8))


@settings(max_examples=4)
@given(SEEDS)
def test_binormal_jackknife_equals_refitting(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(40) % 2 == 1
    ratings = rng.normal(truth * 0.8)
    ours = binormal_auc(Tally.of(ratings, truth))
    assert_jackknife(
        ours, lambda t, r: float(binormal_auc(Tally.of(r, t)).values), truth, ratings, abs=1e-5
    )


def test_binormal_auc_is_the_maximum_likelihood():
    counts = np.array([[30, 19, 8, 2, 1], [5, 6, 5, 12, 22]])

    def misfit(x):
        below = norm.cdf([x[2:], x[1] * x[2:] - x[0]])
        return -(counts * np.log(np.diff(below, prepend=0, append=1).clip(1e-99))).sum()

    a, b, *_ = minimize(misfit, [1, 1, 0, 1, 1.5, 2], method="Powell", tol=1e-10).x
    ratings = np.repeat(np.tile(np.arange(5.0), 2), counts.ravel())
    ours = binormal_auc(Tally.of(ratings, np.repeat([False, True], counts.sum(axis=1))))
    assert ours.values == pytest.approx(norm.cdf(a / np.hypot(1, b)), abs=1e-5)


@pytest.mark.parametrize(
    ("fom", "rows", "score"),
    [
        ("accuracy", "rating > 0", "(rating >= 3) == truth"),
        ("recall_rate", "rating > 0", "rating >= 3"),
        ("ppv", "rating >= 3", "truth == 1"),
        ("npv", "rating < 3", "truth == 0"),
    ],
)
def test_proportions_and_their_errors_match_a_brute_force_jackknife(fom, rows, score):
    frame = study(cases=30)

    def difference(reads):
        counted = reads.query(rows)
        means = counted.eval(score).groupby([counted["arm"], counted["reader"]]).mean()
        return means["a"].mean() - means["b"].mean()

    jackknife = [difference(frame[frame["case"] != case]) for case in range(30)]
    test = mrmc.analyze(frame, fom, threshold=3, inference="frrc").differences[0].test
    assert (test.estimate, test.se) == pytest.approx(
        (difference(frame), np.sqrt(29 * np.var(jackknife)))
    )


@settings(max_examples=10)
@given(SEEDS)
def test_u_statistic_variance_equals_enumeration_with_missing_reads(seed):
    frame = study(seed, cases=8, arms="a").sample(frac=0.9, random_state=seed)
    pairs = frame.query("truth == 0").merge(frame.query("truth == 1"), on="reader")
    pairs["success"] = (np.sign(pairs["rating_y"] - pairs["rating_x"]) + 1) / 2
    terms = pairs[["reader", "case_x", "case_y", "success"]].to_numpy()
    apart = [u[3] * v[3] for u, v in itertools.product(terms, terms) if (u[:3] != v[:3]).all()]
    ours = mrmc.analyze(frame, method="ustat").variance_components["Var(a)"]
    assert ours == pytest.approx(pairs["success"].mean() ** 2 - np.mean(apart))


def test_log_time_gives_the_ratio_of_geometric_means():
    frame = study()
    geometric = np.exp(np.log(frame["seconds"]).groupby(frame["arm"]).mean())
    (found,) = mrmc.analyze(frame, "log_time").differences
    assert found.ratio.estimate == pytest.approx(geometric["a"] / geometric["b"])
    assert np.log(found.ratio.ci_high) == pytest.approx(found.test.ci_high)


def test_cancers_without_lesions_and_stray_marks_are_counted():
    frame = study()
    marks, lesions = marked(frame).values()
    stray = pd.DataFrame([{"reader": 9, "arm": "a", "case": 0, "lesion": 0, "rating": 5}])
    given = {"marks": marks[marks["case"] != 1], "lesions": lesions[lesions["case"] != 1]}
    found = mrmc.analyze(frame, "wafroc", **given | {"marks": pd.concat([given["marks"], stray])})
    assert found.means == mrmc.analyze(frame[frame["case"] != 1], "wafroc", **given).means
    assert found.notes[:2] == [
        "Cancers with no listed lesion, left out: 1.",
        "Marks that belong to no read, left out: 1.",
    ]
