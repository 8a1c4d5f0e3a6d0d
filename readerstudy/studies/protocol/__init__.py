"""Everything decided before reading starts. Needs no Django."""

from readerstudy.studies.protocol.answers import Answers, Question
from readerstudy.studies.protocol.cases import (
    ATTRIBUTES,
    DETAILS,
    MAX_CASES,
    MAX_SEED,
    CaseList,
    Stratum,
)
from readerstudy.studies.protocol.design import ARMS, ASSISTED, UNASSISTED, Design
from readerstudy.studies.protocol.plan import Assumptions, Plan
from readerstudy.studies.protocol.room import Room
from readerstudy.studies.protocol.section import Section
from readerstudy.studies.protocol.surveys import Surveys

__all__ = [
    "ARMS",
    "ASSISTED",
    "MAX_CASES",
    "MAX_SEED",
    "SECTIONS",
    "TITLES",
    "UNASSISTED",
    "Protocol",
    "Question",
    "Stratum",
]

SECTIONS: dict[str, type[Section]] = {
    "design": Design,
    "cases": CaseList,
    "room": Room,
    "answers": Answers,
    "surveys": Surveys,
    "analysis": Plan,
    "assumptions": Assumptions,
}
"""The pages of the protocol and the tables of its file, in the order that they are filled in."""
TITLES = {name: name.capitalize() for name in SECTIONS} | {"room": "Reading room"}
_OF_THE_AI_ALONE = {"auc", "sensitivity", "specificity", "accuracy"}


class Protocol(Design, CaseList, Room, Answers, Surveys, Plan, Assumptions, frozen=True):
    def changed(self, **changes: object) -> "Protocol":
        return Protocol.model_validate(dict(self) | changes)

    @property
    def rates_each_breast(self) -> bool:
        return self.rated == "breast" and self.unit == "exam"

    @property
    def disclosed_attributes(self) -> list[str]:
        """A label sheet's other columns could identify a patient, so only those in use leave."""
        in_use = {*self.subgroups, *(name for each in self.strata for name in each.where)}
        return list(dict.fromkeys([*ATTRIBUTES, *DETAILS, *sorted(in_use)]))

    def conflicts(self) -> list[str]:
        """Settings that contradict each other. A draft may have some; a launch may not."""
        rules = {
            "Separate cases per arm cannot be split into blocks.": (
                self.design == "separate" and self.blocks > 1
            ),
            "Choose something for the assisted arm to show.": self.has_ai_arm and not self.ai_shows,
            "The analysis ranks cases by probability of malignancy, so ask readers for it.": (
                self.roc_rating == "probability" and "probability" not in self.asks
            ),
            "BI-RADS 0 has no rank. Rank cases by probability of malignancy, or do not offer 0.": (
                self.roc_rating == "birads" and "0" in self.birads_extras
            ),
            "The analysis counts a recall as a positive read, so ask readers about recall.": (
                self.positive_from == "recall" and "recall" not in self.asks
            ),
            "To need the right side, have readers rate each breast.": (
                self.needs_right_side and self.unit == "exam" and not self.rates_each_breast
            ),
            "The margin is a share, such as 0.05, so it must be below 1.": (
                self.primary_endpoint != "time" and (self.margin or 0) >= 1
            ),
            "wAFROC needs lesion marks, so ask readers for them.": (
                "wafroc" in self.endpoints and "marks" not in self.asks
            ),
            "The AI alone has only an AUC, sensitivity, specificity and accuracy to compare.": (
                not self.has_ai_arm and not set(self.endpoints) <= _OF_THE_AI_ALONE
            ),
            "U-statistics do not apply to every endpoint here. Choose Obuchowski-Rockette.": (
                self.method == "ustat"
                and not set(self.endpoints) <= {*_OF_THE_AI_ALONE, "recall_rate"}
            ),
            "DBM needs every reader to read every case in both arms. Choose Obuchowski-Rockette.": (
                self.method == "dbm"
                and (self.design == "separate" or self.blocks > 1 or self.bar_own_site)
            ),
        }
        return [text for text, applies in rules.items() if applies]
