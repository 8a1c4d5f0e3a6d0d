"""Response files: a row per person, a column per item."""

import numpy as np
from numpy.typing import NDArray

from evaluation.tables import read_table
from evaluation.ueq.questionnaire import ANSWERS, Questionnaire, load_questionnaire


def read_responses(data: bytes, questionnaire: Questionnaire | None = None) -> NDArray[np.float64]:
    """Items are found by number or by word pair. Position alone would hide a reordered form."""
    items = (questionnaire or load_questionnaire()).items
    columns = {
        f"item {number}": (f"{number}", f"item {number}", f"Q{number}", f"{item.left}/{item.right}")
        for number, item in enumerate(items, start=1)
    }
    table = read_table(data, columns, required=columns)
    answers = [table.numbers(column) for column in columns]
    for column, values in zip(columns, answers, strict=True):
        invalid = values.notna() & ~values.isin(ANSWERS)
        table.refuse(invalid, column, "is not an answer from 1 to 7")
    return np.column_stack(answers)
