"""A timm backbone with a small head: a baseline by itself, and one expert of ViTGEMC."""
