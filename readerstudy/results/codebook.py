"""What each exported column means."""

import pandas as pd

from readerstudy.reading.answers import answer_fields
from readerstudy.reading.clock import OBSERVED
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.cases import ATTRIBUTES

_READS = {
    "reader": "The reader’s pseudonym.",
    "arm": "assisted or unassisted. Against the AI alone, each read is paired with a row for it.",
    "case": "The case’s name in this study.",
    "truth": "1 if malignant, 0 if not, after any correction.",
    "rating": "The plan’s ROC rating. BI-RADS 4A, 4B and 4C are 4.1, 4.2 and 4.3. Blank if unread.",
    "birads": "The category that the reader chose; for an exam, its higher breast’s.",
    "positive": "1 if the read reached the plan’s threshold.",
    "credited": "As positive, but 0 for a cancer called on the wrong side where the plan says so.",
    "seconds": "From open to answer, less pauses, by the server’s clock. In a sequential design "
    "an assisted read includes its unaided step.",
    "added_seconds": "In a sequential design, the assisted step alone.",
    "interrupted": "1 if the plan leaves this read and its pair out of time. The rating counts.",
    "interruptions": "Why the time is in doubt: hidden, idle, connection, restart, paused, clock, "
    "or skipped at first. A sequential assisted read has its unaided step’s too.",
    "paused_seconds": "Time spent paused.",
    "silent_seconds": "Time in which the server lost touch with the browser, or was restarting.",
    **{
        f"{name}_seconds": f"By the browser’s clock: time {what}."
        for name, what in OBSERVED.items()
    },
    "session": "1, or 2 after the washout.",
    "position": "Place in the reader’s schedule.",
    "opened_at": "When the case was first opened, in UTC.",
    "answered_at": "When the first answer arrived, in UTC.",
    "answers": "How many answers were stored: more than one if it was corrected or reopened.",
    "flags": "What the reader said was wrong with the case.",
    "screen": "The display’s pixels at the latest display check.",
    "display_passed": "1 if that check was passed.",
    "stratum": "The stratum that the case was drawn from.",
    "ai_score": "The AI’s score, for an exam its higher breast’s. Blank if unassisted or failed.",
    "simulated": "1 if the reader is simulated.",
}
_OTHERS = {
    "excluded reads": {"excluded": "Why the plan leaves this row out, if it does."},
    "cases": {
        "side": "The breast that is the case, or both.",
        "malignant_sides": "R, L, both or neither.",
        "located": "1 if a cancer’s box or outline is recorded.",
        "truth_corrected": "1 if the truth was changed after launch.",
        "case_excluded": "1 if the case was excluded after launch.",
        "ai_positive": "1 if the AI’s score reached its own threshold.",
        "ai_credited": "As ai_positive, under the plan’s rule about sides.",
        "ai_failed": "1 if the AI failed on all or part of the case.",
        **{name: f"The library’s {title} at the draw." for name, title in ATTRIBUTES.items()},
        "age": "Years, with 90 for anybody older.",
        "birads_cut": "The lowest malignant category, where truth came from BI-RADS.",
    },
    "readers": {
        "reader_site": "Where they work.",
        "reader_experience": "Years of reading mammograms, in two groups.",
        "speciality": "As they gave it.",
        "withdrawn": "1 if they were withdrawn or replaced.",
    },
    "marks": {
        "lesion": "The side of the cancer that the mark hit, or 0.",
        "rating": "The reader’s suspicion, from 0 to 100.",
        "side": "The breast that was marked.",
        "kind": "The type of lesion that the reader chose.",
        "points": "View, x and y of each point, as fractions of the image as hung.",
    },
    "lesions": {"lesion": "The side of a cancer with a recorded location."},
    "clock events": {"event": "A pause, a resume or an interruption.", "at": "When, in UTC."},
}


def read_columns(protocol: Protocol) -> dict[str, str]:
    own = {
        f"answer_{name}": f"The reader’s answer to “{field.label}”."
        for name, field in answer_fields(protocol).items()
        if name != "birads"
    }
    return _READS | own


def codebook(protocol: Protocol) -> pd.DataFrame:
    """A column that several tables share is explained under the first."""
    tables = {"reads": read_columns(protocol), **_OTHERS}
    rows = [
        (table, column, meaning)
        for table, columns in tables.items()
        for column, meaning in columns.items()
        if (table, column) != ("cases", "truth")
    ]
    return pd.DataFrame(rows, columns=["table", "column", "meaning"])
