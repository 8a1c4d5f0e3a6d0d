"""Datasets, exams, images and truth."""
