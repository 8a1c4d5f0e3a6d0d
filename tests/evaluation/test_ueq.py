import json

import numpy as np
import pytest

from evaluation import ueq
from evaluation.errors import InputError


def analyse(path):
    return ueq.analyze(ueq.read_responses(path.read_bytes()))


@pytest.mark.parametrize("name", ["auth-3d", "auth-google", "official-example", "synthetic-table6"])
def test_matches_the_official_workbook(data, name):
    expected = json.loads((data / f"ueq/response-sets/{name}.expected.json").read_text())["scales"]
    scales = analyse(data / f"ueq/response-sets/{name}.csv").scales
    assert list(scales) == list(expected)
    for name, scale in scales.items():
        want = expected[name]
        assert (scale.mean, scale.sd, scale.alpha, scale.ci_low, scale.ci_high) == pytest.approx(
            (want["mean"], want["sd"], want["alpha"], *want["ci"]), abs=1e-9
        )
        assert scale.benchmark == want["benchmark"]


def test_missing_answers_are_skipped_as_in_the_workbook(data):
    expected = json.loads((data / "ueq/response-sets/with-missing.expected.json").read_text())[
        "scales"
    ]
    for name, scale in analyse(data / "ueq/response-sets/with-missing.csv").scales.items():
        want = [expected[name][key] for key in ("mean", "sd", "alpha")]
        assert [scale.mean, scale.sd, scale.alpha] == pytest.approx(want, abs=1e-9)


def test_bina_tables_6_and_7(data):
    paper = json.loads((data / "ueq/bina-tables.json").read_text())
    scales = analyse(data / "ueq/response-sets/synthetic-table6.csv").scales
    assert {name: each.benchmark for name, each in scales.items()} == paper["table7_benchmark"][
        "printed"
    ]
    for name, scale in scales.items():
        row = paper["table6_ueq"]["scales"][name]
        ours = {"mean": scale.mean, "sd": scale.sd, "ci_width": scale.ci_high - scale.ci_low}
        assert {key: round(value, 3) for key, value in ours.items()} == row["printed"]
        assert scale.t_ci_high - scale.t_ci_low == pytest.approx(row["ci_width_student_t"])


def test_a_forms_export_reads_like_the_plain_sheet(data):
    assert analyse(data / "ueq/samples/google-forms.csv") == analyse(
        data / "ueq/response-sets/auth-google.csv"
    )


def test_already_transformed_answers_are_refused(data):
    with pytest.raises(InputError, match=r"Row \d+, column .* is not an answer from 1 to 7"):
        analyse(data / "ueq/samples/workbook-data-sheet-invalid.csv")


def test_a_tie_with_a_border_takes_the_lower_category():
    answers = np.full((1, 26), np.nan)
    answers[0, [1, 3]] = 6, 2  # Perspicuity 2.00, the border of Excellent.
    (scale,) = ueq.analyze(answers).scales.values()
    assert (scale.mean, scale.benchmark, scale.sd, scale.ci_low, scale.alpha) == (
        2,
        "good",
        None,
        None,
        None,
    )
