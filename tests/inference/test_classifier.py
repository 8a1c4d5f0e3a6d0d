from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytorch_grad_cam import GradCAMPlusPlus
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget
from sklearn.ensemble import AdaBoostClassifier

from evaluation.errors import InputError
from inference.calibration import Calibration
from inference.classifier.config import PRESETS
from inference.classifier.head_fitting import fit_head, linear_head, with_stumps
from inference.classifier.model import Classifier, create_backbone, pool
from inference.classifier.preprocess import crop_views, network_images
from inference.classifier.spots import Spots
from inference.interface import Breast, Lesion
from inference.networks import as_grey, as_input, create_network, fingerprint, save_weights
from inference.splitting import validation_folds
from tests.inference.examples import BOX, breast, examples, load, train_part


def random_head(channels):
    features = np.random.default_rng(0).normal(size=(20, 2 * channels)).astype(np.float32)
    return linear_head(features, np.arange(20) % 2 == 0)


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize("side", ["L", "R"])
def test_a_heatmap_lands_on_its_pixels_through_crop_mirror_and_join(side, joined):
    image = np.zeros((400, 300), dtype=np.uint8)
    image[50:350, 100:280] = 80
    image[10:20, 10:60] = 200  # A label, which the crop must drop.
    spotted = image.copy()
    spotted[118:123, 238:243] = 255
    crops = crop_views(Breast(side, {"CC": image, "MLO": spotted}), 200)
    heatmap = crops.heatmaps(network_images(crops.pixels, joined=joined), joined=joined)["MLO"]
    row, column = np.argwhere(heatmap.values > 200).mean(axis=0) + 0.5
    left, top, right, bottom = heatmap.box
    assert 300 * (left + column / 100 * (right - left)) == pytest.approx(240.5, abs=1.5)
    assert 400 * (top + row / 200 * (bottom - top)) == pytest.approx(120.5, abs=1.5)


def test_a_resnets_heatmap_is_centred_on_what_it_responds_to():
    config = PRESETS["tiny"].changed({"views_joined": False})
    backbone = create_backbone(config, pretrained=False)
    for layer in backbone.modules():
        if isinstance(layer, torch.nn.Conv2d):  # Now it only blurs.
            torch.nn.init.constant_(layer.weight, 1 / layer.weight[0].numel())
        elif isinstance(layer, torch.nn.BatchNorm2d):
            torch.nn.init.ones_(layer.weight)
    head = replace(random_head(48), weights=np.repeat(np.float32([0, 1]), 48))
    model, errors = Classifier(config, backbone, head, Calibration()), []
    for shift in range(0, 16, 2):
        image = np.full((256, 128), 30, np.uint8)
        image[0, 0], image[100 + shift : 120 + shift, 46 + shift : 66 + shift] = 0, 255
        values = model.predict([Breast("L", {"CC": image})])[0].heatmaps["CC"].values
        cells = np.indices(values.shape) + 0.5
        centre = (cells * values).sum(axis=(1, 2)) / values.sum() * 256 / len(values)
        errors.append(centre - (110 + shift, 56 + shift))
    assert np.mean(errors, axis=0) == pytest.approx([0, 0], abs=2)  # A cell is 16 pixels.


def test_the_fast_path_equals_eager_torch_and_the_grad_cam_package(monkeypatch):
    monkeypatch.setattr("inference.onednn._BAND_BYTES", 20_000)
    torch.manual_seed(0)
    eager = timm.create_model("convnext_atto", num_classes=0, conv_mlp=False, ls_init_value=0.5)
    config = PRESETS["tiny"].changed({"backbone": "convnext_atto", "view_rows": 192})
    head, given = random_head(eager.num_features), breast(0, malignant=True)

    class Whole(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.backbone = eager

        def forward(self, images):
            return pool(eager.forward_features(images)) @ torch.tensor(head.weights)[:, None]

    pair = network_images(crop_views(given, 192).pixels, joined=True)
    images = as_input(as_grey(pair), eager).contiguous()
    with GradCAMPlusPlus(Whole().eval(), [eager.stages[-1]]) as reference:
        reference.get_target_width_height = lambda _: (6, 6)
        (expected_map,) = reference(images, [RawScoresOutputTarget()])
    expected = torch.sigmoid(Whole()(images) + float(head.bias[0])).item()

    (ours,) = Classifier(config, eager, head, Calibration()).predict([given])
    heatmap = np.hstack([each.values for each in ours.heatmaps.values()])
    assert heatmap == pytest.approx(expected_map, abs=1e-3)
    assert ours.probability == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("backbone", "options"),
    [
        ("swin_tiny_patch4_window7_224", {"depths": (1, 1, 1, 1), "embed_dim": 24}),
        ("vit_tiny_patch16_224", {"depth": 1}),
    ],
)
def test_transformers_serve_as_baselines_too(backbone, options, tmp_path):
    changes = {"backbone": backbone, "backbone_options": options, "view_rows": 128, "batch_size": 4}
    model = load("baseline-tiny", train_part(tmp_path, "baseline-tiny", **changes))
    rows, columns = model.predict([breast(50)])[0].heatmaps["CC"].values.shape
    assert rows == 2 * columns


def test_weights_come_from_a_folder_and_missing_ones_are_no_random_start(tmp_path):
    with pytest.raises(
        InputError, match=r"could not be loaded from .*resnet10t/model\.safetensors"
    ):
        create_network("resnet10t", {}, pretrained=True, folder=tmp_path)
    original = create_network("resnet10t", {}, pretrained=False)
    (tmp_path / "resnet10t").mkdir()
    save_weights(original, tmp_path / "resnet10t/model.safetensors")
    loaded = create_network("resnet10t", {}, pretrained=True, folder=tmp_path)
    assert fingerprint(loaded) == fingerprint(original)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epoch": "3"}, "no setting “epoch”"),
        ({"a.b": "3"}, "no setting “a.b”"),
        ({"learning_rate": "nan"}, "“learning_rate” cannot be used"),
        ({"backbone": "local-dir:/somewhere"}, "“backbone” cannot be used"),
        ({"backbone_options": {"checkpoint_path": "x"}}, "where weights come from"),
    ],
)
def test_bad_settings_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        PRESETS["cpu"].changed(changes)


def test_stored_stumps_score_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    features, unseen = rng.normal(size=(2, 80, 6)).astype(np.float32)
    labels = features[:, 0] ** 2 + rng.normal(size=80) > 1
    reference = AdaBoostClassifier(n_estimators=100, random_state=0).fit(features[:, :3], labels)
    ours = with_stumps(linear_head(features, labels), features, labels, seed=0)
    expected = reference.decision_function(unseen[:, :3])
    assert 2 * ours.score(unseen) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("power", "kind"), [(1, "linear"), (2, "AdaBoost")])
def test_validation_chooses_the_head(power, kind):
    features = np.random.default_rng(0).normal(size=(120, 1, 6)).astype(np.float32)
    labels = (features[:, 0, :3] ** power).sum(axis=1) > power - 0.5
    fold = (np.arange(70), np.arange(70, 120))
    assert fit_head(features, labels, [fold], "best", seed=0)[0].kind == kind


@pytest.mark.parametrize("joined", [True, False])
def test_a_cancers_cells_are_found_through_crop_and_mirror(joined):
    image = np.zeros((400, 300), dtype=np.uint8)
    image[40:360, 140:300] = 80
    spotted = image.copy()
    spotted[120:160, 180:220] = 255
    image[40, 140] = 255
    crops = crop_views(Breast("R", {"CC": image, "MLO": spotted}), 32)
    grey = network_images(crops.pixels, joined=joined)[:, None] / 255
    maps = np.concatenate([grey, 1 - grey], axis=1).astype(np.float32)
    lesions = [Lesion("MLO", (0.6, 0.3, 220 / 300, 0.4)), Lesion("CC", BOX, malignant=False)]
    example = replace(examples()[1], lesions=lesions)
    cells, _ = Spots([example], [crops.as_arrays()], [{"maps": maps}], joined, 0).samples([0])
    assert cells[:, 0] == pytest.approx([1] * 16, abs=1e-3)


def test_calibration_recovers_the_true_probability():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    labels = rng.uniform(size=scores.size) < 1 / (1 + np.exp(2 - 3 * scores))
    calibration = Calibration.fit(scores, labels)
    assert (calibration.slope, calibration.intercept) == pytest.approx((3, -2), abs=0.12)


def test_failed_validation_gives_flat_probabilities_and_not_reversed_ones():
    labels = np.arange(10) % 2 == 1
    calibration = Calibration.fit(np.where(labels, -1.0, 1.0), labels)
    assert calibration.validation_auc == 0
    assert 0.45 < calibration.decide(-1)[0] < calibration.decide(1)[0] < 0.55


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=3), min_size=5, max_size=30))
def test_validation_folds_part_patients_and_hold_both_classes(patients):
    (template,) = examples(patients=1)
    breasts = [
        replace(template, patient=str(number), malignant=truth)
        for number, own in enumerate(patients)
        for truth in own
    ]
    if min(sum(truth in own for own in patients) for truth in (True, False)) < 5:
        with pytest.raises(InputError, match="at least 5 patients"):
            validation_folds(breasts, seed=0)
        return
    for fit, check in validation_folds(breasts, seed=0):
        assert not {breasts[at].patient for at in fit} & {breasts[at].patient for at in check}
        assert {breasts[at].malignant for at in check} == {True, False}
