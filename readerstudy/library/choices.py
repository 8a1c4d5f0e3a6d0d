"""What a coordinator decides about an import's sheets."""

from dataclasses import dataclass, field

DEFAULT_WINDOW_DAYS = 365
VERDICTS = {"malignant": True, "benign": False, "unknown": None}


@dataclass(frozen=True)
class Choices:
    """Headings and diagnoses are the user's own text, so this is kept in staging only."""

    sheet: str = ""
    """Which sheet of a workbook; by default the one with the most known headings."""
    columns: dict[str, str] = field(default_factory=dict)
    """A role by heading, where it is not to be the default."""
    birads_cut: str = ""
    birads: dict[str, bool] = field(default_factory=dict)
    """Whether "0" and a plain "4" count as malignant."""
    worst_wins: bool = False
    lesions_are_malignant: bool = False

    pathology_sheet: str = ""
    pathology_columns: dict[str, str] = field(default_factory=dict)
    diagnoses: dict[str, bool | None] = field(default_factory=dict)
    """Whether each is malignant. None leaves the truth unknown."""
    window_days: int = DEFAULT_WINDOW_DAYS
    others_are_negative: bool = False
