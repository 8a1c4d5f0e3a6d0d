import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai import metrics as monai
from scipy import ndimage, stats
from sklearn import metrics

from evaluation import segmentation
from evaluation.detection import Detections, MarkedImage, Region
from evaluation.metrics import Outcomes
from evaluation.model_uncertainty import bootstrap, delong, means, over_folds

CASES = st.lists(st.tuples(st.booleans(), st.integers(0, 10), st.integers(1, 3)), max_size=30)


@given(CASES)
def test_measures_equal_scikit_learns_with_ties_and_weights(cases):
    truth, tenths, weights = np.array([(True, 9, 1), (False, 2, 1), *cases]).T
    scores, called = tenths / 10, tenths >= 5
    weighted = {"sample_weight": weights}
    expected = {
        "auc": metrics.roc_auc_score(truth, scores, **weighted),
        "pr_auc": metrics.average_precision_score(truth, scores, **weighted),
        "accuracy": metrics.accuracy_score(truth, called, **weighted),
        "sensitivity": metrics.recall_score(truth, called, **weighted),
        "specificity": metrics.recall_score(truth, called, pos_label=0, **weighted),
        "precision": metrics.precision_score(truth, called, **weighted),
        "npv": metrics.precision_score(truth, called, pos_label=0, **weighted),
        "f1": metrics.f1_score(truth, called, **weighted),
    }
    ours = Outcomes.of(truth, scores, called).measures(np.stack([weights, weights * 0 + 1.0]))
    assert {name: values[0] for name, values in ours.items()} == pytest.approx(expected)


def test_calibration_error_by_hand_and_no_number_without_a_basis():
    outcomes = Outcomes.of([0, 1, 1, 1], [0.12, 0.18, 0.9, 1], [0] * 4, are_probabilities=True)
    found = bootstrap(outcomes.measures, range(4))
    assert found["calibration_error"].estimate == pytest.approx(0.5 * 0.35 + 0.5 * 0.05)
    assert found["precision"] is None
    assert found["auc"].ci_low is None


def two_models(cases=60):
    rng = np.random.default_rng(0)
    truth = np.arange(cases) % 3 == 0
    scores = (rng.normal(size=cases) + rng.normal(size=(2, cases)) + [[2], [1]] * truth).round(1)
    return [Outcomes.of(truth, own, own > 1) for own in scores]


def test_delong_equals_the_papers_formula():
    a, b = two_models()
    wins = [np.sign(m.scores[m.truth, None] - m.scores[~m.truth]) / 2 for m in (a, b)]
    pairs = wins[0] - wins[1]
    variance = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    ours = delong(a, b, range(60))
    assert (ours.estimate, ours.se**2) == pytest.approx((pairs.mean(), variance))
    assert ours.p == pytest.approx(2 * stats.norm.sf(abs(pairs.mean()) / variance**0.5))


def test_repeating_each_patients_case_adds_no_certainty():
    once, twice = two_models(), list(range(60)) * 2
    doubled = [each.among(twice) for each in once]
    assert delong(*doubled, twice).se == pytest.approx(delong(*once, range(60)).se)
    one, other = bootstrap(once[0].measures, range(60)), bootstrap(doubled[0].measures, twice)
    assert other["auc"].ci_low == pytest.approx(one["auc"].ci_low)


def test_the_bootstrap_agrees_with_scipys():
    model, _ = two_models(300)
    correct = model.truth == model.positive
    expected = stats.bootstrap([correct], np.mean, method="percentile", rng=0).confidence_interval
    ours = bootstrap(model.measures, range(300))["accuracy"]
    assert (ours.ci_low, ours.ci_high) == pytest.approx(tuple(expected), abs=0.007)


def test_the_spread_over_folds_needs_a_value_from_each_of_several():
    measure = means(
        [{"dice": d, "hd95": h} for d, h in [(0, np.nan), (0.2, 1), (0.6, 3), (0.8, 2)]]
    )
    spreads = over_folds(measure, "abbc")
    assert spreads == {"dice": pytest.approx({"mean": 0.4, "sd": 0.4}), "hd95": None}
    assert over_folds(measure, [None] * 4) == {"dice": None, "hd95": None}


def test_froc_and_average_precision_by_hand():
    here, there = (0.1, 0.1, 0.3, 0.3), (0.6, 0.6, 0.8, 0.8)
    images = [
        MarkedImage([Region(here), Region(there)], [Region(here, "", 0.5), Region(here, "", 0.9)]),
        MarkedImage([Region(there)], [Region(here, "", 0.8), Region((0.5, 0.5, 1, 1), "", 0.7)]),
        MarkedImage([Region(here)], [Region(here, "", 0.1)]),
        MarkedImage([], []),
    ]
    detections = Detections.match(images)
    assert np.array(detections.froc()).T.tolist() == [
        [0, 0], [0, 0.25], [0.25, 0.25], [0.25, 0.5], [0.5, 0.5], [0.5, 0.75],
    ]  # fmt: skip
    measures = detections.measures()
    assert (measures["found_at_0.25"], measures["found_at_1"]) == (0.5, 0.75)
    assert measures["average_precision"] == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert Detections.match([MarkedImage([Region(here)], [])]).measures()["found_at_1"] == 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(5))
def test_overlap_and_hd95_equal_monais(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 60, 40)), (0, 4, 4))
    truth, predicted = noise[0] > 0.03, noise.sum(axis=0) > 0.05
    pair = [torch.tensor(mask)[None, None] for mask in (predicted, truth)]
    ours = segmentation.overlap(truth, predicted)
    assert ours["dice"] == pytest.approx(monai.compute_dice(*pair).item())
    assert ours["iou"] == pytest.approx(monai.compute_iou(*pair).item())
    assert ours["pixel_sensitivity"] == pytest.approx(predicted[truth].mean())
    assert ours["pixel_specificity"] == pytest.approx(1 - predicted[~truth].mean())
    expected = monai.compute_hausdorff_distance(*pair, True, percentile=95, spacing=0.2).item()
    assert segmentation.hd95(truth, predicted, 0.2) == pytest.approx(expected, rel=1e-5)
    expected = metrics.roc_auc_score(truth.ravel(), noise[1].ravel())
    assert segmentation.pixel_auc(truth, noise[1]) == pytest.approx(expected)
