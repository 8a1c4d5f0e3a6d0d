"""Driving the real product from outside, for benchmarks and tests alike."""
