"""Serving, workers and the commands."""
