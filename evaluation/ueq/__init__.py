"""The User Experience Questionnaire: definitions, response files and analysis."""

from evaluation.ueq.analysis import CATEGORIES, MEANINGS, Analysis, ScaleResult, Summary, analyze
from evaluation.ueq.comparison import Comparison, compare
from evaluation.ueq.files import POLARITIES, Layout, ResponseFile, join, read_responses
from evaluation.ueq.planning import planned_width, sample_size
from evaluation.ueq.questionnaire import ANSWERS, Questionnaire, load_questionnaire, questionnaires
from evaluation.ueq.reporting import Report, report
from evaluation.ueq.responses import Responses, simulate_responses

__all__ = [
    "ANSWERS",
    "CATEGORIES",
    "MEANINGS",
    "POLARITIES",
    "Analysis",
    "Comparison",
    "Layout",
    "Questionnaire",
    "Report",
    "ResponseFile",
    "Responses",
    "ScaleResult",
    "Summary",
    "analyze",
    "compare",
    "join",
    "load_questionnaire",
    "planned_width",
    "questionnaires",
    "read_responses",
    "report",
    "sample_size",
    "simulate_responses",
]
