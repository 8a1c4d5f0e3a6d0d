import io

import pydicom
import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.management import call_command
from pydicom.datadict import DicomDictionary

from readerstudy.jobs import running
from readerstudy.library import uploads
from readerstudy.library.models import Image
from tests.factories import make_user
from tests.library.samples import scan, truths

pytestmark = pytest.mark.django_db(transaction=True)
PLANTED = {
    **dict.fromkeys(("AE", "CS", "LO", "LT", "PN", "SH", "ST", "UC", "UR", "UT"), "PLANTED"),
    "UI": "1.2.31415926535897",
    "DA": "19710823",
    "DT": "19710823101112",
    "OB": b"PLANTED ",
}
TRACES = (b"planted", b"31415926535897", b"19710823", b"1971-08-23")
# These say what the image is, so the file would be set aside unread.
LEFT_ALONE = {"Modality", "PhotometricInterpretation", "SpecificCharacterSet", "SOPClassUID"}
LEFT_ALONE |= {"ImageLaterality", "ViewPosition"}


def planted_file():
    dataset = pydicom.dcmread(io.BytesIO(scan(0)))
    for tag, (vr, _, _, _, keyword) in DicomDictionary.items():
        if vr in PLANTED and 0x0008 <= tag >> 16 < 0x7FE0 and keyword not in LEFT_ALONE:
            dataset.add_new(tag, vr, PLANTED[vr])
    dataset.private_block(0x0009, "PLANTED", create=True).add_new(1, "LO", "PLANTED")
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [2, 0, 8])
    table.add_new("LUTData", "US", [0, 255])
    table.LUTExplanation = "PLANTED"
    dataset.VOILUTSequence = [table]
    assert len(dataset) > 1500
    buffer = io.BytesIO()
    dataset.save_as(buffer)
    return buffer.getvalue()


def traces():
    """In every file of the data folder, and in the database wherever that is."""
    rows = io.StringIO()
    call_command("dumpdata", stdout=rows)
    places = {"the database": rows.getvalue().encode()}
    for path in settings.HOME.rglob("*"):
        places[path] = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
    return [place for place, held in places.items() if any(map(held.lower().__contains__, TRACES))]


def import_planted(labels):
    pathology = b"accession,side,diagnosis,name\nPLANTED,L,IDC,PLANTED\n"
    sheets = [ContentFile(content, "PLANTED.csv") for content in (labels, pathology)]
    upload = uploads.begin_upload("Set", "", sheets[0], "", make_user(), sheets[1])
    uploads.add_file(upload, "PLANTED/PLANTED.dcm", ContentFile(planted_file()))
    uploads.add_file(upload, "../PLANTED.txt", ContentFile(b"PLANTED"))
    uploads.start_import(upload)
    upload.refresh_from_db()
    running.run(upload.job_id)
    upload.refresh_from_db()
    assert traces()
    return upload


@pytest.mark.parametrize("ending", ["dismissed", "expired"])
def test_no_identifier_outlives_an_upload(clock, caplog, ending):
    upload = import_planted(
        b"file,birads,name,Kunde,finding,x,y,radius\nPLANTED.dcm,5,PLANTED,PLANTED,PLANTED,9,9,3\n"
    )
    assert (Image.objects.get().lesions.count(), truths("truth_source")) == (
        1,
        [(True, "pathology")],
    )
    if ending == "dismissed":
        uploads.dismiss(upload)
    else:
        clock(days=8)
        uploads.dismiss_expired()
    assert traces() == []
    assert "PLANTED" not in caplog.text


def test_nor_one_that_failed():
    upload = import_planted(b"file,birads\nPLANTED.dcm,PLANTED\n")
    assert "“PLANTED” is not a BI-RADS" in uploads.read_report(upload).notes[0]
    uploads.dismiss(upload)
    assert traces() == []
