"""Multi-reader multi-case analysis: `analyze` takes a long table with one row per read."""

from evaluation.mrmc.analysis import DEFAULT_SPECIFICITY, analyze
from evaluation.mrmc.catalogue import FIGURES_OF_MERIT, FigureOfMerit
from evaluation.mrmc.file_report import REPORT_OPTIONS, Report, report
from evaluation.mrmc.files.cells import Ratings, parse_threshold
from evaluation.mrmc.files.exports import EXPORT_FORMATS, export
from evaluation.mrmc.files.loading import load_ratings, read_ratings
from evaluation.mrmc.fit import OverallTest
from evaluation.mrmc.methods import COVARIANCES, METHODS
from evaluation.mrmc.obuchowski_rockette import INFERENCES
from evaluation.mrmc.paired import PairedTest, paired_t_test
from evaluation.mrmc.planning import Plan, SampleSize, Variability
from evaluation.mrmc.ranges import RangeSampleSize, sample_size_from_ranges
from evaluation.mrmc.reader_agreement import Agreement, agreement
from evaluation.mrmc.results import Analysis, Difference, NonInferiority
from evaluation.mrmc.roc import average_roc
from evaluation.mrmc.roe_metz import DEFAULT_ASSUMPTIONS, Assumptions
from evaluation.mrmc.simulated_power import SimulatedPower, simulate_power
from evaluation.mrmc.standalone_ai import STANDALONE, standalone
from evaluation.mrmc.subgroup_analysis import Subgroup, subgroups
from evaluation.multiplicity import PROCEDURES, Decision, fixed_sequence, holm

__all__ = [
    "COVARIANCES",
    "DEFAULT_ASSUMPTIONS",
    "DEFAULT_SPECIFICITY",
    "EXPORT_FORMATS",
    "FIGURES_OF_MERIT",
    "INFERENCES",
    "METHODS",
    "PROCEDURES",
    "REPORT_OPTIONS",
    "STANDALONE",
    "Agreement",
    "Analysis",
    "Assumptions",
    "Decision",
    "Difference",
    "FigureOfMerit",
    "NonInferiority",
    "OverallTest",
    "PairedTest",
    "Plan",
    "RangeSampleSize",
    "Ratings",
    "Report",
    "SampleSize",
    "SimulatedPower",
    "Subgroup",
    "Variability",
    "agreement",
    "analyze",
    "average_roc",
    "export",
    "fixed_sequence",
    "holm",
    "load_ratings",
    "paired_t_test",
    "parse_threshold",
    "read_ratings",
    "report",
    "sample_size_from_ranges",
    "simulate_power",
    "standalone",
    "subgroups",
]
