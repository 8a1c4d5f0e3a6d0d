"""Every parser of ours, on damaged copies of a good file: a result or a reason, never a crash.

`FUZZ_EXAMPLES=3000 pytest tests/bad_input/test_fuzzing.py` makes a longer pass.
"""

import io
import os
import plistlib
import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydicom.sr.codedict import codes

from evaluation.errors import InputError
from evaluation.mrmc import analyze, export, load_ratings
from evaluation.mrmc.files.loading import read_ratings
from evaluation.resources import RESOURCES
from evaluation.ueq.files import read_responses
from readerstudy.ai.outputs.importing import read_findings
from readerstudy.imaging.files import read_image, read_mask
from readerstudy.imaging.hanging import hang
from readerstudy.library.choices import Choices
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.pathology import read_biopsies
from readerstudy.library.sheets import read_sheets
from readerstudy.library.sources import SourceFile, unpacked
from readerstudy.studies.protocol.files import read_settings
from tests.ai import cad_reports
from tests.factories import breast_pixels, dicom_file, picture_file
from tests.library.samples import zipped

AWKWARD = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"inf", b"1e-400", b"9" * 400, b"0,5", b"4C", b"true"),
    *(b"null", b"[]", b"{}", b"[[1]]", b'"', b'""', b",", b";", b"\n", b"\r", b"\t", b"\0"),
    *(b"\xff\xfe", b"\xff\xff\xff\x7f", b"31/02/2020", b"0001-01-01", b"9999-12-31", b"=1+1"),
    *(text.encode() for text in ("²", "٣", "İ", "\u2028", "../..")),
]
LABELS = b"""file,patient,side,view,date,age,birads,density,truth,lesion type,x,y,radius
a.png,P1,L,CC,2020-03-14,61,5,B,malignant,mass,20,30,5
b.png,P2,R,MLO,2021-11-30,48,2,3,benign,,,,
"""
PUBLISHED = {
    "CBIS-DDSM": "patient_id,breast_density,left or right breast,image view,abnormality type,"
    "assessment,pathology,subtlety,image file path,cropped image file path,ROI mask file path\n"
    "P_1,3,LEFT,CC,mass,4,MALIGNANT,4,a/1.1/1.2/0.dcm,a/1.1/1.3/0.dcm,a/1.1/1.3/1.dcm\n",
    "CMMD": "ID1,LeftRight,Age,abnormality,classification,subtype\nD1-1,R,44,mass,Benign,\n",
    "RSNA": "site_id,patient_id,image_id,laterality,view,age,cancer,biopsy,BIRADS,implant,density,"
    "machine_id\n2,11,12,L,CC,61,0,0,1,0,B,29\n",
    "VinDr-Mammo": "study_id,series_id,image_id,laterality,view_position,height,width,"
    "breast_birads,breast_density,finding_categories,finding_birads,xmin,ymin,xmax,ymax,split\n"
    "a,b,c,L,CC,3518,2800,BI-RADS 4,DENSITY C,['Mass'],BI-RADS 4,10.5,20,90,80,test\n",
}
INBREAST = b"""Patient ID;Laterality;View;Acquisition date;File Name;ACR;Bi-Rads
removed;R;CC;201001;7;4;4a
"""
RATINGS = "reader,arm,case,truth,rating\n" + "".join(
    f"R{reader},{arm},C{case},{case % 2},{(reader + arm * case) % 4 + case % 2}\n"
    for reader in (1, 2)
    for arm in (1, 2)
    for case in range(4)
)


def workbook(text):
    buffer = io.BytesIO()
    pd.read_csv(io.BytesIO(text)).to_excel(buffer, index=False)
    return buffer.getvalue()


def source(name, data):
    return SourceFile(name, lambda: data)


def findings_in(name):
    return lambda data: read_findings([source(name, data)])


def unpack(data):
    return [file.read() for file in unpacked([(source("a.zip", data), lambda: io.BytesIO(data))])]


def cad_report():
    mark = cad_reports.finding(0, codes.SCT.MammographyBreastDensity, 80, "POINT", [10.0, 20.0])
    return cad_reports.cad_report(["1.2.3"], [mark])


def show(data):
    scan = read_image(data)
    return scan.greyscale.render(hang(scan, "L").pixels)


def published(name):
    return lambda data: read_sheets([source(name, data)], [], Choices())


def inbreast_contours(data):
    return read_sheets([source("a.csv", INBREAST)], [source("AllXML/7.xml", data)], Choices())


PIXELS = breast_pixels(0, shape=(32, 32))
PARSERS = {
    "label sheet": (lambda: LABELS, read_label_sheet),
    "label workbook": (lambda: workbook(LABELS), read_label_sheet),
    "MIAS list": (
        lambda: b"mdb001 G CIRC B 535 425 197\nmdb003 D NORM\nmdb023 G CIRC M 538 681 29\n",
        published("Info.txt"),
    ),
    **{name: (text.encode, published("a.csv")) for name, text in PUBLISHED.items()},
    "INbreast": (lambda: INBREAST, published("a.csv")),
    "INbreast contours": (
        lambda: plistlib.dumps(
            {"Images": [{"ROIs": [{"Name": "Mass", "Point_px": ["(1, 2.5)"]}]}]}
        ),
        inbreast_contours,
    ),
    "a column a breast": (
        lambda: b"patient,BI-RADS L,BI-RADS R,left pathology\nP1,5,1,malignant\nP2,2,,\n",
        read_label_sheet,
    ),
    "wide ratings": (
        lambda: b"case,truth,R1 aided,R1 unaided,R2 aided,R2 unaided\n1,0,1,2,1,3\n2,1,5,4,4,3\n",
        read_ratings,
    ),
    "marks": (
        lambda: b"reader,arm,case,lesion,rating\nA,x,1,0,20\nA,y,2,1,80\nB,x,2,1,60\n",
        lambda data: load_ratings(data, truth_data=b"case,lesion\n1,0\n2,1\n"),
    ),
    "lesions of marks": (
        lambda: b"case,lesion,weight\n1,0,\n2,1,0.4\n2,2,0.6\n",
        lambda data: load_ratings(b"reader,case,lesion,rating\nA,2,1,80\n", truth_data=data),
    ),
    "RJafroc workbook": (lambda: export(read_ratings(RATINGS.encode()), "rjafroc"), load_ratings),
    "pathology sheet": (
        lambda: b"patient,side,date,diagnosis\nP1,L,2020-04-21,IDC\nP2,R,2021-12-24,cyst\n",
        lambda data: read_biopsies(data, Choices()),
    ),
    "ratings": (RATINGS.encode, lambda data: analyze(read_ratings(data))),
    "iMRMC file": (
        lambda: (
            b"Study\nBEGIN DATA:\ntruth,1,truth,0\ntruth,2,truth,1\n"
            b"a,1,x,1\na,2,x,4\nb,1,x,2\nb,2,x,3\na,1,y,2\na,2,y,5\nb,1,y,4\nb,2,y,3\n"
        ),
        read_ratings,
    ),
    "UEQ responses": (
        lambda: "\n".join(
            ",".join(str(n % top + 1) for n in range(26)) for top in (26, 7, 5)
        ).encode(),
        read_responses,
    ),
    "AI sheet": (lambda: b"file,score,x,y,radius\na.png,0.8,20,30,5\n", findings_in("a.csv")),
    "AI JSON": (
        lambda: b'{"findings": [{"file": "a.png", "score": 0.8, "box": [1, 2, 30, 40]}]}',
        findings_in("a.json"),
    ),
    "CAD report": (cad_report, findings_in("a.dcm")),
    "protocol": ((RESOURCES / "fixtures/protocols/bina.toml").read_bytes, read_settings),
    "DICOM image": (lambda: dicom_file(PIXELS, WindowCenter=128, WindowWidth=256), show),
    "PGM image": (lambda: b"P5 32 32 255\n" + PIXELS.tobytes(), show),
    "TIFF image": (lambda: picture_file(PIXELS, "TIFF"), show),
    "mask": (lambda: picture_file((PIXELS > 0).astype("uint8")), read_mask),
    "archive": (lambda: zipped({"a/b.csv": LABELS, "c.txt": b"text"}), unpack),
}

edits = st.lists(
    st.tuples(
        st.sampled_from(["replace a word", "overwrite", "insert", "repeat", "cut short"]),
        st.integers(0, 10**6).map(lambda n: n * 0.6180339887 % 1),
        st.sampled_from(AWKWARD) | st.binary(min_size=1, max_size=4),
    ),
    min_size=1,
    max_size=3,
)


def damaged(data, how, where, new):
    at = int(where * len(data))
    if how == "replace a word" and (words := list(re.finditer(rb"[\w.-]+", data))):
        start, end = words[int(where * len(words))].span()
        return data[:start] + new + data[end:]
    rest = {"overwrite": data[at + len(new) :], "repeat": data[at // 2 :], "cut short": b""}
    return data[:at] + new + rest.get(how, data[at:])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_gives_a_result_or_a_reason(name):
    make, parse = PARSERS[name]
    good = make()
    assert parse(good) is not None

    @settings(
        max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)),
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(edits)
    def survives(changes):
        data = good
        for change in changes:
            data = damaged(data, *change)
        with suppress(InputError):
            parse(data)

    survives()
