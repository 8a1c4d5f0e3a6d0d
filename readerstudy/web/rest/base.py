"""What the API's resources share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from django.db.models import Model
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from readerstudy.accounts.models import User
from readerstudy.audit import trail
from readerstudy.web.access import signed_in

if TYPE_CHECKING:
    from rest_framework.decorators import ViewSetAction

DOCUMENT = OpenApiTypes.OBJECT
FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
PAGING = [OpenApiParameter("page", int), OpenApiParameter("page_size", int)]
Method = TypeVar("Method", bound=Callable[..., Any])


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 10_000


class _Schema(AutoSchema):
    def get_summary(self) -> str:
        """The first sentence of the operation's docstring, or else its name."""
        action: str = self.view.action  # type: ignore[attr-defined]
        text = getattr(self.view, action).__doc__ or action.replace("_", " ").capitalize()
        return text.partition(". ")[0].removesuffix(".")


class Resource(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    schema = _Schema()
    pagination_class = Pages
    filter_backends = [DjangoFilterBackend]
    lookup_value_converter = "int"

    def visible(self) -> Any:
        """Whatever this leaves out does not exist for the person."""
        raise NotImplementedError

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return self.get_serializer_class().Meta.model.objects.none()  # type: ignore[attr-defined]
        return self.visible()

    def filter_queryset(self, queryset: Any) -> Any:
        """A nested list's filters are not meant for the object that it hangs on."""
        return super().filter_queryset(queryset) if self.action == "list" else queryset

    @property
    def user(self) -> User:
        return signed_in(self.request)

    def given(self, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
        """The request's body, checked."""
        return self._checked(serializer_class, self.request.data)

    def asked(self, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
        """The request's query, checked."""
        return self._checked(serializer_class, self.request.query_params)

    def _checked(self, serializer_class: type[serializers.Serializer], data: Any) -> dict[str, Any]:
        serializer = serializer_class(data=data, context={"user": self.user})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def described(self, key: Any, status: int = 200) -> Response:
        """The object as it is now stored."""
        return Response(self.get_serializer(self.get_queryset().get(pk=key)).data, status)

    def paged(self, rows: Any, serializer_class: type[serializers.Serializer]) -> Response:
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(serializer_class(page, many=True).data)

    def audited(self, subject: Model) -> Response:
        page = self.paginate_queryset(trail.events_of(subject))
        return self.get_paginated_response([trail.as_row(event) for event in page or ()])


def operation(
    method: str, takes: Any = None, gives: Any = None, **schema: Any
) -> Callable[[Method], "ViewSetAction[Method]"]:
    """An action on one object, described for the schema. By default it gives that object."""

    def decorate(function: Method) -> Any:
        path = function.__name__.replace("_", "-")
        routed = action([method], detail=True, url_path=path, filter_backends=[])(function)  # type: ignore[list-item]
        return extend_schema(request=takes, **({"responses": gives} if gives else {}) | schema)(
            routed
        )

    return decorate


class Visible(serializers.IntegerField):
    """The key of an object that this person may see."""

    def __init__(self, visible: Callable[[User], Any], **options: Any) -> None:
        super().__init__(**options)
        self._visible = visible

    def to_internal_value(self, data: Any) -> Any:
        key = super().to_internal_value(data)
        if found := self._visible(self.context["user"]).filter(pk=key).first():
            return found
        raise serializers.ValidationError(f"You have none with the key {key}.")


class ConfirmationSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="Its name, to confirm.")


class Reasoned(serializers.Serializer):
    reason = serializers.CharField(max_length=500)
