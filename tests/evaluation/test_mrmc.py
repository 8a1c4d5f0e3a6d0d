import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from evaluation import mrmc
from evaluation.errors import InputError, NotEstimableError
from tests.evaluation.mrmc_data import SEEDS, marked, study

METHODS = [
    {},
    {"covariance": "delong"},
    {"covariance": "unbiased"},
    {"method": "dbm", "inference": "frrc"},
    {"method": "ustat"},
]
EVERY_FIGURE = [{"fom": fom} for fom in mrmc.FIGURES_OF_MERIT]


@given(SEEDS, st.sampled_from(METHODS + EVERY_FIGURE))
def test_row_order_names_and_rating_scale_do_not_matter(seed, options):
    frame = study(seed, cases=40)
    tables = marked(frame, seed)

    def changed(table):
        return table.sample(frac=1, random_state=seed).assign(
            **{
                column: change(table[column])
                for column, change in {
                    "reader": lambda x: "Dr " + (9 - x).astype(str),
                    "case": lambda x: (99 - x).astype(str),
                    "rating": np.exp,
                }.items()
                if column in table
            }
        )

    one = mrmc.analyze(frame, threshold=3, **tables, **options)
    renamed = {name: changed(table) for name, table in tables.items()}
    other = mrmc.analyze(changed(frame), threshold=np.exp(2.5), **renamed, **options)
    assert one.differences[0].test.as_dict() == pytest.approx(other.differences[0].test.as_dict())


@settings(max_examples=250)
@given(
    SEEDS,
    st.tuples(st.integers(1, 3), st.integers(1, 7), st.sampled_from(["a", "ab", "abc"])),
    st.sampled_from([1, 2, 9]),
    st.sampled_from([1, 0.8, 0.3]),
    st.sampled_from(METHODS + EVERY_FIGURE),
)
def test_any_tiny_study_gets_numbers_or_a_reason(seed, size, levels, share_read, options):
    frame = study(seed, *size, levels)
    tables = marked(frame, seed)
    frame.loc[
        np.random.default_rng(seed).random(len(frame)) > share_read, ["rating", "seconds"]
    ] = None
    json.dumps([x.as_dict() for x in mrmc.agreement(frame, 2).values()], allow_nan=False)
    try:
        analysis = mrmc.analyze(frame, threshold=2, margin=0.1, **tables, **options)
    except NotEstimableError:
        return
    json.dumps(analysis.as_dict(), allow_nan=False)
    assert "nan" not in str(analysis)
    for each in (*analysis.means.values(), *(each.test for each in analysis.differences)):
        assert each.reason or (each.se > 1e-7 and each.ci_low <= each.ci_high)


@given(SEEDS)
def test_area_under_the_average_curve_is_the_mean_auc(seed):
    frame = study(seed)
    means = mrmc.analyze(frame).means
    for arm, (fpr, tpr) in mrmc.average_roc(frame).items():
        assert np.trapezoid(tpr, fpr) == pytest.approx(means[arm].estimate)


def test_an_interrupted_read_takes_its_pair_out_of_time_only():
    frame = study().assign(interrupted=0)
    frame.loc[0, ["interrupted", "seconds"]] = 1, 9000
    without_pair = frame[(frame["reader"] != 0) | (frame["case"] != 0)]
    analysis = mrmc.analyze(frame, "time")
    assert analysis.means == mrmc.analyze(without_pair, "time").means
    assert "1 in a, 1 in b" in analysis.notes[0]
    assert mrmc.analyze(frame).means == mrmc.analyze(study()).means


@pytest.mark.parametrize("options", [*METHODS[:3], METHODS[4]], ids=str)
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
def test_hard_cases_get_a_reason(change, reason, options):
    test = mrmc.analyze(change(study()), **options).differences[0].test
    assert reason in test.reason
    assert test.p is None


def test_a_negative_variance_is_named():
    means = (mrmc.analyze(study(seed, arms="a"), method="ustat").means["a"] for seed in range(60))
    assert {each.reason[:52] for each in means if each.reason} == {
        "The unbiased estimate of its variance is negative. T"
    }


@pytest.mark.parametrize(
    "lost",
    ["reader == 2 and arm == 'b'", "reader == 2 and truth == 1", "reader == 2 and case > 2"],
    ids=["skipped an arm", "saw no cancer", "left early"],
)
def test_a_reader_with_too_few_reads_is_left_out_and_named(lost):
    frame = study()
    analysis = mrmc.analyze(frame.assign(rating=frame["rating"].mask(frame.eval(lost))))
    assert analysis.differences == mrmc.analyze(frame[frame["reader"] != 2]).differences
    assert analysis.notes[:2] == [
        f"Blank values, treated as missing reads: {frame.eval(lost).sum()}.",
        "Left out for too few reads in some arm: 2.",
    ]


def test_a_case_that_nobody_read_changes_nothing():
    frame = study()
    blanked = frame.assign(rating=frame["rating"].mask(frame["case"] == 0))
    one, other = (mrmc.analyze(each) for each in (blanked, frame.query("case > 0")))
    assert one.differences[0].test.as_dict() == pytest.approx(other.differences[0].test.as_dict())
    assert (one.cases, one.design) == (11, "fully crossed")


def test_no_cancer_is_not_estimable():
    with pytest.raises(NotEstimableError):
        mrmc.analyze(study().assign(truth=0))


def test_readers_nested_in_arm_on_fixed_cases_are_a_two_sample_t_test():
    frame = study(readers=7).query("(reader < 3) == (arm == 'a')")
    analysis = mrmc.analyze(frame, inference="rrfc")
    groups = ([x[arm] for x in analysis.by_reader.values() if arm in x] for arm in "ab")
    assert analysis.design == "readers nested in arm"
    assert analysis.differences[0].test.p == pytest.approx(ttest_ind(*groups).pvalue)


def test_fixed_readers_nested_in_arm_get_the_jackknife_of_the_difference():
    frame = study(readers=6).query("(reader < 3) == (arm == 'a')")
    left_out = [mrmc.analyze(frame[frame["case"] != case]).differences[0] for case in range(12)]
    expected = np.sqrt(11 * np.var([each.test.estimate for each in left_out]))
    assert mrmc.analyze(frame, inference="frrc").differences[0].test.se == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kept", "design"),
    [
        ("case // 2 % 2 == reader % 2", "split-plot"),
        ("(case // 2 % 2 == reader % 2) == (arm == 'a')", "each reader reads a case in one arm"),
        ("case > 0 or reader > 0 or arm == 'a'", "crossed, with missing reads"),
        ("case > 10 or reader > 0", "crossed, with missing reads"),
        ("(case // 2 + reader) % 4 > 1", "incomplete"),
    ],
)
def test_designs_are_named_and_dbm_refuses_them(kept, design):
    frame = study(readers=4, cases=40).query(kept)
    assert mrmc.analyze(frame).design == design
    with pytest.raises(NotEstimableError, match="fully crossed"):
        mrmc.analyze(frame, method="dbm")


@pytest.mark.parametrize("method", ["or", "ustat"])
@pytest.mark.parametrize("fom", ["auc", "recall_rate"])
def test_non_inferiority_is_shown_just_where_the_interval_clears_the_margin(method, fom):
    def tested(margin):
        found = mrmc.analyze(study(cases=30), fom, threshold=3, method=method, margin=margin)
        return found.differences[0]

    test = tested(None).test
    edge = -test.ci_low if fom == "auc" else test.ci_high
    assert tested(edge).non_inferiority.p == pytest.approx(0.025)
    assert tested(edge).claim_p == pytest.approx(0.05)
    assert [tested(edge * x).non_inferiority.shown for x in (0.99, 1.01)] == [False, True]


def test_a_margin_of_log_time_is_a_share():
    high = mrmc.analyze(study(cases=60), "log_time").differences[0].ratio.ci_high
    (found,) = mrmc.analyze(study(cases=60), "log_time", margin=high - 1).differences
    assert found.non_inferiority.p == pytest.approx(0.025)


def test_the_reference_arm_is_subtracted():
    usual, turned = (mrmc.analyze(study(), reference=arm).differences[0] for arm in (None, "a"))
    assert (turned.a, turned.b, turned.test.estimate) == ("b", "a", -usual.test.estimate)


def test_a_frame_may_hold_words():
    frame = study()
    worded = frame.rename(columns={"arm": "modality"}).assign(
        truth=frame["truth"].map({1: "cancer", 0: "normal"}),
        rating=frame["rating"].map(dict(enumerate(["2", "3", "4a", "4B", "5"], 1))),
    )
    assert mrmc.analyze(worded).differences == mrmc.analyze(frame).differences


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fom": "f1"}, "must be one of"),
        ({"fom": "ppv"}, "needs a threshold"),
        ({"fom": "wafroc"}, "marks"),
        ({"fom": "time", "method": "ustat"}, "not a U-statistic"),
        ({"fom": "partial_auc", "covariance": "delong"}, "AUC alone"),
        ({"method": "ustat", "inference": "frrc"}, "as random"),
        ({"margin": -0.05}, "above 0"),
        ({"margin": 5}, "as 0.05"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"specificity": 80}, "below 1"),
        ({"reference": "c"}, "The arms are: a, b"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        mrmc.analyze(study(), **options)


def test_only_small_studies_carry_the_caution():
    sizes = [(6, 160), (5, 160), (6, 158)]
    assert [len(mrmc.analyze(study(0, *size)).cautions) for size in sizes] == [0, 1, 1]


def test_a_result_prints_and_plots_with_names_kept_as_text():
    frame = study()
    analysis = mrmc.analyze(frame.assign(arm=frame["arm"].map({"a": r"$\x$", "b": "_b"})))
    assert f"{analysis.differences[0].test.estimate:.4f}" in repr(analysis)
    assert list(analysis.table().index) == [r"$\x$", "_b", r"$\x$ minus _b"]
    figure = analysis.plot()
    figure.savefig(io.BytesIO(), format="svg")
    assert len(figure.legends[0].texts) == 2
    plotted = figure.axes[0].lines[1].get_xdata()
    assert list(plotted[:-1]) == list(pd.DataFrame(analysis.by_reader).loc["_b"])
