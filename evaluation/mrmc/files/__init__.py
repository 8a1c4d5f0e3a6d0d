"""Ratings files: tables as people save them, and the formats of the R packages."""
