"""A form for each kind of deviation. `apply` makes the change."""

from typing import Any

from django import forms

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.reading import deviations
from readerstudy.studies.models import Membership, Study
from readerstudy.studies.protocol import ARMS
from readerstudy.studies.roles import readers
from readerstudy.web.forms.people import PersonField, SiteField

TRUTHS = {"malignant": True, "not malignant": False, "unknown": None}


class ReaderField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Membership) -> str:
        return f"{obj.user} ({obj.pseudonym})"


class DeviationForm(forms.Form):
    title = ""
    explanation = ""
    about: tuple[str, ...] = ()

    def __init__(self, data: Any, study: Study, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.study = study
        subjects = {
            "reader": ReaderField(readers(study).select_related("user"), empty_label="Choose…"),
            "case": forms.ModelChoiceField(
                study.cases.filter(is_excluded=False), empty_label="Choose…"
            ),
        }
        reason = forms.CharField(
            max_length=500,
            widget=forms.Textarea({"rows": 2}),
            help_text="It goes into the report word for word, so name no reader or patient.",
        )
        self.fields = {name: subjects[name] for name in self.about} | self.fields
        self.fields["reason"] = reason

    def apply(self, actor: User) -> None:
        self.change(actor=actor, **self.cleaned_data)

    def change(self, **given: Any) -> None:
        raise NotImplementedError


class WithdrawalForm(DeviationForm):
    title = "Withdraw a reader"
    explanation = "They can read no more. The analysis plan decides whether their reads count."
    about = ("reader",)

    def change(self, **given: Any) -> None:
        deviations.withdraw_reader(**given)


class ReplacementForm(DeviationForm):
    title = "Replace a reader"
    explanation = (
        "The reader is withdrawn, and the newcomer reads their whole schedule from the start. "
        "Somebody without an account can be invited on the People page first, with no role."
    )
    about = ("reader",)
    user = PersonField(label="Newcomer")
    site = SiteField()

    def change(self, **given: Any) -> None:
        deviations.replace_reader(**given)


class ExclusionForm(DeviationForm):
    title = "Exclude a case"
    explanation = "Nobody reads it again. Its answers are kept, but not analysed."
    about = ("case",)
    use_reserve = forms.BooleanField(
        label="Add a reserve from the same stratum",
        required=False,
        help_text="In a crossover, that can add a washout to the study’s length.",
    )

    def change(self, **given: Any) -> None:
        deviations.exclude_case(**given)


class TruthForm(DeviationForm):
    title = "Correct truth"
    explanation = "This changes the study’s copy, not the library."
    about = ("case",)
    R = forms.ChoiceField(
        label="Right breast", choices={"": "As it is"} | {t: t for t in TRUTHS}, required=False
    )
    L = forms.ChoiceField(label="Left breast", choices=R.choices, required=False)

    def change(self, **given: Any) -> None:
        changed = {side: TRUTHS[truth] for side in "RL" if (truth := given.pop(side))}
        if set(changed) - set(given["case"].sides):
            raise InputError(f"{given['case']} is a single breast, of the other side.")
        deviations.correct_truth(sides=given["case"].truth["sides"] | changed, **given)


class AdoptionForm(DeviationForm):
    title = "Adopt the library’s truth"
    explanation = "The case takes the truth and lesions that the library has now."
    about = ("case",)

    def change(self, **given: Any) -> None:
        deviations.adopt_library_truth(**given)


class ReopeningForm(DeviationForm):
    title = "Reopen a read"
    explanation = (
        "The reader answers again. The new rating counts, with the first attempt’s time. In a "
        "crossover’s first session this restarts the case’s washout, which can hold up the second."
    )
    about = ("reader", "case")
    arm = forms.ChoiceField(choices={arm: arm for arm in ARMS}, widget=forms.RadioSelect)

    def change(self, **given: Any) -> None:
        own = given["reader"].assignments.filter(case=given["case"], arm=given["arm"])
        if (assignment := own.first()) is None:
            raise InputError("That reader does not have that case in that arm.")
        deviations.reopen_read(assignment, given["reason"], given["actor"])


class UnblindingForm(DeviationForm):
    title = "See results early"
    explanation = (
        "Coordinators will see results while reading goes on, and the report will say so. "
        "Reviewers distrust a study that was changed or stopped after such a look."
    )

    def change(self, **given: Any) -> None:
        deviations.unblind(self.study, **given)


FORMS: dict[str, type[DeviationForm]] = {
    "withdrawal": WithdrawalForm,
    "replacement": ReplacementForm,
    "exclusion": ExclusionForm,
    "truth": TruthForm,
    "adoption": AdoptionForm,
    "reopening": ReopeningForm,
    "unblinding": UnblindingForm,
}
