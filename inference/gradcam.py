"""Grad-CAM++ (Chattopadhyay et al., WACV 2018)."""

from collections.abc import Callable

import torch
from torch import Tensor

_EPSILON = 1e-6


def grad_cam_plus_plus(activations: Tensor, score: Callable[[Tensor], Tensor]) -> Tensor:
    """Maps from 0 to 1, one per image, given the last feature maps and the head that scores them.

    The gradient runs through the head alone, so the backbone needs no second or backward pass.
    """
    with torch.enable_grad():
        leaf = activations.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(score(leaf).sum(), leaf)
    total = activations.sum(dim=(2, 3), keepdim=True)
    alpha = gradient**2 / (2 * gradient**2 + total * gradient**3 + _EPSILON)  # equation 19
    weights = torch.where(gradient > 0, alpha * gradient, 0).sum(dim=(2, 3), keepdim=True)
    maps = (weights * activations).sum(dim=1).relu()
    maps -= maps.amin(dim=(1, 2), keepdim=True)
    return maps / maps.amax(dim=(1, 2), keepdim=True).clamp(min=torch.finfo().tiny)
