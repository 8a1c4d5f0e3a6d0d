from dataclasses import asdict, replace
from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation import birads
from readerstudy.library import columns, pathology, uploads
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.deleting import delete_if_empty
from readerstudy.library.models import Upload
from readerstudy.library.preview import preview_upload
from readerstudy.library.staging import Staging
from readerstudy.web.access import coordinator
from readerstudy.web.rest.base import DOCUMENT, Resource, operation
from readerstudy.web.rest.jobs import JobSerializer
from readerstudy.web.rest.library import BiradsChoicesField


class ImportSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    addresses = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = ["id", "dataset", "created_at", "job", "addresses"]

    def get_addresses(self, upload: Upload) -> dict[str, str]:
        routes = {"files": "rest-imports-files", "start": "rest-imports-start", "page": "upload"}
        return {name: reverse(route, args=[upload.pk]) for name, route in routes.items()}


class NewImportSerializer(serializers.Serializer):
    dataset = serializers.CharField(max_length=100, help_text="A new name, or one to add to.")
    site = serializers.CharField(max_length=100, allow_blank=True, default="")
    labels = serializers.FileField(label="Label sheet", default=None, allow_null=True)
    pathology = serializers.FileField(label="Pathology sheet", default=None, allow_null=True)
    server_folder = serializers.CharField(max_length=1000, allow_blank=True, default="")


class SheetsSerializer(serializers.Serializer):
    labels = serializers.FileField(required=False)
    pathology = serializers.FileField(required=False)


class FileSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=1000, help_text="Its path within the import.")
    file = serializers.FileField(
        allow_empty_file=True,
        default=None,
        help_text="An image or a ZIP archive. Left out, the report lists it as too large.",
    )


def _roles(*known: str) -> serializers.DictField:
    role = serializers.ChoiceField([columns.IGNORE, *known])
    return serializers.DictField(child=role, required=False, help_text="A role by heading.")


class ChoicesSerializer(serializers.Serializer):
    sheet = serializers.CharField(required=False, allow_blank=True)
    birads_cut = serializers.ChoiceField(birads.CUTS, required=False)
    worst_wins = serializers.BooleanField(required=False)
    lesions_are_malignant = serializers.BooleanField(required=False)
    pathology_sheet = serializers.CharField(required=False, allow_blank=True)
    pathology_columns = _roles(*pathology.COLUMNS)
    diagnoses = serializers.DictField(
        child=serializers.BooleanField(allow_null=True),
        required=False,
        help_text="Whether each is malignant.",
    )
    window_days = serializers.IntegerField(
        min_value=0, max_value=pathology.MAX_WINDOW_DAYS, required=False
    )
    others_are_negative = serializers.BooleanField(required=False)
    # Last, because from here on these names no longer mean the modules.
    columns = _roles(columns.ATTRIBUTE, *columns.LABEL_COLUMNS)
    birads = BiradsChoicesField()


class Imports(Resource):
    """Create one, add its files one by one, check the preview, start it and read the report."""

    serializer_class = ImportSerializer
    lookup_url_kwarg = "upload_id"
    lookup_value_converter = "uuid"

    def visible(self) -> Any:
        own = self.user.uploads.filter(dataset__in=visible_datasets(self.user))
        return own.select_related("job").order_by("-created_at")

    @extend_schema(request={"multipart/form-data": NewImportSerializer})
    def create(self, request: Request) -> Response:
        actor, given = coordinator(request), self.given(NewImportSerializer)
        upload = uploads.begin_upload(given.pop("dataset"), birads_cut="", actor=actor, **given)
        return self.described(upload.pk, 201)

    @operation("post", {"multipart/form-data": FileSerializer}, {201: DOCUMENT})
    def files(self, request: Request, **_: Any) -> Response:
        """Sending a name again replaces that file."""
        upload, given = self.get_object(), self.given(FileSerializer)
        uploads.add_file(upload, given["name"], given["file"])
        return Response({}, 201)

    @operation("post", {"multipart/form-data": SheetsSerializer})
    def sheets(self, request: Request, **_: Any) -> Response:
        """Replace the label or pathology sheet."""
        upload = self.get_object()
        for kind, content in self.given(SheetsSerializer).items():
            uploads.replace_sheet(upload, kind, content)
        return self.described(upload.pk)

    @operation("post")
    def reopen(self, request: Request, **_: Any) -> Response:
        """Go back to the preview, to import the same files again with other sheets."""
        uploads.reopen(upload := self.get_object())
        return self.described(upload.pk)

    @operation("post", ChoicesSerializer, DOCUMENT)
    def preview(self, request: Request, **_: Any) -> Response:
        """Change any of the choices, and see how the sheets are then understood."""
        upload = self.get_object()
        uploads.choose(upload, replace(Staging(upload).choices, **self.given(ChoicesSerializer)))
        preview = asdict(replace(preview_upload(upload), sample=[]))
        del preview["sample"]
        return Response(preview)

    @operation("post")
    def start(self, request: Request, **_: Any) -> Response:
        upload = self.get_object()
        uploads.start_import(upload)
        return self.described(upload.pk)

    @operation("get", gives=DOCUMENT)
    def report(self, request: Request, **_: Any) -> Response:
        """What was added, and each file that was set aside. Empty until the job has ended."""
        upload = self.get_object()
        report = None if upload.is_running else uploads.read_report(upload)
        return Response(asdict(report) if report else {})

    def destroy(self, request: Request, **_: Any) -> Response:
        """Erase the uploaded files and their names."""
        upload = self.get_object()
        uploads.dismiss(upload)
        delete_if_empty(upload.dataset, self.user)
        return Response(status=204)
