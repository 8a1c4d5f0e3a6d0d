"""The faster layers must give what timm's own do."""

import copy

import pytest
import torch

from inference import onednn
from inference.networks import create_network, frozen

NETWORKS = {
    "convnext_tiny": {"depths": (1, 1, 1, 1), "dims": (8, 16, 24, 32), "ls_init_value": 0.5},
    "convnextv2_tiny": {"depths": (1, 1, 1, 1), "dims": (8, 16, 24, 32)},
    "convnext_atto": {"depths": (1, 1, 1, 1), "ls_init_value": 0.5},
    "vit_tiny_patch16_224": {"depth": 2, "img_size": 96},
    "vit_small_patch16_224": {"depth": 1, "img_size": 96, "act_layer": "gelu_tanh"},
    "swin_tiny_patch4_window7_224": {"depths": (1, 1, 1, 1), "embed_dim": 24, "img_size": 96},
}


def shaken(network):
    """Large weights and no zeros, so that a wrong activation or a lost bias shows."""
    with torch.no_grad():
        for weights in network.parameters():
            weights += torch.randn_like(weights) / 8
    return network


@pytest.mark.parametrize("name", NETWORKS)
def test_features_and_gradients_equal_timms(name, monkeypatch):
    monkeypatch.setattr(onednn, "_BAND_BYTES", 7000)
    torch.manual_seed(0)
    plain = shaken(create_network(name, NETWORKS[name], pretrained=False))
    fast, images = frozen(copy.deepcopy(plain)), torch.randn(2, 3, 96, 96)
    images = images.to(next(plain.parameters()).device)
    for _ in range(2):
        torch.testing.assert_close(fast(images), plain(images), atol=3e-5, rtol=0)
        fast.load_state_dict(shaken(plain).state_dict())
    images.requires_grad_()
    ours, theirs = (torch.autograd.grad(each(images)[0, 0], images) for each in (fast, plain))
    torch.testing.assert_close(ours, theirs)


def test_any_one_weight_can_be_unfrozen():
    network = frozen(create_network("convnext_tiny", NETWORKS["convnext_tiny"], pretrained=False))
    for weights in network.stages[0].parameters():
        weights.requires_grad_()
        network(weights.new_ones(1, 3, 32, 32))[0, 0].backward()
        assert weights.requires_grad_(False).grad is not None
