"""Small files, and importing them as the command does."""

import io
import json
import zipfile

from django.core.management import call_command

from readerstudy.library.models import Breast
from tests.factories import breast_pixels, dicom_file


def scan(seed, patient="P1", side="L", view="CC", **header):
    return dicom_file(breast_pixels(seed, side, highest=4095), patient, side, view, **header)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run_import(*arguments, dataset="Set"):
    output = io.StringIO()
    call_command(
        "import_images", *map(str, arguments), "--dataset", dataset, "--json", stdout=output
    )
    return json.loads(output.getvalue())


def truths(*fields):
    """Each breast's, in the order of import."""
    rows = Breast.objects.order_by("pk")
    return list(rows.values_list("malignant", *fields, flat=not fields))
