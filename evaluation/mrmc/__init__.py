"""Multi-reader multi-case analysis: `analyze` takes a long table with one row per read."""

from evaluation.mrmc.analysis import Analysis, Difference, analyze
from evaluation.mrmc.files import parse_threshold, read_ratings
from evaluation.mrmc.merit import FIGURES_OF_MERIT
from evaluation.mrmc.obuchowski_rockette import INFERENCES
from evaluation.mrmc.paired import PairedTest, paired_t_test
from evaluation.mrmc.roc import average_roc

__all__ = [
    "FIGURES_OF_MERIT",
    "INFERENCES",
    "Analysis",
    "Difference",
    "PairedTest",
    "analyze",
    "average_roc",
    "paired_t_test",
    "parse_threshold",
    "read_ratings",
]
