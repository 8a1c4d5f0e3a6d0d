"""Against the figures of MRMCaov, iMRMC, RJafroc, MRMCsamplesize, irr and the BINA paper."""

import json
from functools import cache

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.harness.data import REFERENCE_DATA
from evaluation import mrmc

FOLDER = REFERENCE_DATA / "mrmc"
OUR_NAMES = {"mean_seconds": "time", "mean_log_seconds": "log_time", "highest_rating_auc": "auc"}
NOT_OFFERED = {"proper_binormal_auc", "wafroc1", "mle"}


def references():
    for path in sorted(FOLDER.glob("*.expected.json")):
        document = json.loads(path.read_text())
        for each in document["analyses"]:
            asked = {each["fom"]["name"], each["options"].get("moments")}
            if each["status"] == "ok" and asked.isdisjoint(NOT_OFFERED):
                name = document["dataset"]
                yield pytest.param(name, each, id=f"{name}-{each['id']}")


@cache
def load(name, column):
    if (marks := FOLDER / f"{name}_marks.csv").exists():
        truth = (FOLDER / f"{name}_truth.csv").read_bytes()
        return mrmc.load_ratings(marks.read_bytes(), truth_data=truth)
    return mrmc.load_ratings((FOLDER / f"{name}.csv").read_bytes(), [column])


def analysed(name, reference):
    figure, options = reference["fom"], reference["options"]
    fom = OUR_NAMES.get(figure["name"], figure["name"])
    ratings = load(name, mrmc.FIGURES_OF_MERIT[fom].column)
    method = reference["method"].removesuffix("_binary")
    given = {
        "threshold": figure.get("threshold"),
        "specificity": figure.get("specificity", 0.8),
        "method": method if method in mrmc.METHODS else "or",
        "covariance": options.get("covariance", "").lower() or None,
        "inference": options.get("inference", "rrrc").lower(),
        "marks": ratings.marks,
        "lesions": ratings.lesions,
    }
    if "ai_reader" in options:
        reads = ratings.reads.assign(arm="readers")
        return mrmc.standalone(reads, options["ai_reader"], fom, **given)["readers"]
    return mrmc.analyze(ratings.reads, fom, **given)


def flatten(analysis):
    flat = {f"ms/{name}": x for name, x in analysis.mean_squares.items()}
    flat |= {f"var/{name}": x for name, x in analysis.variance_components.items()}
    for reader, arms in analysis.reader_estimates.items():
        for arm, each in arms.items():
            flat |= {f"fom/{arm}/{reader}": each.estimate, f"fom_se/{arm}/{reader}": each.se}
    estimates = {f"mean/{arm}": mean for arm, mean in analysis.means.items()}
    for each in analysis.differences:
        estimates[f"diff/{each.a}/{each.b}"] = each.test
        estimates |= {f"reader_diff/{each.a}/{each.b}/{r}": x for r, x in each.by_reader.items()}
    for key, each in estimates.items():
        flat |= {f"{key}/{name}": x for name, x in each.as_dict().items()}
        if each.se:
            low, high = norm.interval(0.95, each.estimate, each.se)
            flat |= {f"{key}/ci_low_normal": low, f"{key}/ci_high_normal": high}
            flat |= {f"{key}/variance": each.se**2, f"{key}/p_normal": 2 * norm.sf(abs(each.t))}
    if analysis.method == "ustat":
        flat |= {f"mean/{arm}/variance": flat[f"var/Var({arm})"] for arm in analysis.means}
    if test := analysis.overall_test:
        flat |= {"test/df1": test.df1, "test/df2": test.df2, "test/p": test.p}
        flat["test/F" if test.df2 else "test/chi2"] = test.statistic
    return {key.replace(mrmc.STANDALONE, "ai"): x for key, x in flat.items()}


def comparison(name, reference):
    return flatten(analysed(name, reference))


def standalone(name, reference):
    """RJafroc subtracts the other way, and gives the covariances of the differences."""
    ours = comparison(name, reference)
    ours |= {key.replace("fom/readers", "fom/1"): x for key, x in ours.items()}
    theirs = {
        "estimate": -ours["diff/ai/readers/estimate"],
        "ci_low": -ours["diff/ai/readers/ci_high"],
        "ci_high": -ours["diff/ai/readers/ci_low"],
    } | {key: ours[f"diff/ai/readers/{key}"] for key in ("se", "df", "p")}
    return (
        ours
        | {f"diff/readers/ai/{key}": x for key, x in theirs.items()}
        | {
            "fom/1/1": ours["mean/ai/estimate"],
            "var/Var": 2 * (ours["var/Var"] - ours["var/Cov1"]),
            "var/Cov2": 2 * (ours["var/Cov2"] - ours["var/Cov3"]),
        }
    )


def planned(name, reference, inference):
    options, pilot = reference["options"], mrmc.Variability.from_pilot(analysed(name, reference))
    return mrmc.Plan(pilot, options["effect"], options["alpha"], inference=inference.lower())


def power(name, reference):
    size, flat = (reference["options"]["readers"], reference["options"]["cases"]), {}
    for inference in ("RRRC", "FRRC", "RRFC"):
        plan = planned(name, reference, inference)
        shift, df = plan.distribution(*size)
        found = {"power": plan.power(*size), "ncp": np.square(shift), "df2": df}
        flat |= {f"power/{inference}/{key}": float(x) for key, x in found.items()}
    return flat


def sample_size(name, reference):
    options = reference["options"]
    plan = planned(name, reference, options["inference"])
    size = plan.sample_size(options["readers"], options["power"])
    return {"size/cases": size.cases, "size/power": size.power}


def sample_size_no_pilot(_, reference):
    options = reference["options"]
    size = mrmc.sample_size_from_ranges(
        *(options[key] for key in ("J", "theta", "delta", "rangeb", "rangew")),
        fom=reference["fom"]["name"],
        healthy_per_diseased=options["R"],
        arm_correlation=options["r1"],
    )
    return {
        "size/diseased": size.diseased,
        "size/nondiseased": size.healthy,
        "size/cases": size.diseased + size.healthy,
        "var/VarTR": size.var_tr,
        "var/Var": size.var,
    }


def agreement(name, reference):
    arms = mrmc.agreement(load(name, "rating").reads, reference["fom"]["threshold"])
    return {
        f"agreement/{arm}/{key}": x
        for arm, each in arms.items()
        for key, x in {
            "fleiss_kappa": each.fleiss_kappa,
            "light_kappa": each.light_kappa,
            "icc_a1": each.icc.estimate,
            "icc_ci_low": each.icc.ci_low,
            "icc_ci_high": each.icc.ci_high,
        }.items()
    }


OURS = dict.fromkeys(("or", "dbm", "ustat", "ustat_binary"), comparison) | {
    each.__name__: each
    for each in (standalone, power, sample_size, sample_size_no_pilot, agreement)
}


@pytest.mark.parametrize(("name", "reference"), list(references()))
def test_matches_the_peers(name, reference):
    ours = OURS[reference["method"]](name, reference)
    expected = {
        key: x
        for key, x in reference["expected"].items()
        if not key.startswith(("moment/", "coeff/"))
    }
    numbers = {key: x for key, x in expected.items() if x is not None}
    assert numbers
    assert {key: ours.get(key) for key in numbers} == pytest.approx(
        numbers, rel=reference["rtol"], abs=1e-12
    )
    for key in expected.keys() - numbers.keys():
        assert ours.get(key) is not None or ours[f"{key.rpartition('/')[0]}/reason"]


@pytest.mark.parametrize(
    ("name", "design"),
    [
        ("vandyke", "fully crossed"),
        ("vandyke_cases_in_modality", "cases nested in arm"),
        ("vandyke_cases_in_reader", "cases nested in reader"),
        ("kundel", "partly paired"),
        ("viper_screening_low", "split-plot, with missing reads"),
        ("cardiac_ct", "split-plot, with missing reads"),
    ],
)
def test_names_the_design(data, name, design):
    assert mrmc.analyze(load(name, "rating").reads).design == design


def test_says_why_the_methods_disagree_on_viper(data):
    note = mrmc.analyze(load("viper_challenge_high", "rating").reads).notes[0]
    assert "not significant (p 0.0639)" in note
    assert "significant (p 0.0470) by U-statistics" in note
    assert "weigh readers by their reads" in note


@pytest.mark.parametrize(
    ("name", "fom", "means"),
    [
        ("imrmc_current.imrmc", "auc", [0.704375, 0.7585]),
        ("imrmc_legacy_vandyke.imrmc", "auc", [0.897037037037, 0.940837359098]),
        ("mrmcaov_vandyke.csv", "auc", [0.897037037037, 0.940837359098]),
        ("rjafroc_roc_toy.xlsx", "auc", [0.92, 0.92]),
        ("rjafroc_froc_toy.xlsx", "wafroc", [0.697777777778, 0.574444444444]),
        ("rjafroc_froc_old_layout.xlsx", "wafroc", [0.767021276596, 0.824172576832]),
    ],
)
def test_reads_the_peers_own_files(data, name, fom, means):
    ratings = mrmc.load_ratings((FOLDER / "formats" / name).read_bytes())
    (analysis,) = mrmc.report(ratings, [fom]).endpoints
    assert [each.estimate for each in analysis.means.values()] == pytest.approx(means)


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
