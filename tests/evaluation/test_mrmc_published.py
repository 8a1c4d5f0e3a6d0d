"""Against the figures of MRMCaov, RJafroc and the BINA paper."""

import json

import pytest

from evaluation import mrmc

STUDIES = [
    "kundel",
    "ruschin",
    "synthetic_reading_time",
    "vandyke",
    "vandyke_cases_in_modality",
    "vandyke_cases_in_reader",
    "viper_challenge_high",
    "viper_screening_low",
    "zanca_roc",
]
FIGURES = {
    "auc": "auc",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "mean_seconds": "time",
}


def flatten(analysis):
    flat = {
        f"fom/{arm}/{r}": x for r, arms in analysis.by_reader.items() for arm, x in arms.items()
    }
    estimates = {f"mean/{arm}": mean for arm, mean in analysis.means.items()}
    estimates |= {f"diff/{each.a}/{each.b}": each.test for each in analysis.differences}
    return flat | {
        f"{key}/{name}": x for key, each in estimates.items() for name, x in each.as_dict().items()
    }


@pytest.mark.parametrize("name", STUDIES)
def test_matches_every_jackknife_analysis_of_the_peers(data, name):
    content = (data / f"mrmc/{name}.csv").read_bytes()
    references = [
        each
        for each in json.loads((data / f"mrmc/{name}.expected.json").read_text())["analyses"]
        if (each["method"], each["status"]) == ("or", "ok")
        and each["options"]["covariance"] == "jackknife"
        and each["fom"]["name"] in FIGURES
    ]
    assert references
    for reference in references:
        fom = FIGURES[reference["fom"]["name"]]
        analysis = mrmc.analyze(
            mrmc.read_ratings(content, mrmc.FIGURES_OF_MERIT[fom].column),
            fom,
            threshold=reference["fom"].get("threshold"),
            inference=reference["options"]["inference"].lower(),
        )
        expected = {
            k: x
            for k, x in reference["expected"].items()
            if k.startswith(("fom/", "mean/", "diff/"))
        }
        ours = flatten(analysis)
        assert {key: ours[key] for key in expected} == pytest.approx(
            expected, rel=reference["rtol"]
        ), reference["id"]


def test_van_dyke(data):
    analysis = mrmc.analyze(mrmc.read_ratings((data / "mrmc/vandyke.csv").read_bytes()))
    assert round(analysis.differences[0].test.p, 7) == 0.0516657


def test_bina_table_4(data):
    table = json.loads((data / "ueq/bina-tables.json").read_text())["table4_accuracy"]
    test = mrmc.paired_t_test(table["assisted"], table["unassisted"])
    assert (round(test.difference.t, 4), round(test.difference.p, 4)) == (0.4927, 0.6560)
    assert [round(x, 3) for x in (test.mean_b, test.sd_b, test.mean_a, test.sd_a)] == [
        0.769,
        0.024,
        0.8,
        0.147,
    ]


def test_bina_table_5(data):
    table = json.loads((data / "ueq/bina-tables.json").read_text())["table5_total_seconds"]
    test = mrmc.paired_t_test(table["assisted"], table["unassisted"])
    assert (round(test.difference.t, 4), round(test.difference.p, 4)) == (-4.5127, 0.0203)
    assert [round(x, 1) for x in (test.percent_change, test.sd_b, test.sd_a)] == [
        -19.5,
        104.2,
        80.3,
    ]
