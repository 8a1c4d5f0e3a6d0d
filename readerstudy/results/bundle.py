"""A study's export: everything that a submission needs, as files."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd
from django.template.loader import render_to_string

from evaluation import mrmc
from evaluation.errors import InputError
from evaluation.writing import csv_bytes
from readerstudy.results.analysis import Results
from readerstudy.results.codebook import codebook
from readerstudy.results.endpoints import as_rated, call_column
from readerstudy.results.record import Record
from readerstudy.results.report import Report, build_report, wording
from readerstudy.results.tables import EXCLUDED
from readerstudy.results.word import as_docx
from readerstudy.results.workbook import build_workbook
from readerstudy.studies.protocol.files import as_toml

_CALL_FILES = {"credited": "calls.csv", "positive": "recalls.csv"}
_PEERS = ("imrmc", "mrmcaov", "rjafroc")


def build_bundle(results: Results) -> dict[str, bytes]:
    record, report = results.record, build_report(results)
    files = {
        "report.html": as_html(report),
        "report.docx": as_docx(report),
        "results.xlsx": build_workbook(results),
        "results.json": json.dumps(results.as_dict(), indent=2, allow_nan=False).encode(),
        "protocol.toml": as_toml(record.protocol).encode(),
    }
    files |= {name: csv_bytes(table) for name, table in _tables(record)}
    files |= {
        f"figures/{picture.name}.{extension}": picture.saved(extension)
        for picture in report.pictures
        for extension in ("svg", "pdf", "png")
    }
    refusals, peers = {}, "simulated-peers" if record.is_simulated else "peers"
    for name, write in _peer_files(record):
        try:
            files[f"{peers}/{name}"] = write()
        except InputError as reason:
            refusals[name] = str(reason)
    context = _recipe(results)
    context |= {"peers": peers, "refusals": refusals, "notices": wording.notices(record)}
    for name in ("reproduce.py", "reproduce.R", "README.txt"):
        files[name] = render_to_string(f"results/bundle/{name}.txt", context).encode()
    return files


def as_html(report: Report) -> bytes:
    return render_to_string("results/report.html", {"report": report}).encode()


def as_zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _peer_files(record: Record) -> Iterator[tuple[str, Callable[[], bytes]]]:
    for peer in _PEERS:
        yield mrmc.EXPORT_FORMATS[peer].filename, partial(mrmc.export, record.compared, peer)
    if "marks" in record.protocol.asks:
        # As in our own analysis, a cancer with no recorded location is left out.
        reads = record.reads
        scorable = reads[(reads["truth"] == 0) | reads["case"].isin(record.lesions["case"])]
        lesions = record.lesions[record.lesions["case"].isin(scorable["case"])]
        marks = record.marks[record.marks["case"].isin(scorable["case"])]
        yield "rjafroc-marks.xlsx", partial(mrmc.export, scorable, "rjafroc", marks, lesions)


def _tables(record: Record) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "reads.csv", record.compared
    yield "excluded_reads.csv", record.all_reads[record.all_reads[EXCLUDED] != ""]
    for fom in ("sensitivity", "recall_rate"):
        kept = ["reader", "arm", "case", "truth", "rating", "simulated"]
        yield _input_file(fom), as_rated(record.compared, fom)[kept]
    marked = {"simulated": int(record.is_simulated)}
    yield "cases.csv", record.cases
    yield "readers.csv", record.readers.assign(**marked)
    if "marks" in record.protocol.asks:
        yield "marks.csv", record.marks.assign(**marked)
        yield "lesions.csv", record.lesions
    yield "clock_events.csv", record.events
    yield "codebook.csv", codebook(record.protocol)


def _input_file(fom: str) -> str:
    return _CALL_FILES.get(call_column(fom) or "", "reads.csv")


def _recipe(results: Results) -> dict[str, object]:
    """What the scripts need. Nothing in it was typed by a user."""
    protocol, primary = results.record.protocol, results.primary
    return {
        "fom": primary.fom,
        "label": primary.label,
        "file": _input_file(primary.fom),
        "has_threshold": bool(call_column(primary.fom)),
        "method": primary.analysis.method if primary.analysis else protocol.method,
        "alpha": repr(protocol.alpha),
        "margin": repr(protocol.margin) if protocol.margin else "",
        "design": primary.analysis.design if primary.analysis else "",
        "headline": wording.headline(results),
    }
