import numpy as np
import pytest
import timm
import torch
from pytorch_grad_cam import GradCAMPlusPlus
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget
from sklearn.ensemble import AdaBoostClassifier

from evaluation.errors import InputError
from inference.gradcam import grad_cam_plus_plus
from inference.interface import Breast, Example
from inference.networks import create_network, use_onednn
from inference.vitgemc.config import PRESETS
from inference.vitgemc.head_fitting import candidates, fit_head
from inference.vitgemc.model import ViTGEMC, as_grey
from inference.vitgemc.preprocess import prepare_pair
from inference.vitgemc.training import train
from tests.factories import breast_pixels

QUICK = PRESETS["tiny"].model_copy(update={"view_rows": 64, "epochs": 1})


def examples(dataset, patients=12, start=0):
    def load(seed):
        pixels = breast_pixels(seed)
        if dataset == "striped":
            pixels[::16] = pixels[1::16] = pixels[2::16] = 20
        return Breast("L", {"CC": pixels, "MLO": pixels})

    return [
        Example(lambda n=n: load(n), bool(n % 2), f"{dataset}{n}", dataset)
        for n in range(start, start + patients)
    ]


def fit(training, seed=0):
    return train(training, QUICK, seed, lambda done, doing: None)


@pytest.fixture(scope="module")
def model():
    return fit(examples("plain") + examples("striped"))


def test_unseen_breasts_go_to_their_own_datasets_expert(model):
    for dataset in ("plain", "striped"):
        for example in examples(dataset, 4, start=100):
            assert (
                model.route(as_grey(prepare_pair(example.load(), 64).pixels[None])).dataset
                == dataset
            )


def test_a_saved_model_predicts_the_same_and_holds_no_pickle(model, tmp_path):
    model.save(tmp_path)
    breast = examples("plain", 1, start=50)[0].load()
    before, after = model.predict(breast), ViTGEMC.load(tmp_path).predict(breast)
    assert before.probability == after.probability
    assert np.array_equal(before.heatmaps["MLO"].values, after.heatmaps["MLO"].values)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_an_expert_depends_only_on_its_dataset_and_the_seed(model):
    alone, reseeded = (fit(examples("striped"), seed).experts[0].head.weights for seed in (0, 1))
    assert np.array_equal(alone, model.experts[1].head.weights)
    assert not np.array_equal(alone, reseeded)


def test_one_view_is_enough(model):
    prediction = model.predict(Breast("R", {"MLO": breast_pixels(3, "R")}))
    assert 0 < prediction.probability < 1
    assert list(prediction.heatmaps) == ["MLO"]


def test_too_few_cancers_are_refused_before_any_work():
    with pytest.raises(InputError, match="at least 5 patients with a malignant"):
        fit(examples("plain", 8))


def test_missing_weights_are_an_error_and_not_a_random_start(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        create_network(
            "resnet10t", {"pretrained_cfg_overlay": {"file": tmp_path / "absent"}}, pretrained=True
        )


@pytest.mark.parametrize("side", ["L", "R"])
def test_a_heatmap_lands_on_its_pixels_through_crop_mirror_and_join(side):
    image = np.zeros((400, 300), dtype=np.uint8)
    image[50:350, 100:280] = 80
    image[10:20, 10:60] = 200  # A label, which the crop must drop.
    spotted = image.copy()
    spotted[118:123, 238:243] = 255
    pair = prepare_pair(Breast(side, {"CC": image, "MLO": spotted}), 200)
    heatmap = pair.heatmaps(pair.pixels)["MLO"]
    row, column = np.argwhere(heatmap.values > 200).mean(axis=0) + 0.5
    left, top, right, bottom = heatmap.box
    assert 300 * (left + column / 100 * (right - left)) == pytest.approx(240.5, abs=1.5)
    assert 400 * (top + row / 200 * (bottom - top)) == pytest.approx(120.5, abs=1.5)


def test_the_fast_path_equals_eager_torch_and_the_grad_cam_package(monkeypatch):
    monkeypatch.setattr("inference.networks._BAND_BYTES", 200_000)
    torch.manual_seed(0)
    network = timm.create_model(
        "convnext_atto", num_classes=1, conv_mlp=False, ls_init_value=0.5
    ).eval()
    images = torch.randn(2, 3, 160, 160)
    reference = GradCAMPlusPlus(network, [network.stages[-1]])
    reference.get_target_width_height = lambda _: (5, 5)
    expected_maps = reference(images, [RawScoresOutputTarget()] * 2)
    expected_scores = network(images).detach()

    use_onednn(network.requires_grad_(False))
    maps = grad_cam_plus_plus(network.forward_features(images), network.forward_head)
    assert maps.numpy() == pytest.approx(expected_maps, abs=1e-3)
    assert network(images).numpy() == pytest.approx(expected_scores.numpy(), abs=1e-4)


def test_stored_stumps_score_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    features, unseen = rng.normal(size=(2, 80, 6)).astype(np.float32)
    labels = features[:, 0] ** 2 + rng.normal(size=80) > 1
    expected = (
        AdaBoostClassifier(n_estimators=100, random_state=0)
        .fit(features, labels)
        .decision_function(unseen)
    )
    assert 2 * candidates(features, labels, 0)[1].score(unseen) == pytest.approx(expected, abs=1e-5)


def test_failed_validation_gives_flat_probabilities_and_not_reversed_ones():
    labels = np.arange(40) % 2 == 1
    features = np.where(labels, 1, -1).astype(np.float32)[:, None]
    features[30:] *= -1
    head = fit_head(features, labels, [(np.arange(30), np.arange(30, 40))], seed=0)
    benign, malignant = head.probability(np.float32([[-1], [1]]))
    assert head.validation_auc == 0
    assert 0.45 < benign < malignant < 0.55
