from typing import Any

from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from evaluation.errors import InputError
from readerstudy.reading.reads import OutOfTurnError


def validated(serializer_class: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    serializer = serializer_class(data=request.data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, OutOfTurnError):
        return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, serializers.ValidationError):
        return Response({"detail": _in_words(error.detail)}, status.HTTP_400_BAD_REQUEST)
    return exception_handler(error, context)


def _in_words(detail: Any) -> str:
    """So that every refusal has the same form: one `detail` that a person can read."""
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_in_words(own)}" for name, own in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)
