from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from readerstudy.accounts.models import User
from readerstudy.studies.models import Role, Study


class SetupForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": ""}


class InviteForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "username", "can_coordinate"]
        help_texts = {"username": "What they will sign in with, without spaces."}


class _RolesMixin(forms.BaseForm):
    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        is_draft = study.state == Study.State.DRAFT
        self.fields["roles"] = forms.MultipleChoiceField(
            choices=[each for each in Role.choices if is_draft or each[0] != Role.READER],
            initial=[Role.READER],
            widget=forms.CheckboxSelectMultiple,
        )


class NewMemberForm(_RolesMixin, InviteForm):
    prefix = "new"

    class Meta(InviteForm.Meta):
        fields = ["name", "username"]


class PersonField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(User.objects.filter(is_active=True), empty_label="Choose…", **options)

    def label_from_instance(self, obj: User) -> str:
        return f"{obj.name} ({obj.username})" if obj.name else obj.username


class PersonForm(forms.Form):
    person = PersonField()


class MemberForm(_RolesMixin, PersonForm):
    pass
