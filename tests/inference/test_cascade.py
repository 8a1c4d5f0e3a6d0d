from typing import get_args

import numpy as np
import pytest
import torch
from sklearn.svm import SVC

from inference.cascade import boxes, yolo
from inference.cascade.boxes import Boxes, Grid
from inference.cascade.breastnet import BreastNet, fit_svm, svm_margins
from inference.cascade.config import Config
from inference.cascade.model import _turned, _turned_back
from inference.cascade.unets import Segmenter
from tests.inference.examples import breast, load, train_part

TINY = "cascade-tiny"


def found(*rows):
    """Each is a left edge and a score, of a square with a side of 10."""
    corners = torch.tensor([[left, 0, left + 10.0, 10] for left, _ in rows]).view(-1, 4)
    return Boxes(corners, torch.zeros(len(rows)).long(), torch.tensor([s for _, s in rows]))


def as_rows(result):
    return np.column_stack([result.corners[:, 0], result.scores])


def test_yolov7_has_its_published_parameters_and_a_row_for_every_anchor():
    with torch.device("meta"):
        detector = yolo.Detector(yolo.ElanBackbone(64, expansion=1), 64, 1, classes=[80])
        (raw,) = detector(torch.zeros(1, 640, 640))
    # The 36.9 million of the paper are counted with RepConv's two branches folded into one.
    folded = sum(p.numel() for name, p in detector.named_parameters() if ".narrow." not in name)
    assert folded == pytest.approx(36.9e6, rel=0.002)
    assert raw.shape == (1, 25200, 85)


def test_a_cells_output_decodes_to_a_box_on_that_cell():
    anchors = boxes.fit_anchors(np.array([[12.0, 20], [40, 40], [90, 100]]), seed=0)
    assert np.allclose(anchors[[0, 2], [0, 2]].prod(dim=1), [240, 9000])
    maps = [torch.zeros(1, 3 * 6, 64 // stride, 96 // stride) for stride in yolo.STRIDES]
    maps[1][0, 6 + 4, 1, 4] = 9  # The second anchor's objectness, in row 1 and column 4.
    raw = torch.cat([yolo._by_anchor(each) for each in maps], dim=1)[0]
    corners = boxes.candidates(raw, Grid.over((64, 96), anchors), kinds=[2]).corners[0].view(2, 2)
    assert corners.mean(dim=0).tolist() == pytest.approx([72, 24])
    assert (corners[1] - corners[0]).tolist() == pytest.approx(anchors[1, 1].tolist())


def test_descending_the_loss_finds_the_lesion_and_nothing_else():
    grid = Grid.over((64, 64), boxes.fit_anchors(np.array([[12.0, 12], [30, 30]]), seed=0))
    lesion = Boxes(torch.tensor([[20.0, 9, 42, 27]]), torch.tensor([1]), torch.ones(1))
    raw = torch.zeros(1, len(grid.sizes), 7, requires_grad=True)
    optimiser = torch.optim.Adam([raw], 0.1)
    for _ in range(100):
        optimiser.zero_grad()
        boxes.detection_loss(raw, grid, [lesion]).backward()
        optimiser.step()
    merged = boxes.merge_copies([boxes.candidates(raw[0].detach(), grid, kinds=[0, 2])])
    sure = merged.select(merged.scores > 0.38)
    assert (sure.kinds.tolist(), sure.corners.round().tolist()) == ([2], lesion.corners.tolist())


def test_a_box_that_shrinks_to_nothing_still_has_a_loss():
    grid = Grid.over((64, 64), boxes.fit_anchors(np.array([[12.0, 12]]), seed=0))
    raw = torch.full((1, len(grid.sizes), 6), -90.0)
    assert boxes.detection_loss(raw, grid, [found((20, 1.0))]).isfinite()


@pytest.mark.parametrize("number", range(8))
def test_a_box_on_a_turned_copy_comes_back_to_its_place(number):
    image = torch.zeros(40, 30)
    image[5:12, 20:24] = 1
    points = _turned(image, number).nonzero().flip(1).float()
    box = found((0, 1))._replace(corners=torch.cat([points.amin(0), points.amax(0) + 1])[None])
    assert _turned_back(box, number, image.shape).corners.tolist() == [[20, 5, 24, 12]]


def test_copies_are_averaged_and_one_that_misses_counts_as_zero():
    merged = boxes.merge_copies([found((0, 0.9), (50, 0.8)), found((2, 0.3))])
    assert as_rows(merged) == pytest.approx(np.array([[0.5, 0.6], [50, 0.4]]))


def test_fusion_applies_the_two_thresholds_and_repeats_no_lesion():
    single, multi = found((0, 0.45), (20, 0.43)), found((1, 0.9), (20, 0.39), (40, 0.37))
    fused = boxes.fuse(single, multi, 0.44, 0.38)
    assert as_rows(fused) == pytest.approx(np.array([[0, 0.45], [20, 0.39]]))


@pytest.mark.parametrize("name", get_args(Config.model_fields["segmenter"].annotation))
def test_every_segmenter_uses_all_its_weights_at_an_odd_size(name):
    segmenter = Segmenter(name, 2)
    masks = segmenter(torch.rand(2, 1, 35, 35))
    masks.sum().backward()
    assert masks.shape == (2, 1, 35, 35)
    assert all(each.grad is not None for each in segmenter.parameters())


def test_breastnet_has_the_papers_layers():
    kinds = [type(layer) for layer in BreastNet(32, 32).modules()]
    counts = [kinds.count(each) for each in (torch.nn.Conv2d, torch.nn.MaxPool2d, torch.nn.Linear)]
    assert counts == [7, 3, 3]
    assert BreastNet(32, 32).features[-4].in_features == 2048


def test_the_stored_svm_scores_as_scikit_learn_does():
    features, unseen = torch.randn(2, 60, 5, generator=torch.Generator().manual_seed(0))
    labels = (features[:, 0] ** 2 > 1).numpy()
    expected = SVC(class_weight="balanced").fit(features, labels).decision_function(unseen)
    assert svm_margins(fit_svm(features, labels), unseen).numpy() == pytest.approx(
        expected, abs=1e-4
    )


def test_separate_detectors_on_a_timm_backbone_train_and_no_box_means_normal(tmp_path):
    changes = {"shared_trunk": False, "backbone": "test_resnet", "pretrained": False, "copies": 5}
    changes |= {"single_class_threshold": 1, "multi_class_threshold": 1}
    model = load(TINY, train_part(tmp_path, TINY, **changes))
    (prediction,) = model.predict([breast(50, malignant=True)])
    assert len(model.parts.detectors) == 2
    assert (prediction.positive, prediction.marks) == (False, [])
