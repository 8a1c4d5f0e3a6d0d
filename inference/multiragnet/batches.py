"""Training images as batches: augmented if the encoder is tuned, and encoded once if it is not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from inference.framing import View, fill, unpack_frames
from inference.interface import Example
from inference.multiragnet.config import PATCH
from inference.multiragnet.model import as_images
from inference.multiragnet.network import MultiRagNet
from inference.multiragnet.preprocess import Template
from inference.networks import fingerprint, frozen
from inference.run import Arrays, Run, Shelf
from inference.tissue import Pixels
from inference.trainer import mixed_precision
from inference.windows import Window, pick, random_gain

_DEGREES = 15
_SPREAD = 0.1


class Batch(NamedTuple):
    images: Tensor
    layers: Tensor
    masks: Tensor
    """At the image's size: of every lesion, and of the malignant ones."""
    patients: Tensor
    clinical: Tensor


class Batches:
    def __init__(
        self,
        network: MultiRagNet,
        template: Template,
        examples: Sequence[Example],
        views: Sequence[View],
        prepared: Shelf,
    ) -> None:
        self._network, self._template, self._prepared = network, template, prepared
        self._examples, self.views = examples, views
        numbers: dict[str, int] = {}
        self.patients = [
            numbers.setdefault(examples[v.number].patient, len(numbers)) for v in views
        ]
        self._encoded: Shelf | None = None

    def freeze_encoder(self, run: Run) -> None:
        def encoded(number: int) -> Arrays:
            frames = unpack_frames(self._prepared[number])
            images = as_images([self._template.standardise(f.pixels) for f in frames.values()])
            with mixed_precision():
                layers = self._network.encode(images)
            return dict(zip(frames, layers.half().cpu().numpy(), strict=True))

        recipe = ("features", fingerprint(frozen(self._network.encoder)))
        # They depend on the template, so no other training could use them.
        self._encoded = replace(run, cache=run.checkpoints).compute(self._examples, recipe, encoded)

    def load(self, rows: Sequence[int], *, augmented: bool = False) -> Batch:
        views = [self.views[row] for row in rows]
        prepared = [self._prepared[view.number] for view in views]
        images, masks = zip(
            *(
                self._picture(view, own[f"{view.name} pixels"], augmented)
                for view, own in zip(views, prepared, strict=True)
            ),
            strict=True,
        )
        pixels = as_images(images)
        if self._encoded:
            stored = np.array([self._encoded[view.number][view.name] for view in views])
            layers = torch.from_numpy(stored).to(pixels)
        else:
            layers = self._network.encode(pixels)
        return Batch(
            pixels,
            layers,
            torch.from_numpy(np.array(masks)).to(pixels),
            torch.tensor([self.patients[row] for row in rows], device=pixels.device),
            pixels.new_tensor(np.array([own["clinical"] for own in prepared])),
        )

    def _picture(self, view: View, pixels: Pixels, augmented: bool) -> tuple[np.ndarray, ...]:
        matched, outlines = self._template.match(pixels), [each.points for each in view.lesions]
        if augmented and not self._encoded:
            centre = np.divide(pixels.shape[::-1], 2)
            window = Window.random(centre, pixels.shape, 1, _SPREAD, _DEGREES)
            grey, outlines = window.cut(matched) * random_gain(), list(map(window.move, outlines))
        else:
            grey = matched / np.float32(255)
        cancers = [own for own, each in zip(outlines, view.lesions, strict=True) if each.malignant]
        masks = np.array([fill(outlines, pixels.shape), fill(cancers, pixels.shape)])
        return self._template.z_scores(grey), masks


def cut_windows(
    side: int, interest: Tensor, by_patch: Sequence[Tensor], by_pixel: Sequence[Tensor]
) -> list[Tensor]:
    """A window of each image, turned at random, that holds a patch drawn by its `interest`."""
    _, rows, columns = interest.shape
    side, cuts = min(side, rows, columns), []
    for at, drawn in enumerate(torch.multinomial(interest.flatten(1).cpu(), 1)[:, 0].tolist()):
        top, left = (
            min(max(centre - side // 4 - pick(max(side // 2, 1)), 0), edge - side)
            for centre, edge in zip(divmod(drawn, columns), (rows, columns), strict=True)
        )
        down, across = (slice(PATCH * start, PATCH * (start + side)) for start in (top, left))
        own = [each[at, top : top + side, left : left + side].permute(2, 0, 1) for each in by_patch]
        own += [each[at, :, down, across] for each in by_pixel]
        turns, flip = pick(4), [1] * pick(2)
        cuts.append([each.rot90(turns, (1, 2)).flip(flip) for each in own])
    stacks = [torch.stack(each) for each in zip(*cuts, strict=True)]
    return [each.permute(0, 2, 3, 1) for each in stacks[: len(by_patch)]] + stacks[len(by_patch) :]
