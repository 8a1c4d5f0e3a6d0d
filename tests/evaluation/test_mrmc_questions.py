"""Standalone AI, subgroups, agreement and multiplicity."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from evaluation import mrmc
from evaluation.errors import InputError
from tests.evaluation.mrmc_data import marked, study


def ai_results(frame):
    cases = frame.drop_duplicates("case")[["case", "truth"]]
    scores = np.random.default_rng(1).normal(cases["truth"])
    return cases.assign(rating=scores, positive=scores > 0.5)


def test_in_a_split_plot_the_ai_is_scored_on_each_readers_cases():
    frame = study(readers=4, cases=40).query("case // 2 % 2 == reader % 2")
    ai = ai_results(frame)
    found = mrmc.standalone(frame, ai)
    assert list(found) == ["a", "b"]
    for reader, values in found["b"].by_reader.items():
        own = ai[ai["case"] // 2 % 2 == int(reader) % 2]
        assert values[mrmc.STANDALONE] == pytest.approx(roc_auc_score(own["truth"], own["rating"]))
        assert values["b"] == mrmc.analyze(frame).by_reader[reader]["b"]
    (difference,) = found["b"].differences
    assert (difference.a, difference.b, found["b"].design) == (mrmc.STANDALONE, "b", "split-plot")


def test_the_ai_keeps_its_own_threshold_and_its_failures_are_counted():
    frame = study(cases=30)
    ai = ai_results(frame).query("case > 1")
    found = mrmc.standalone(frame, ai, "sensitivity", threshold=3)["a"]
    expected = ai.query("truth == 1")["positive"].mean()
    assert found.means[mrmc.STANDALONE].estimate == pytest.approx(expected)
    assert found.notes[0] == "Reads with no AI result, left out: 6."


@pytest.mark.parametrize("scale", [0.1, 100])
def test_an_ai_on_another_scale_needs_its_own_threshold(scale):
    frame = study(cases=30)
    rescaled = frame.assign(rating=frame["rating"] * np.where(frame["reader"] == 0, scale, 1))
    with pytest.raises(InputError, match="its own threshold"):
        mrmc.standalone(rescaled, "0", "accuracy", threshold=3)
    found = mrmc.standalone(rescaled, "0", "accuracy", threshold=3, ai_threshold=2.5 * scale)
    assert found == mrmc.standalone(frame, "0", "accuracy", threshold=3)


def test_a_named_ai_is_compared_on_its_marks():
    frame = study(cases=20)
    tables = marked(frame)
    alone = mrmc.analyze(frame, "wafroc", **tables).by_reader
    found = mrmc.standalone(frame, "0", "wafroc", **tables)["b"].by_reader
    assert found["2"] == pytest.approx({mrmc.STANDALONE: alone["0"]["b"], "b": alone["2"]["b"]})
    with pytest.raises(InputError, match="named “CAD”"):
        mrmc.standalone(frame, "CAD")


def test_subgroups_of_cancers_share_the_healthy_cases():
    frame = study(cases=40)
    frame["kind"] = frame["case"].mod(4).map({1: "mass", 3: "calcification"})
    frame["half"] = np.where(frame["case"] == 0, "alone", "rest")
    mass = mrmc.subgroups(frame, "kind")["mass"].analysis
    assert mass.differences == mrmc.analyze(frame.query("case % 4 != 3")).differences
    halves = mrmc.subgroups(frame, "half")
    assert halves["rest"].analysis.cases == 39
    assert "No reader has the reads" in halves["alone"].reason


def test_lights_kappa_uses_the_cases_that_each_pair_shares():
    frame = study(readers=4, cases=40, arms="a").sample(frac=0.8, random_state=0)
    calls = frame.assign(call=1.0 * (frame["rating"] >= 3)).pivot(
        index="case", columns="reader", values="call"
    )
    pairs = (calls[list(pair)].dropna() for pair in itertools.combinations(range(4), 2))
    expected = np.mean([cohen_kappa_score(*each.to_numpy().T) for each in pairs])
    found = mrmc.agreement(frame, 3)["a"]
    assert found.light_kappa == pytest.approx(expected)
    assert f"the {len(calls.dropna())} cases" in found.notes[0]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_holm_is_the_closed_bonferroni_procedure(p):
    everyone = range(len(p))
    subsets = [s for n in everyone for s in itertools.combinations(everyone, n + 1)]
    closed = [
        max(min(len(s) * min(p[j] for j in s), 1) for s in subsets if i in s) for i in everyone
    ]
    found = mrmc.holm({str(i): each for i, each in enumerate(p)})
    assert [each.adjusted_p for each in found.values()] == pytest.approx(closed)


@pytest.mark.parametrize("second", [0.06, None])
def test_a_fixed_sequence_stops_at_the_first_failure(second):
    found = mrmc.fixed_sequence({"auc": 0.049, "sensitivity": second, "time": 0.0001})
    assert [each.significant for each in found.values()] == [True, False, False]
