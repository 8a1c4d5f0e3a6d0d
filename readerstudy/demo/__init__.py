"""Phantom mammograms and the demo studies."""
