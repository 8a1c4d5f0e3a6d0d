"""BreastNet, and the SVM on its features, kept as plain tensors."""

from itertools import pairwise

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor, nn

from inference.calibration import Labels
from inference.layers import conv_block

_CONVOLUTIONS = (2, 2, 3)
_FEATURES = 64


class BreastNet(nn.Module):
    """Seven convolutions, three poolings and three fully connected layers."""

    def __init__(self, pixels: int, width: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        stages = pairwise((1, width, 2 * width, 4 * width))
        for count, (inputs, outputs) in zip(_CONVOLUTIONS, stages, strict=True):
            layers += [conv_block(outputs if at else inputs, outputs) for at in range(count)]
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Linear(4 * width * (pixels // 8) ** 2, 8 * width),
            nn.ReLU(),
            nn.Linear(8 * width, _FEATURES),
            nn.ReLU(),
        )
        self.output = nn.Linear(_FEATURES, 1)

    def forward(self, patches: Tensor) -> Tensor:
        return self.output(self.features(patches))[:, 0]


def fit_svm(features: Tensor, labels: Labels) -> dict[str, Tensor]:
    values = features.cpu().numpy()
    gamma = 1 / (values.shape[1] * (float(values.var()) or 1))
    svm = SVC(gamma=gamma, class_weight="balanced").fit(values, labels)
    arrays = {
        "vectors": svm.support_vectors_,
        "weights": svm.dual_coef_[0],
        "bias": svm.intercept_,
        "gamma": [gamma],
    }
    return {name: torch.tensor(np.array(each)).to(features) for name, each in arrays.items()}


def svm_margins(svm: dict[str, Tensor], features: Tensor) -> Tensor:
    """Above zero is malignant."""
    kernel = torch.exp(-svm["gamma"] * torch.cdist(features, svm["vectors"]) ** 2)
    return kernel @ svm["weights"] + svm["bias"]
