"""Statistics for reader studies. Needs neither Django nor torch."""
