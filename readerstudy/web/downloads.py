"""Files for the browser to save."""

import tempfile
from collections.abc import Iterable
from mimetypes import guess_type

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from readerstudy.accounts.models import User
from readerstudy.ai.folders import export_archive
from readerstudy.ai.models import AiModel
from readerstudy.audit.models import record


def download(chunks: Iterable[bytes], title: str, extension: str) -> StreamingHttpResponse:
    name = f"{slugify(title, allow_unicode=True) or 'download'}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    kind = guess_type(name)[0] or "application/octet-stream"
    return StreamingHttpResponse(chunks, content_type=kind, headers=headers)


def model_archive(model: AiModel, actor: User) -> FileResponse:
    archive = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    export_archive(model, archive)
    archive.seek(0)
    record(actor, "downloaded a model", model)
    name = f"{slugify(model.name) or 'model'}.zip"
    return FileResponse(archive, as_attachment=True, filename=name)
