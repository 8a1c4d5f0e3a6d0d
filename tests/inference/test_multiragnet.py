from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

from inference.multiragnet.config import PRESETS
from inference.multiragnet.model import create
from inference.multiragnet.network import NOBODY, Bank
from inference.multiragnet.preprocess import Template
from tests.inference.examples import breast, load, train_part

TINY = "multiragnet-tiny"


def test_retrieval_is_a_softmax_over_the_nearest_of_other_patients():
    bank = Bank(4, 2).requires_grad_(False)
    bank.embeddings[:] = torch.tensor([[2, 0], [3, 4], [0, 1], [-1, 0]])
    bank.patients[:] = torch.tensor([7, 8, 9, 9])
    bank.diagnosis.weight.zero_()
    queries, patients = torch.tensor([[1.0, 0], [1, 0]]), torch.tensor([NOBODY, 7])
    assert bank.nearest(queries, patients, 2)[1].tolist() == [[0, 1], [1, 2]]
    assert 0 not in bank.nearest(queries, patients, 4)[1][1]
    share = np.exp(0.6) / (np.exp(0.6) + 1)
    assert bank(queries, patients, 2)[1, 0].tolist() == pytest.approx([3 * share, 3 * share + 1])


def test_no_training_image_ever_retrieves_its_own_patient(tmp_path, monkeypatch):
    nearest, asked = Bank.nearest, []

    def watched(bank, queries, patients, count):
        found = nearest(bank, queries, patients, count)
        asked.extend(patients.tolist())
        assert not (bank.patients[found[1]] == patients[:, None]).any()
        return found

    monkeypatch.setattr(Bank, "nearest", watched)
    model = load(TINY, train_part(tmp_path, TINY))
    assert set(asked) == set(range(12))
    owners = [int(image.strip("plainCMLO")) for image in model.bank_images]
    assert model.network.bank.patients.tolist() == owners


def test_matching_gives_any_exposure_the_training_histogram():
    rng = np.random.default_rng(0)
    training, dark = (
        rng.normal(*each, (200, 200)).astype(np.uint8) for each in [(150, 20), (80, 15)]
    )
    dark[:50] = 0
    template = Template.fit([training])
    matched = template.match(dark)
    assert not matched[:50].any()
    assert ks_2samp(matched[50:].ravel(), training.ravel()).statistic < 0.04
    scores = template.z_scores(matched[50:] / 255)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.15)


@pytest.mark.parametrize(
    "changes",
    [
        {"tune_encoder": True, "window_patches": 0, "use_clinical": True},
        {"use_retrieval": False},
        {"use_retrieval": False, "use_clinical": True, "fusion": "sum", "use_transformer": False},
    ],
)
def test_ablations_train_and_predict(changes, tmp_path):
    model = load(TINY, train_part(tmp_path, TINY, **changes))
    one, other = model.read([breast(30), replace(breast(30), age=90)])
    assert bool(one["CC"].similar) == changes.get("use_retrieval", True)
    assert np.array_equal(one["CC"].masks, other["CC"].masks) != changes.get("use_clinical", False)


def test_the_paper_preset_is_near_the_published_89_million_parameters(monkeypatch):
    monkeypatch.setattr("inference.networks.best_device", lambda: torch.device("meta"))
    with torch.device("meta"):
        network = create(PRESETS["paper"], bank_size=1, pretrained=False)
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(89.1e6, rel=0.02)
