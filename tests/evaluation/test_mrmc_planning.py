from dataclasses import replace

import numpy as np
import pytest

from benchmarks.experiments.error_rates import schedule
from evaluation import mrmc
from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.simulated_power import schedule_model
from tests.evaluation.mrmc_data import study

USUAL = mrmc.Assumptions()


@pytest.mark.parametrize(
    ("fom", "layout"), [*((fom, "crossed") for fom in mrmc.DEFAULT_ASSUMPTIONS), ("auc", "one arm")]
)
def test_simulated_readers_show_what_was_assumed(fom, layout):
    assumed = mrmc.DEFAULT_ASSUMPTIONS[fom]
    model = schedule_model(schedule(layout, 10, 1000, 1000), assumed, fom)
    values = model.draw(np.random.default_rng(0), 150).values
    gains = values[:, 0] - values[:, 1]
    assert values[:, 1].mean() == pytest.approx(assumed.unassisted, abs=assumed.reader_sd / 10)
    assert gains.mean() == pytest.approx(assumed.gain, rel=0.1)
    assert values[:, 1].std() == pytest.approx(assumed.reader_sd, rel=0.2)


@pytest.mark.parametrize("layout", ["crossed", "blocks", "separate"])
def test_a_simulated_study_is_analysed_as_a_real_one(layout):
    rows = schedule(layout, 4, 20, 20)
    model = schedule_model(rows, USUAL, "auc")
    (ratings,) = model.ratings(model.scores(np.random.default_rng(3), 1))
    reads = rows.assign(rating=ratings[rows["arm"], rows["reader"], rows["case"]])
    test = mrmc.analyze(reads).differences[0].test
    simulated = mrmc.simulate_power(rows, studies=1, seed=3)
    assert simulated.half_width == pytest.approx(test.ci_high - test.estimate)
    assert simulated.power == (test.p < 0.05)


@pytest.mark.parametrize(
    ("fom", "blocks", "gain", "margin"),
    [
        ("auc", 1, 0.05, None),
        ("auc", 2, 0.05, None),
        ("auc", 1, 0, 0.05),
        ("accuracy", 1, 0.04, None),
        ("time", 1, 1, 5),
    ],
)
def test_the_formula_agrees_with_simulation(fom, blocks, gain, margin):
    assumed = replace(mrmc.DEFAULT_ASSUMPTIONS[fom], gain=gain)
    rows = schedule("blocks" if blocks > 1 else "crossed", 10, 60, 120)
    variability = mrmc.Variability.from_assumptions(assumed, fom, prevalence=1 / 3)
    formula = mrmc.Plan(variability, gain, margin=margin, blocks=blocks).power(10, 180)
    assert 0.3 < formula < 0.9
    assert mrmc.simulate_power(rows, assumed, fom, margin=margin).power == pytest.approx(
        formula, abs=0.04
    )


def test_an_unreachable_target_is_called_so_with_the_readers_that_reach_it():
    plan = mrmc.Plan(mrmc.Variability.from_assumptions(USUAL), 0.02)
    assert plan.sample_size(4).cases is None
    verdict = plan.verdict(4)
    assert "unreachable" in verdict
    enough = int(verdict.split()[-2])
    assert [bool(plan.sample_size(n).cases) for n in (enough - 1, enough)] == [False, True]
    assert "unreachable" in str(mrmc.sample_size_from_ranges(3, 0.8, 0.02, 0.2, 0.05))


def test_no_effect_gives_alpha():
    variability = mrmc.Variability.from_assumptions(USUAL)
    assert mrmc.Plan(variability, 0).table().to_numpy() == pytest.approx(0.05)
    assert mrmc.Plan(variability, -0.03, margin=0.03).power(8, 100) == pytest.approx(0.025)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mrmc.simulate_power(schedule("crossed", 1, 9, 9)), "two readers"),
        (lambda: mrmc.simulate_power(schedule("crossed", 4, 1, 9)), "two cases"),
        (lambda: mrmc.simulate_power(study(), replace(USUAL, gain=0.3)), "between 0.5 and 0.98"),
        (lambda: mrmc.simulate_power(study(), studies=10**9), "at most"),
        (lambda: replace(USUAL, arm_correlation=1), "below 1"),
        (lambda: mrmc.Variability.from_pilot(mrmc.analyze(study(arms="a"))), "two arms"),
    ],
)
def test_what_cannot_be_planned_is_refused(attempt, message):
    with pytest.raises((InputError, NotEstimableError), match=message):
        attempt()
