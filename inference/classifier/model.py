"""A trained classifier: its probability and heatmap, from one pass through the backbone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from inference import networks
from inference.calibration import Calibration
from inference.classifier.config import Config
from inference.classifier.heads import Head
from inference.classifier.preprocess import Crops, crop_views, network_images
from inference.classifier.spots import spot_scores
from inference.gradcam import grad_cam_plus_plus
from inference.interface import Breast, Floats, Prediction, Predictor


def create_backbone(config: Config, *, pretrained: bool, folder: Path | None = None) -> Any:
    options = networks.size_options(config.backbone, *config.image_shape)
    return networks.create_network(
        config.backbone, options | config.backbone_options, pretrained=pretrained, folder=folder
    )


def feature_maps(backbone: Any, images: Tensor) -> Tensor:
    """By image, channel, row and column, however the backbone's family lays them out."""
    maps = backbone.forward_features(networks.as_input(images, backbone))
    if maps.ndim == 3:
        patches = maps[:, getattr(backbone, "num_prefix_tokens", 0) :]
        rows = round((patches.shape[1] * images.shape[1] / images.shape[2]) ** 0.5)
        return patches.unflatten(1, (rows, -1)).permute(0, 3, 1, 2)
    return maps.permute(0, 3, 1, 2) if getattr(backbone, "output_fmt", "") == "NHWC" else maps


def pool(maps: Tensor) -> Tensor:
    """Each channel's mean, normalised as in ConvNeXt, then its peak, which a speck can set."""
    means = functional.layer_norm(maps.mean(dim=(2, 3)), maps.shape[1:2])
    return torch.cat([means, maps.amax(dim=(2, 3))], dim=1)


@dataclass
class Classifier(Predictor):
    config: Config
    backbone: Any
    head: Head
    calibration: Calibration

    def __post_init__(self) -> None:
        self.view_rows = self.config.view_rows
        self._offset = _cell_offset(networks.frozen(self.backbone), self.config.image_shape)

    @property
    def networks(self) -> Sequence[Any]:
        return [self.backbone]

    def predict(self, breasts: Sequence[Breast]) -> list[Prediction]:
        return self.assess([crop_views(breast, self.view_rows) for breast in breasts])

    def assess(self, crops: Sequence[Crops]) -> list[Prediction]:
        joined = self.config.views_joined
        images = [network_images(each.pixels, joined=joined) for each in crops]
        maps = feature_maps(self.backbone, networks.as_grey(np.concatenate(images)))
        weights, of_spots = map(maps.new_tensor, (self.head.weights, self.head.spot_weights))
        heat = grad_cam_plus_plus(maps, lambda m: pool(m) @ weights + spot_scores(m, of_spots))
        counts = [len(own) for own in images]
        predictions = []
        for own, own_maps, grids in zip(crops, maps.split(counts), heat.split(counts), strict=True):
            (score,) = self.head.score(pool(own_maps).mean(dim=0, keepdim=True).cpu().numpy())
            score += spot_scores(own_maps, of_spots).mean().item()
            centred = [_moved(grid, self._offset) for grid in grids.cpu().numpy()]
            heatmaps = own.heatmaps(centred, joined=joined)
            predictions.append(Prediction(*self.calibration.decide(score), heatmaps))
        return predictions

    def save(self, folder: Path) -> None:
        networks.save_weights(self.backbone, folder / "backbone.safetensors")
        safetensors.numpy.save_file(vars(self.head), folder / "head.safetensors")
        self.calibration.save(folder)


def load_classifier(folder: Path, config: Config) -> Classifier:
    backbone = create_backbone(config, pretrained=False)
    networks.load_weights(backbone, folder / "backbone.safetensors")
    head = Head(**safetensors.numpy.load_file(folder / "head.safetensors"))
    return Classifier(config, backbone, head, Calibration.load(folder))


def load(parts: Sequence[Path]) -> Classifier:
    (folder,) = parts
    return load_classifier(folder, Config.load(folder))


def _cell_offset(backbone: Any, shape: tuple[int, int]) -> Floats | None:
    """How far, in cells down and across, a cell looks from the centre of its own square.

    A patch embedding has no offset. Strided, padded convolutions, as in ResNet, have up to half a
    cell, so it is measured: as the centre of the pixels that move the middle cell.
    """
    first = next((each for each in backbone.modules() if isinstance(each, nn.Conv2d)), None)
    if first is None or first.kernel_size == first.stride:
        return None
    grey = torch.rand(1, *shape, generator=torch.Generator().manual_seed(0))
    grey = grey.to(networks.best_device()).requires_grad_()
    with torch.enable_grad():
        maps = feature_maps(backbone, grey)[0]
        cells = np.array(maps.shape[1:])
        (gradient,) = torch.autograd.grad(maps[:, cells[0] // 2, cells[1] // 2].sum(), grey)
    if not gradient.any():
        return None
    centre = np.add(ndimage.center_of_mass(gradient[0].abs().cpu().numpy()), 0.5)
    return np.clip(centre / shape * cells - (cells // 2 + 0.5), -0.5, 0.5).astype(np.float32)


def _moved(grid: Floats, offset: Floats | None) -> Floats:
    """Redrawn twice as fine, with each cell where it looks."""
    if offset is None:
        return grid
    finer = (2 * grid.shape[0], 2 * grid.shape[1])
    moved = ndimage.affine_transform(
        grid, [0.5, 0.5], -0.25 - offset, finer, order=1, mode="nearest"
    )
    return np.asarray(moved / (moved.max() or 1), dtype=np.float32)
