"""The User Experience Questionnaire: definition, response files and analysis."""

from evaluation.ueq.analysis import CATEGORIES, Analysis, ScaleResult, analyze
from evaluation.ueq.files import read_responses
from evaluation.ueq.questionnaire import ANSWERS, Questionnaire, load_questionnaire

__all__ = [
    "ANSWERS",
    "CATEGORIES",
    "Analysis",
    "Questionnaire",
    "ScaleResult",
    "analyze",
    "load_questionnaire",
    "read_responses",
]
