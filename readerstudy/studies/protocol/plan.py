from evaluation import birads
from readerstudy.studies.protocol.section import Section, setting

ENDPOINTS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "recall_rate": "Recall rate",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "time": "Reading time",
    "wafroc": "Lesion localisation (wAFROC)",
}
READER_SUBGROUPS = {"reader_site": "reader’s site", "reader_experience": "reader’s experience"}


class Plan(Section, frozen=True):
    primary_endpoint: str = setting("Primary endpoint", "auc", choices=ENDPOINTS)
    margin: float | None = setting(
        "Non-inferiority margin",
        None,
        "Leave it empty to test for superiority. Otherwise, how much worse the primary endpoint "
        "may be with AI: such as 0.05 of AUC, or 5 seconds.",
        gt=0,
    )
    further_endpoints: tuple[str, ...] = setting(
        "Further endpoints, in order",
        (),
        "Whatever is not listed is reported as exploratory.",
        ENDPOINTS,
    )
    multiplicity: str = setting(
        "Across endpoints",
        "fixed_sequence",
        choices={
            "fixed_sequence": "Fixed sequence: each counts only if all before it succeeded",
            "holm": "Holm: all share alpha, the primary endpoint included",
        },
    )
    alpha: float = setting("Alpha, two-sided", 0.05, gt=0, le=0.5)
    method: str = setting(
        "MRMC method",
        "or",
        choices={
            "or": "Obuchowski-Rockette",
            "dbm": "Dorfman-Berbaum-Metz",
            "ustat": "Gallas’s U-statistics",
        },
    )
    roc_rating: str = setting(
        "ROC curves rank cases by",
        "birads",
        choices={"birads": "BI-RADS", "probability": "Probability of malignancy"},
    )
    positive_from: str = setting(
        "A read is positive at",
        birads.DEFAULT_CUT,
        "For sensitivity and specificity. This is apart from the cut that made the truth.",
        {cut: f"BI-RADS {cut} and above" for cut in birads.CUTS} | {"recall": "A recall"},
    )
    needs_right_side: bool = setting(
        "A true positive needs the right side",
        False,
        "A cancer then counts as found only if its own breast was called positive.",
    )
    hit_margin_mm: float = setting(
        "A mark hits a lesion within (mm)",
        0,
        "Measured from the lesion’s outline, or its box if it has none. 0 means inside it.",
        ge=0,
        le=50,
    )
    subgroups: tuple[str, ...] = setting("Subgroups", (), max_length=20)
    interrupted_reads: str = setting(
        "Interrupted reads",
        "exclude",
        "Their ratings always count.",
        {"exclude": "Leave them and their pairs out of time", "keep": "Keep their raw times"},
    )
    missing_reads: str = setting(
        "Missing reads",
        "available",
        choices={
            "available": "Use every read that was made",
            "pairs": "Also leave out the same reader’s other read of the case",
        },
    )
    withdrawn_readers: str = setting(
        "Withdrawn readers",
        "exclude",
        choices={"exclude": "Leave out all their reads", "keep": "Keep the reads that they made"},
    )

    @property
    def endpoints(self) -> list[str]:
        return list(dict.fromkeys([self.primary_endpoint, *self.further_endpoints]))


class Assumptions(Section, frozen=True):
    expected_auc: float = setting("Expected AUC of unassisted readers", 0.85, gt=0.5, lt=1)
    expected_gain: float = setting(
        "Expected gain in AUC", 0.03, "With AI; or of the AI alone over readers.", ge=-0.3, le=0.3
    )
    seconds_per_case: int = setting("Seconds to read a case", 150, ge=1, le=3600)
    hours_per_week: float = setting("Hours a reader gives each week", 4, gt=0, le=80)
