"""ViT-MultiRAGNet: a ViT whose mask and class also draw on similar training images."""
