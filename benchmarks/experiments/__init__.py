"""Long measurements, whose figures go in the docs."""
