"""Files for the browser to save."""

from collections.abc import Iterable
from mimetypes import guess_type

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify


def download(chunks: Iterable[bytes], title: str, extension: str) -> StreamingHttpResponse:
    name = f"{slugify(title, allow_unicode=True) or 'download'}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    kind = guess_type(name)[0] or "application/octet-stream"
    return StreamingHttpResponse(chunks, content_type=kind, headers=headers)
