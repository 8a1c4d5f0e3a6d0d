from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import visible_models
from readerstudy.reading.models import Deviation
from readerstudy.studies.models import Case, Membership, Role, Study
from readerstudy.studies.protocol import ARMS, Protocol
from readerstudy.studies.protocol.files import PRESETS
from readerstudy.web.forms.deviations import FORMS, TRUTHS
from readerstudy.web.rest.base import Reasoned, Visible


@extend_schema_field(Protocol)  # type: ignore[arg-type]
class ProtocolField(serializers.DictField):
    """Any of the protocol's settings, by name and without their sections."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        settings = super().to_internal_value(data)
        if unknown := set(settings) - set(Protocol.model_fields):
            raise serializers.ValidationError(f"There is no setting named {min(unknown)!a}.")
        return settings


class StudySerializer(serializers.ModelSerializer):
    """What any member may know. The protocol tells the mix of cases, so it is apart."""

    class Meta:
        model = Study
        fields = [
            *("id", "name", "state", "is_simulated", "launched_at", "locked_at"),
            *("launch_fingerprint", "answers_fingerprint"),
        ]


class NewStudySerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    preset = serializers.ChoiceField(list(PRESETS), required=False)
    protocol_file = serializers.CharField(required=False, help_text="A protocol file’s text.")
    protocol = ProtocolField(default=dict)


class DesignSerializer(serializers.Serializer):
    protocol = ProtocolField(default=dict)
    model = Visible(visible_models, required=False, allow_null=True)
    rename_datasets = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        write_only=True,
        help_text="From the protocol’s names for datasets to this library’s.",
    )


class CaseSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="__str__")
    malignant = serializers.BooleanField()
    attributes = serializers.SerializerMethodField()

    class Meta:
        model = Case
        fields = ["id", "name", "purpose", "exam", "side", "malignant", "attributes", "is_excluded"]

    def get_attributes(self, case: Case) -> dict[str, str]:
        disclosed = case.study.protocol.disclosed_attributes
        return {name: value for name, value in case.attributes.items() if name in disclosed}


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")

    class Meta:
        model = Membership
        fields = ["id", "user", "username", "role", "site", "pseudonym", "is_withdrawn"]


class NewMemberSerializer(serializers.Serializer):
    user = Visible(lambda _: User.objects.filter(is_active=True))
    role = serializers.ChoiceField(Role.values)
    site = serializers.CharField(max_length=100, allow_blank=True, default="")


class MemberKeySerializer(serializers.Serializer):
    member = serializers.IntegerField()


class ProgressSerializer(serializers.Serializer):
    reader = serializers.CharField(source="reader.pseudonym")
    state = serializers.CharField(source="worklist.state")
    done = serializers.IntegerField(source="worklist.done")
    total = serializers.IntegerField(source="worklist.total")
    unlocks_at = serializers.DateTimeField(source="worklist.unlocks_at", allow_null=True)
    rushed = serializers.IntegerField()
    interrupted = serializers.IntegerField()
    last_answer_at = serializers.DateTimeField(allow_null=True)


class LoggedReadSerializer(serializers.Serializer):
    number = serializers.IntegerField(help_text="The case’s, as the reader saw it.")
    reader = serializers.IntegerField(source="assignment.reader_id")
    case = serializers.IntegerField(source="assignment.case_id")
    arm = serializers.CharField(source="assignment.arm")
    answered_at = serializers.DateTimeField()
    remarks = serializers.ListField(child=serializers.CharField())


class FlagSerializer(serializers.Serializer):
    case = serializers.IntegerField(source="assignment.case_id")
    reader = serializers.CharField(source="assignment.reader.pseudonym")
    at = serializers.DateTimeField()
    text = serializers.CharField()


class DeviationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Deviation
        fields = ["at", "kind", "summary", "reason"]


class NewDeviationSerializer(Reasoned):
    """Each kind takes the fields that its page has."""

    kind = serializers.ChoiceField(list(FORMS))
    reader = serializers.IntegerField(required=False, help_text="A member’s key.")
    case = serializers.IntegerField(required=False)
    arm = serializers.ChoiceField(ARMS, required=False)
    user = serializers.IntegerField(required=False, help_text="The replacement.")
    site = serializers.CharField(required=False)
    use_reserve = serializers.BooleanField(required=False)
    R = serializers.ChoiceField(list(TRUTHS), required=False)
    L = serializers.ChoiceField(list(TRUTHS), required=False)


class ReadFilterSerializer(serializers.Serializer):
    reader = serializers.CharField(required=False)
    case = serializers.CharField(required=False)
    arm = serializers.ChoiceField(ARMS, required=False)
    session = serializers.IntegerField(required=False, min_value=1, max_value=2)
