"""A study's export, as files."""

import json

import pandas as pd

from readerstudy.results.analysis import Results
from readerstudy.results.workbook import build_workbook


def build_bundle(results: Results) -> dict[str, bytes]:
    return {
        "reads.csv": _as_csv(results.reads),
        "cases.csv": _as_csv(results.cases),
        "results.json": json.dumps(results.as_dict(), indent=2, allow_nan=False).encode(),
        "results.xlsx": build_workbook(results),
    }


def _as_csv(table: pd.DataFrame) -> bytes:
    # A spreadsheet would run text that starts like a formula, such as a dataset's name.
    return table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(index=False).encode()
