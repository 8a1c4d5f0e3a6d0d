"""Importing image files into a dataset."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.imaging.files import read_image
from readerstudy.imaging.hanging import hang
from readerstudy.imaging.levels import build_levels, encode_level
from readerstudy.jobs.running import Work
from readerstudy.library.identity import pseudonym
from readerstudy.library.labelling import adopt_birads_cut, find_breasts, label_breasts
from readerstudy.library.labels import Label, LabelSheet
from readerstudy.library.matching import FileMatches, Identity, identify
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient
from readerstudy.library.pixels import store_levels
from readerstudy.library.sources import SourceFile

# Decoders release the interpreter's lock. Each thread holds a full image, hence the cap.
_THREADS = min(os.cpu_count() or 1, 8)
_ROWS_LISTED = 10


@dataclass
class Report:
    added: int = 0
    already_present: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Prepared:
    identity: Identity
    labels: list[Label]
    age: int | None
    image: Image
    levels: list[bytes]


def import_images(
    dataset: Dataset,
    files: Sequence[SourceFile],
    sheet: LabelSheet | None,
    work: Work,
    actor: User | None,
) -> Report:
    """Safe to repeat: an image that the dataset already has is not added again."""
    if not files:
        raise InputError("There are no files to import.")
    if sheet:
        adopt_birads_cut(dataset, sheet)
    by_file = sheet.labels if sheet and sheet.names_files else []
    matches = FileMatches([file.path for file in files], by_file)
    report = Report()
    labelled: dict[int, list[Label]] = defaultdict(list)
    ordered = sorted(files, key=_natural_order)
    for at, (file, prepared) in enumerate(_ahead(ordered, lambda file: _prepare(file, matches))):
        work.progress(at / len(files), "Importing images")
        try:
            ready = prepared.result()
            image = _store(dataset, ready, work)
        except InputError as reason:
            report.rejected.append({"file": file.name, "reason": str(reason)})
            continue
        report.added += image is ready.image
        report.already_present += image is not ready.image
        labelled[image.breast_id] += ready.labels

    with work.writing():
        if sheet:
            found, unmatched = labelled, matches.unmatched_rows
            if not sheet.names_files:
                found, unmatched = find_breasts(dataset, sheet.labels)
            report.notes = sheet.notes + label_breasts(dataset, found, sheet.truth_source)
            if unmatched:
                rows = ", ".join(map(str, unmatched[:_ROWS_LISTED]))
                more = ", …" if len(unmatched) > _ROWS_LISTED else ""
                report.notes.append(f"Rows that match no image: {len(unmatched)} ({rows}{more}).")
        record(actor, "imported images", dataset, added=report.added, rejected=len(report.rejected))
    return report


def _natural_order(file: SourceFile) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.name)


def _ahead(
    files: Sequence[SourceFile], prepare: Callable[[SourceFile], _Prepared]
) -> Iterator[tuple[SourceFile, Future[_Prepared]]]:
    """Prepare a few files ahead in threads, so that memory does not grow with their number."""
    pending: deque[tuple[SourceFile, Future[_Prepared]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for file in files:
            pending.append((file, pool.submit(prepare, file)))
            if len(pending) > 2 * _THREADS:
                yield pending.popleft()
        yield from pending


def _prepare(file: SourceFile, matches: FileMatches) -> _Prepared:
    scan = read_image(file.read())
    labels = matches.labels(file.path)
    identity = identify(scan, labels)
    hung = hang(scan, identity.side)
    image = Image(
        view=identity.view,
        pixel_hash=scan.pixel_hash,
        rows=hung.pixels.shape[0],
        columns=hung.pixels.shape[1],
        spacing_mm=scan.spacing_mm,
        breast_box=hung.breast_box,
        greyscale=scan.greyscale.as_json(),
        turn=asdict(hung.turn),
        manufacturer=scan.manufacturer,
    )
    levels = [encode_level(level) for level in build_levels(hung.pixels)]
    return _Prepared(identity, labels, scan.age, image, levels)


def _store(dataset: Dataset, ready: _Prepared, work: Work) -> Image:
    """Save the image, or return the one with the same pixels that the dataset already has."""
    who, image = ready.identity, ready.image
    patient_pseudonym = pseudonym(dataset.scope, who.patient)
    same_pixels = dataset.images.filter(pixel_hash=image.pixel_hash)
    if known := same_pixels.select_related("breast__exam__patient").first():
        stored = (known.breast.exam.patient.pseudonym, known.breast.side, known.view)
        if stored != (patient_pseudonym, who.side, who.view):
            raise InputError("The dataset has the same pixels under another patient, side or view.")
        return known

    exam_pseudonym = pseudonym(dataset.scope, who.patient, who.exam)
    same_view = dataset.images.filter(
        breast__exam__pseudonym=exam_pseudonym, breast__side=who.side, view=who.view
    )
    if not who.exam and same_view.exists():
        raise InputError("The patient already has this view. Add an “exam” column to the sheet.")

    store_levels(image, ready.levels)
    with work.writing():
        patient, _ = Patient.objects.get_or_create(
            pseudonym=patient_pseudonym, defaults={"record_key": pseudonym("", who.patient)}
        )
        exam, _ = Exam.objects.get_or_create(
            dataset=dataset,
            pseudonym=exam_pseudonym,
            defaults={"patient": patient, "age": ready.age},
        )
        image.breast, _ = Breast.objects.get_or_create(exam=exam, side=who.side)
        image.dataset = dataset
        image.save()
    return image
