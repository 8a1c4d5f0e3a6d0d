from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.accounts.models import User
from readerstudy.accounts.people import invite, is_own_guest
from readerstudy.web.access import coordinator
from readerstudy.web.forms.people import InviteForm
from readerstudy.web.rest.base import DOCUMENT, Resource, operation
from readerstudy.web.views.people import send_invitation


class PersonSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "username", "name"]


class InvitationSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    username = serializers.CharField()
    name = serializers.CharField(default="", allow_blank=True)
    email = serializers.CharField(default="", allow_blank=True)
    link = serializers.CharField(
        read_only=True, help_text="It sets a password once, within a week."
    )


class People(Resource):
    """Everybody who can be added to a study."""

    serializer_class = PersonSerializer
    lookup_url_kwarg = "user_id"
    filterset_fields = ["username"]

    def visible(self) -> Any:
        coordinator(self.request)
        return User.objects.filter(is_active=True)

    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def create(self, request: Request) -> Response:
        """Invite somebody. The link is also emailed, where email is set up."""
        actor, given = coordinator(request), self.given(InvitationSerializer)
        form = InviteForm(given)
        if not form.is_valid():
            raise serializers.ValidationError(dict(form.errors))
        invite(form.instance, actor)
        link, _ = send_invitation(request, form.instance)
        return Response(given | {"id": form.instance.pk, "link": link}, 201)

    @operation("post", gives=DOCUMENT)
    def invitation(self, request: Request, **_: Any) -> Response:
        """A new link for somebody whom you invited and who has not joined. Earlier links end."""
        # For administrators too, or a token could be turned into a lasting sign-in.
        if not is_own_guest(person := self.get_object(), self.user):
            raise serializers.ValidationError(f"{person} is not waiting for your invitation.")
        link, was_sent = send_invitation(request, person)
        return Response({"link": link, "emailed": was_sent})
