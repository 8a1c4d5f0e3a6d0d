"""Uploading an import, one file a request, since servers limit both size and number."""

from uuid import UUID

from django.urls import reverse
from rest_framework import serializers, status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.errors import InputError
from readerstudy.library import uploads
from readerstudy.web.access import coordinator
from readerstudy.web.forms.library_imports import UploadForm
from readerstudy.web.views.library_imports import own_upload


class FileSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=1000)
    file = serializers.FileField(allow_empty_file=True, required=False)
    """Left out for a file that is too large to send, which the report then lists."""


@api_view(["POST"])
def begin(request: Request) -> Response:
    user, form = coordinator(request), UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        raise InputError(
            " ".join(f"{field.label}: {error}" for field in form for error in field.errors)
        )
    upload = uploads.begin_upload(form.cleaned_data.pop("dataset"), **form.cleaned_data, actor=user)
    routes = {"files": "api-upload-files", "start": "api-upload-start", "page": "upload"}
    addresses = {name: reverse(route, args=[upload.pk]) for name, route in routes.items()}
    return Response(addresses, status.HTTP_201_CREATED)


@api_view(["POST"])
def add_file(request: Request, upload_id: UUID) -> Response:
    upload = own_upload(request, upload_id)
    sent = FileSerializer(data=request.data)
    sent.is_valid(raise_exception=True)
    uploads.add_file(upload, sent.validated_data["name"], sent.validated_data.get("file"))
    return Response({}, status.HTTP_201_CREATED)


@api_view(["POST"])
def start(request: Request, upload_id: UUID) -> Response:
    uploads.start_import(own_upload(request, upload_id))
    return Response({}, status.HTTP_202_ACCEPTED)
