"""The analysis against the official workbooks' own cells, the BINA paper and SciPy."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evaluation import ueq
from evaluation.errors import InputError

FULL = ["auth-3d", "auth-google", "official-example", "synthetic-table6", "with-missing"]
SHORT = ueq.load_questionnaire("ueq-s")


def read(data, name):
    return ueq.read_responses((data / f"ueq/response-sets/{name}.csv").read_bytes())


def expected(data, name):
    return json.loads((data / f"ueq/response-sets/{name}.expected.json").read_text())


def rows(data, name):
    with (data / "ueq" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def assert_same(result, cells):
    ours = dict(vars(result))
    ours["ci_half_width"] = result.ci_high and result.ci_high - result.mean
    ours["ci"] = [result.ci_low, result.ci_high]
    ours["alpha_ci"] = [ours.get("alpha_ci_low"), ours.get("alpha_ci_high")]
    ours["counts_minus3_to_plus3"] = ours.get("counts")
    ours["sample_size_e0.5_p0.05"] = ueq.sample_size(result.sd)
    for key in cells.keys() - {"item", "lambda2"}:
        assert ours[key] == pytest.approx(cells[key], abs=1e-9), key


@pytest.mark.parametrize("name", [*FULL, "short-45", "short-border-tie"])
def test_matches_the_official_workbook(data, name):
    want, responses = expected(data, name), read(data, name).responses
    analysis = ueq.analyze(responses, benchmark=want["benchmark_edition"])
    assert (analysis.respondents, list(analysis.scales)) == (want["n_rows"], list(want["scales"]))
    for scale, cells in want["scales"].items():
        assert_same(analysis.scales[scale], cells)
        means = want["respondents"]["scale_means"][scale]
        assert responses.scale_scores[scale].tolist() == pytest.approx(means, abs=1e-9)
    for cells, item in zip(want["items"], analysis.items.values(), strict=True):
        assert_same(item, cells)
    qualities = {key.removesuffix("_quality"): want[key] for key in want if "_quality" in key}
    assert analysis.qualities == pytest.approx(qualities, abs=1e-9)
    flags, people = responses.flags, want["respondents"]
    assert flags["inconsistent_scales"].tolist() == people["inconsistent_scales"]
    if "max_identical_answers" in people:
        assert flags["same_answers"].tolist() == people["max_identical_answers"]
    assert (analysis.kpi is not None) == ("kpi" in want)
    if analysis.kpi:
        assert_same(analysis.kpi, want["kpi"])


@pytest.mark.parametrize("name", FULL)
def test_lambda_2_differs_from_the_workbook_only_by_its_divisor(data, name):
    responses = read(data, name).responses
    for scale, ours in ueq.analyze(responses).scales.items():
        items = np.ma.masked_invalid(responses.scores[responses.questionnaire.scale_items[scale]])
        k, squares = items.shape[1], {0: 0, 1: 0}
        for a, b in zip(*np.triu_indices(k, 1), strict=True):
            both = np.ma.compress_rows(items[:, [a, b]])
            for ddof in squares:
                squares[ddof] += 2 * np.cov(both.T, ddof=ddof)[0, 1] ** 2
        cells = expected(data, name)["scales"][scale]
        population, sample = (
            cells["lambda1"] + np.sqrt(k / (k - 1) * each) / (k**2 * cells["variance"])
            for each in squares.values()
        )
        workbook = sample if scale == "perspicuity" else population
        assert (ours.lambda2, cells["lambda2"]) == pytest.approx((sample, workbook), abs=1e-9)


def test_an_interval_uses_the_people_who_answered_its_scale():
    answers = np.array(ueq.simulate_responses(ueq.load_questionnaire(), 12, 0), dtype=float)
    answers[:5, [2, 9, 14, 25]] = np.nan
    scores = ((answers[5:, [2, 9, 14, 25]] - 4) * [-1, -1, 1, 1]).mean(axis=1)
    novelty = ueq.analyze(answers).scales["novelty"]
    normal = stats.norm.interval(0.95, scores.mean(), stats.sem(scores))
    student = stats.t.interval(0.95, 6, scores.mean(), stats.sem(scores))
    ours = novelty.n, novelty.ci_low, novelty.ci_high, novelty.t_ci_low, novelty.t_ci_high
    assert ours == pytest.approx((7, *normal, *student))


def test_two_products_match_the_comparison_workbook(data):
    file, want = read(data, "official-compare-example"), expected(data, "official-compare-example")
    comparison = ueq.report(file.responses, file.groups).comparison
    for scale, cells in want["scales"].items():
        assert comparison.scales[scale].difference.p == pytest.approx(cells["p"], abs=1e-9)
        assert_same(comparison.scales[scale].a, cells["product1"])
        assert_same(comparison.scales[scale].b, cells["product2"])


def test_the_same_people_are_paired_by_name():
    a, b = (np.array(ueq.simulate_responses(SHORT, 6, seed)) for seed in (1, 2))
    first = ueq.Responses.of(a, SHORT, people=list("abcdef"))
    comparison = ueq.compare(first, ueq.Responses.of(b, SHORT, people=list("edcbaz")))
    want = stats.ttest_rel(a[:5].mean(axis=1), b[4::-1].mean(axis=1))
    ours = comparison.scales["overall"].difference
    assert (ours.t, ours.p, comparison.left_out) == pytest.approx((want.statistic, want.pvalue, 2))
    assert not ueq.compare(first, ueq.Responses.of(b, SHORT)).is_paired
    with pytest.raises(InputError, match="“a” answered twice"):
        ueq.compare(first, ueq.Responses.of(b, SHORT, people=list("aabcde")))


def test_bina_tables_6_and_7_and_its_sample_size(data):
    paper = json.loads((data / "ueq/bina-tables.json").read_text())
    for name, scale in ueq.analyze(read(data, "synthetic-table6").responses).scales.items():
        row, editions = paper["table6_ueq"]["scales"][name], paper["table7_benchmark"]["by_edition"]
        ours = {"mean": scale.mean, "sd": scale.sd, "ci_width": scale.ci_high - scale.ci_low}
        assert {key: round(value, 3) for key, value in ours.items()} == row["printed"]
        assert scale.t_ci_high - scale.t_ci_low == pytest.approx(row["ci_width_student_t"])
        assert scale.benchmark == paper["table7_benchmark"]["printed"][name]
        assert scale.by_edition == {edition: each[name] for edition, each in editions.items()}
    assert ueq.planned_width(10) == pytest.approx(paper["sample_size"]["width_at_n10"])


def test_suspicious_responses_stay_unless_excluded():
    careful = [[6] * 8, [5, 6] * 4]
    responses = ueq.Responses.of([*careful, [4] * 8, [1, 7] * 4, [1, 7, *[5] * 6]], SHORT)
    assert responses.flags["suspicious"].tolist() == [False, False, True, True, False]
    assert ueq.report(responses).analysis.respondents == 5
    assert ueq.report(responses, exclude_suspicious=True).analysis.respondents == 3
    full = ueq.Responses.of([[4] * same + ([3, 5] * 6)[: 26 - same] for same in (15, 16)])
    assert full.flags["suspicious"].tolist() == [False, True]


def test_definitions_hold_the_published_borders_and_only_sound_translations(data):
    for row in rows(data, "benchmarks.csv"):
        questionnaire = SHORT if "short" in row["edition"] else ueq.load_questionnaire()
        borders = tuple(float(value) for key, value in row.items() if key.endswith("_above"))
        assert questionnaire.benchmarks[row["edition"]].borders[row["scale"]] == borders
    languages, published = ueq.load_questionnaire().languages, rows(data, "translations.csv")
    unsound = {r["code"] for r in published if r["known_defect"][:14] not in ("", "sides reversed")}
    assert set(languages) == {row["code"] for row in published} - unsound
    for row in (each for each in published if each["code"] in languages):
        pair = (row["right"], row["left"]) if row["known_defect"] else (row["left"], row["right"])
        assert languages[row["code"]].pairs[int(row["item"]) - 1] == pair
    assert SHORT.languages["de"].pairs[3] == ("verwirrend", "übersichtlich")


@given(
    st.lists(st.lists(st.sampled_from([None, *range(1, 8)]), min_size=8, max_size=8), max_size=5)
)
def test_any_answers_give_numbers_or_nothing_but_never_nan(answers):
    responses = ueq.Responses.of([[4, *[None] * 7], *answers], SHORT)
    report = ueq.report(responses, ["ab"[at % 2] for at in range(len(responses))])
    assert json.loads(json.dumps(report.as_dict(), allow_nan=False))["respondents"] >= 1
    assert "nan" not in str(report).lower().split()
