"""Importing files and sheets into a dataset."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.imaging.files import peek_identifiers, read_image, read_mask
from readerstudy.imaging.masks import Mask
from readerstudy.imaging.scan import Identifiers
from readerstudy.jobs.running import Stage, Work
from readerstudy.library.changes import Changes
from readerstudy.library.datasets import adopt_birads_rule
from readerstudy.library.joining import Index
from readerstudy.library.labelling import apply_labels
from readerstudy.library.labels import Label, LabelSheet
from readerstudy.library.matching import FileMatches
from readerstudy.library.models import Dataset, Image, Lesion
from readerstudy.library.overview import describe_overlaps
from readerstudy.library.pathology import Biopsies, apply_biopsies
from readerstudy.library.sheets import is_table
from readerstudy.library.sources import SourceFile
from readerstudy.library.storing import Prepared, prepare, store

T = TypeVar("T")

# Decoders release the interpreter's lock. Each thread holds a full image, hence the cap.
_THREADS = min(os.cpu_count() or 1, 8)
_SHARE_OF_IMAGES = 0.95


@dataclass
class Report:
    added: int = 0
    already_present: int = 0
    held: int = 0
    tagged: int = 0
    lesions: int = 0
    truths_set: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Found:
    """What the sheet's rows name among the import's own files."""

    image_ids: dict[Label, list[int]] = field(default_factory=lambda: defaultdict(list))
    masks: dict[str, list[Mask]] = field(default_factory=lambda: defaultdict(list))
    has_images: bool = False


def import_images(
    dataset: Dataset,
    files: Sequence[SourceFile],
    sheet: LabelSheet | None,
    work: Work,
    actor: User | None,
    biopsies: Biopsies | None = None,
) -> Report:
    """Safe to repeat: what the dataset already has is not added again.

    Without images, the sheets are joined to those that it has.
    """
    if not (files or sheet or biopsies):
        raise InputError("There are no files to import.")
    sheet = sheet or LabelSheet([])
    with work.writing():
        adopt_birads_rule(dataset, sheet, actor)
    report = Report()
    unread = [file for file in files if file.path not in sheet.used_files]
    found = _import_files(dataset, unread, sheet, report, Stage(work, 0, _SHARE_OF_IMAGES))
    if sheet.labels or biopsies:
        changes = plan_changes(dataset, sheet, biopsies, found)
        changes.save(Stage(work, _SHARE_OF_IMAGES, 1))
        report.lesions, report.truths_set = len(changes.new_lesions), changes.truths_set
        report.notes = sheet.notes + changes.notes
    report.notes += describe_overlaps(dataset, actor)
    lesions = Lesion.objects.filter(image__in=dataset.images.current(), malignant=True)
    if contradicted := lesions.filter(image__breast__malignant=False).count():
        report.notes.append(f"Malignant lesions in breasts that are not malignant: {contradicted}.")
    with work.writing():
        counts = {"added": report.added, "rejected": len(report.rejected)}
        record(actor, "imported images", dataset, **counts, truths_set=report.truths_set)
        if biopsies:
            record(actor, "applied a pathology sheet", dataset, **biopsies.rule)
    return report


def plan_changes(
    dataset: Dataset, sheet: LabelSheet, biopsies: Biopsies | None, found: _Found | None = None
) -> Changes:
    """What the sheets would do to the dataset. Nothing is written."""
    own, changes, index = found or _Found(), Changes(dataset), Index([dataset])

    def find(label: Label) -> list[Image]:
        # An earlier import may have had a file of the same name.
        if not (label.reference.file and own.has_images):
            return index.images(label.reference)
        images = (index.by_id.get(pk) for pk in own.image_ids.get(label, ()))
        return [each for each in images if each and label.reference.side in ("", each.breast.side)]

    apply_labels(changes, sheet.labels, find, own.masks)
    if biopsies:
        apply_biopsies(changes, biopsies, index)
    return changes


def _import_files(
    dataset: Dataset, files: Sequence[SourceFile], sheet: LabelSheet, report: Report, work: Work
) -> _Found:
    matches = FileMatches([file.path for file in files], sheet.labels)
    found = _Found(has_images=bool(matches.labels.by_path))
    ordered = sorted(files, key=_natural_order)
    for at, (file, reading) in enumerate(_ahead(ordered, lambda file: _read(file, matches))):
        work.progress(at / len(files), "Importing images")
        try:
            ready = reading.result()
            if not isinstance(ready, Prepared):
                for name, mask in ready.items():
                    found.masks[name].append(mask)
                continue
            image = store(dataset, ready, work)
        except InputError as reason:
            report.rejected.append({"file": file.name, "reason": str(reason)})
            continue
        found.has_images = True
        for label in ready.labels:
            found.image_ids[label].append(image.pk)
        if image is ready.image:
            report.added += 1
            report.held += image.is_held
            report.tagged += bool(image.tags)
        else:
            report.already_present += 1
    return found


def _read(file: SourceFile, matches: FileMatches) -> Prepared | dict[str, Mask]:
    """An image, or a mask under each name that the sheet has for it."""
    if is_table(file):
        raise InputError("It is a table. To read labels from it, choose it as the label sheet.")
    data = file.read()
    identifiers = peek_identifiers(data) if matches.masks.by_uid else Identifiers()
    if names := matches.masks.of(file.path, identifiers):
        return dict.fromkeys(names, read_mask(data))
    scan = read_image(data)
    return prepare(file.path, scan, matches.labels.of(file.path, scan.header.identifiers))


def _natural_order(file: SourceFile) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.name)


def _ahead(
    files: Sequence[SourceFile], read: Callable[[SourceFile], T]
) -> Iterator[tuple[SourceFile, Future[T]]]:
    """Read a few files ahead in threads, so that memory does not grow with their number."""
    pending: deque[tuple[SourceFile, Future[T]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for file in files:
            pending.append((file, pool.submit(read, file)))
            if len(pending) > 2 * _THREADS:
                yield pending.popleft()
        yield from pending
