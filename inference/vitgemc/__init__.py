"""ViTGEMC: a ViT embedding routes each breast to the expert of the dataset it resembles."""
