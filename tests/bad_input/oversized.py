"""Input just past each stated limit, tried in a process whose memory and CPU time are capped."""

import io
import multiprocessing
import resource
import struct
import tempfile
import uuid
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import UploadedFile
from django.db import connection
from django.test import Client

from evaluation import mrmc, ueq
from evaluation.errors import InputError
from evaluation.tables import read_table
from readerstudy.ai.benchmark.cases import start_benchmark
from readerstudy.ai.folders import import_archive
from readerstudy.ai.models import AiModel
from readerstudy.ai.outputs.importing import read_findings
from readerstudy.imaging.files import read_image
from readerstudy.library import uploads
from readerstudy.library.choices import Choices
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.pathology import read_biopsies
from readerstudy.library.sources import SourceFile, read_file, unpacked
from readerstudy.library.staging import Staging
from readerstudy.reading.answers import checked_answer
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.files import read_settings
from readerstudy.surveys import managing
from tests.factories import breast_pixels, dicom_file, make_user, picture_file

EXTRA_BYTES, CPU_SECONDS = 10**9, 15


def large_file():
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(500_000_001)
        read_file(Path(file.name))


def vast_png():
    data = picture_file(breast_pixels(0))
    header = b"IHDR" + struct.pack(">II", 10_001, 10_000) + data[24:29]
    read_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def archive_declaring(size_bytes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", b"{}")
        archive.filelist[0].file_size = size_bytes
    return buffer


def unpack(buffer):
    for file in unpacked([(SourceFile("a.zip", buffer.getvalue), lambda: buffer)]):
        file.read()


def far_corner_workbook():
    """A few kilobytes, but 100 million cells as a grid."""
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["ALL100000"] = "file", "x"
    book.save(buffer)
    read_label_sheet(buffer.getvalue())


def reads(arms, readers, cases, crossed=False):
    """Unless crossed, few rows that name that many of each."""
    row = np.arange(arms * readers * cases if crossed else max(arms, readers, cases))
    arm, reader = (row // (readers * cases), row // cases) if crossed else (row, row)
    columns = {"arm": arm % arms, "reader": reader % readers, "case": row % cases}
    return pd.DataFrame(columns).assign(truth=row % cases % 2, rating=row % 7)


def agreement_of_many():
    """The rest of an analysis goes on without it, so this limit is a note."""
    (found,) = mrmc.agreement(reads(1, 1001, 4, crossed=True)).values()
    raise InputError(str(found))


def new_survey():
    owner = make_user(f"owner{uuid.uuid4().hex}", can_coordinate=True)
    return managing.create_survey(owner, title="T", questionnaire_name="ueq-s"), owner


def many_links():
    survey, owner = new_survey()
    managing.make_links(survey, 1001, owner)


def responses(count, **layout):
    data = rows("1,2,3,4,5,6,7,8,product\n", count, "5,5,5,5,6,6,6,6,p{}\n")
    return ueq.read_responses(data, ueq.Layout("ueq-s", **layout))


def large_upload():
    owner = make_user("uploader", can_coordinate=True)
    upload = uploads.begin_upload("Set", "", None, "", owner)
    with tempfile.TemporaryFile() as file:
        file.truncate(1_000_000_001)
        uploads.add_file(upload, "a.zip", UploadedFile(file, "a.zip", size=1_000_000_001))
    Staging(upload).files()[0].read()


def on_the_analysis_page(data):
    given = {"fom": "auc", "alpha": 0.05, "specificity": 0.8, "method": "or", "inference": "rrrc"}
    browser = Client(SERVER_NAME="localhost")
    browser.force_login(make_user(f"analyst{len(data)}"))
    raise InputError(browser.post("/analyze/", given | {"file": ContentFile(data, "a.csv")}).text)


def many_marks():
    mark = {"points": [{"place": 0, "x": 0.5, "y": 0.5}], "kind": "mass", "rating": 50}
    checked_answer(Protocol(asks=("marks",)), {"birads": "5", "marks": [mark] * 21}, ["L"])


def rows(heading, count, pattern):
    return (heading + "".join(pattern.format(n) for n in range(count))).encode()


# What the refusal must say, and the attempt.
LIMITS = {
    "file size": ("500 MB", large_file),
    "table size": ("500 MB", lambda: read_table(bytes(500_000_001), {})),
    "PNG pixels": ("100 megapixels", vast_png),
    "DICOM pixels": (
        "100 megapixels",
        lambda: read_image(dicom_file(breast_pixels(0), Rows=65535, Columns=65535)),
    ),
    "archive": ("4 TB", lambda: unpack(archive_declaring(4 * 10**12 + 1))),
    "archive member": ("500 MB", lambda: unpack(archive_declaring(500_000_001))),
    "model archive": ("50 GB", lambda: import_archive(archive_declaring(51 * 10**9), "", None)),
    "files": ("1,000,000 files", lambda: unpacked([(SourceFile("a", bytes), bytes)] * 1_000_001)),
    "sheet rows": (
        "500,000 rows",
        lambda: read_label_sheet(rows("file,truth\n", 500_001, "{},1\n")),
    ),
    "AI rows": (
        "500,000 rows",
        lambda: read_findings([SourceFile("a", lambda: rows("file,score\n", 500_001, "{},1\n"))]),
    ),
    "sheet columns": ("500 columns", lambda: read_label_sheet(rows("file", 500, ",c{}") + b"\na")),
    "workbook cells": ("stray values", far_corner_workbook),
    "diagnoses": (
        "400",
        lambda: read_biopsies(
            rows("patient,side,date,diagnosis\n", 401, "P,L,2020-01-30,d{}\n"), Choices()
        ),
    ),
    "protocol size": ("1 MB", lambda: read_settings(b"#" * (2**20 + 1))),
    "protocol nesting": ("not valid TOML", lambda: read_settings(b"a=" + b"[" * 500_000)),
    "cases": ("5000", lambda: read_settings(b"[[cases.strata]]\nwhere={}\ncount=5001")),
    "strata": ("200", lambda: read_settings(b"[[cases.strata]]\nwhere={}\ncount=1\n" * 201)),
    "blocks": ("50", lambda: read_settings(b"[design]\nblocks=51")),
    "questions": (
        "at most 10",
        lambda: read_settings(rows("", 11, '[[answers.questions]]\ntext="{}"\nkind="text"\n')),
    ),
    "marks": ("20 marks", many_marks),
    "workbook size": ("500 MB", lambda: read_table(archive_declaring(10**9).getvalue(), {})),
    "arms": ("30", lambda: mrmc.analyze(reads(31, 2, 4))),
    "readers": ("5,000", lambda: mrmc.analyze(reads(2, 5001, 4))),
    "reads": ("50,000,000", lambda: mrmc.analyze(reads(2, 5000, 5001))),
    "U-statistics": ("1,000", lambda: mrmc.analyze(reads(2, 501, 4, True), method="ustat")),
    "pairs of reads": (
        "3,000,000,000",
        lambda: mrmc.analyze(reads(2, 2, 55_000, True), method="ustat"),
    ),
    "binormal categories": (
        "too many distinct",
        lambda: mrmc.analyze(reads(2, 2, 1600, True).assign(rating=range(6400)), "binormal_auc"),
    ),
    "marked reads": (
        "5,000,000",
        lambda: mrmc.load_ratings(
            rows("reader,arm,case,lesion,rating\n", 1001, "r{},a,0,0,1\n"),
            truth_data=rows("case,lesion\n", 5000, "{},0\n"),
        ),
    ),
    "subgroups": (
        "50 values",
        lambda: mrmc.subgroups(reads(2, 2, 51, True).eval("group = case"), "group"),
    ),
    "agreement": ("1,000 readers", agreement_of_many),
    "simulated reads": (
        "2,000,000,000",
        lambda: mrmc.simulate_power(reads(2, 5, 100, True), studies=2_000_001),
    ),
    "planned readers": (
        "200 readers",
        lambda: mrmc.Plan(mrmc.Variability("auc", 100, 1e-4, 1e-3, 4e-4, 3e-4, 2e-4), 0.05).power(
            201, 100
        ),
    ),
    "uploaded archive": ("1,000 MB for an archive", large_upload),
    "file on a page": ("files up to 20 MB", lambda: on_the_analysis_page(bytes(20_000_001))),
    "reads on a page": (
        "takes up to 2,000,000",
        lambda: on_the_analysis_page(reads(2, 1000, 1001).to_csv(index=False).encode()),
    ),
    "benchmarked models": (
        "1 to 7",
        lambda: start_benchmark([AiModel(pk=n) for n in range(1, 9)], [], "breast", None),
    ),
    "survey links": ("1,000 links", many_links),
    "survey groups": ("20 groups", lambda: responses(21, by="product")),
    "survey responses": (
        "10,000 responses",
        lambda: managing.check_import(new_survey()[0], responses(10_001)),
    ),
}


def refusals():
    """Each attempt has a fork of its own, so that one which dies is reported as dead."""
    found = {}
    connection.close()
    for name, (_, attempt) in LIMITS.items():
        receiving, sending = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=capped, args=(attempt, sending))
        child.start()
        child.join()
        found[name] = receiving.recv() if receiving.poll() else f"Exit status {child.exitcode}"
    return found


def capped(attempt, pipe):
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + EXTRA_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    try:
        attempt()
    except InputError as refusal:
        pipe.send(str(refusal))
