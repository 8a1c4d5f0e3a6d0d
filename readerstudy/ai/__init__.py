"""Models and their predictions. The only door to `inference`."""
