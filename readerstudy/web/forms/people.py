from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from readerstudy.accounts.models import User
from readerstudy.reading.enrolment import SPECIALITIES
from readerstudy.studies.models import Role, Study


class SetupForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": ""}


class InviteForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "username", "email", "can_coordinate"]
        help_texts = {
            "username": "What they will sign in with, without spaces.",
            "email": "Optional. Where email is set up, links and reminders go there.",
        }

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()


class AccountForm(InviteForm):
    class Meta:
        model = User
        fields = ["name", "email", "can_coordinate", "is_superuser", "is_active"]
        labels = {"is_superuser": "Administrator", "is_active": "May sign in"}
        help_texts = {
            "is_superuser": "Sees every dataset with its truth, and so cannot be a reader.",
            "is_active": "Clear this to block the account. What they did is kept.",
        }


class SiteField(forms.CharField):
    def __init__(self) -> None:
        help_text = "For a reader: their hospital, spelled as its cases’ site is."
        super().__init__(max_length=100, required=False, help_text=help_text)


class _RolesMixin(forms.BaseForm):
    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        is_draft = study.state == Study.State.DRAFT
        self.fields["roles"] = forms.MultipleChoiceField(
            choices=[each for each in Role.choices if is_draft or each[0] != Role.READER],
            initial=[Role.READER],
            widget=forms.CheckboxSelectMultiple,
            # After launch, a replacement reader gets an account first and their place later.
            required=is_draft or "person" in self.fields,
        )
        if is_draft:
            self.fields["site"] = SiteField()


class NewMemberForm(_RolesMixin, InviteForm):
    prefix = "new"

    class Meta(InviteForm.Meta):
        fields = ["name", "username", "email"]


class PersonField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(User.objects.filter(is_active=True), empty_label="Choose…", **options)

    def label_from_instance(self, obj: User) -> str:
        return f"{obj.name} ({obj.username})" if obj.name else obj.username


class PersonForm(forms.Form):
    person = PersonField()


class MemberForm(_RolesMixin, PersonForm):
    pass


class EnrolmentForm(forms.Form):
    consents = forms.BooleanField(label="I have read this, and I agree")
    speciality = forms.ChoiceField(
        label="You are a", choices={each: each for each in SPECIALITIES}, widget=forms.RadioSelect
    )
    years = forms.IntegerField(label="Years of reading mammograms", min_value=0, max_value=70)
    exams_per_year = forms.IntegerField(
        label="Exams that you read in a year, roughly", min_value=0, max_value=100_000
    )

    def experience(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "consents"}
