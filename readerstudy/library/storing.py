"""From one file to an image in the library."""

import datetime
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from evaluation.errors import InputError
from readerstudy.imaging.hanging import hang
from readerstudy.imaging.levels import build_levels, encode_level
from readerstudy.imaging.scan import Scan
from readerstudy.jobs.running import Work
from readerstudy.library.identity import patient_pseudonym, pseudonym, record_key, shifted
from readerstudy.library.joining import make_aliases
from readerstudy.library.labels import Label
from readerstudy.library.matching import Identity, identify
from readerstudy.library.models import Breast, Dataset, Image, Patient
from readerstudy.library.pixels import erase_levels, store_levels

# Few are older, so an exact age could single them out.
OLDEST_STORED_AGE = 90


@dataclass(frozen=True)
class Prepared:
    """All the work that needs no database."""

    identity: Identity
    labels: Sequence[Label]
    age: int | None
    date: datetime.date | None
    image: Image
    levels: list[bytes]


def prepare(path: str, scan: Scan, labels: Sequence[Label]) -> Prepared:
    header, own = scan.header, scan.header.identifiers
    identity = identify(header, labels)
    stated = header.orientation or next((each.orientation for each in labels), None)
    hung = hang(replace(scan, header=replace(header, orientation=stated)), identity.side)
    rows = [label.reference for label in labels]
    date = own.date or next((row.date for row in rows if row.date), None)
    image = Image(
        view=identity.view,
        pixel_hash=scan.pixel_hash,
        rows=hung.pixels.shape[0],
        columns=hung.pixels.shape[1],
        spacing_mm=header.spacing_mm or _spacing_mm(scan, labels),
        breast_box=hung.breast_box,
        greyscale=scan.greyscale.as_json(),
        turn=asdict(hung.turn),
        manufacturer=header.vendor,
        tags=list(header.tags),
        acquired_seconds=header.acquired_seconds,
        is_capture=header.is_capture,
        is_held=header.has_burned_in_text,
        aliases=make_aliases(
            files=[path, own.sop_uid, own.series_uid, *(label.other_name for label in labels)],
            patients=[identity.patient, own.patient],
            exams=[identity.exam, own.study_uid, own.accession, str(date or "")]
            + [name for row in rows for name in row.exam_names],
        ),
    )
    levels = [encode_level(level) for level in build_levels(hung.pixels)]
    return Prepared(identity, labels, header.age, date, image, levels)


def _spacing_mm(scan: Scan, labels: Sequence[Label]) -> float | None:
    height, width = scan.pixels.shape
    return next(filter(None, (each.spacing_of(width, height) for each in labels)), None)


def store(dataset: Dataset, ready: Prepared, work: Work) -> Image:
    """Save the image, or return the one with the same pixels that the dataset already has."""
    who, image = ready.identity, ready.image
    same_pixels = dataset.images.current().filter(pixel_hash=image.pixel_hash)
    if known := same_pixels.select_related("breast__exam__patient").first():
        return _meet_again(known, ready, work)
    _check_complete(ready)
    key = record_key(who.patient)
    exam_pseudonym = pseudonym("exam", key, who.exam)
    if not (who.exam or image.tags):
        same_exam = dataset.images.current().filter(breast__exam__pseudonym=exam_pseudonym)
        if same_exam.filter(breast__side=who.side, view=who.view, tags=[]).exists():
            raise InputError(
                "The patient already has this view. Add an “exam” column to the sheet."
            )

    image.folder = _folder(dataset, ready)
    store_levels(image, ready.levels)
    with work.writing():
        # Under the dataset's lock, so that neither another import nor a new site slips in.
        dataset = Dataset.objects.select_for_update().get(pk=dataset.pk)
        if known := same_pixels.first():
            if known.folder != image.folder:
                erase_levels(image)
            return known
        patient, _ = Patient.objects.get_or_create(
            pseudonym=patient_pseudonym(dataset, key), defaults={"record_key": key}
        )
        facts = {
            "patient": patient,
            "age": ready.age and min(ready.age, OLDEST_STORED_AGE),
            "date": ready.date and shifted(ready.date, key),
        }
        exam, _ = dataset.exams.get_or_create(pseudonym=exam_pseudonym, defaults=facts)
        image.breast, _ = Breast.objects.get_or_create(exam=exam, side=who.side)
        image.dataset = dataset
        image.save()
    return image


def _folder(dataset: Dataset, ready: Prepared) -> uuid.UUID:
    """The same on a second try, which so replaces whatever a killed worker had stored."""
    image = ready.image
    versions = dataset.images.filter(pixel_hash=image.pixel_hash).count()
    facts = (dataset.pk, image.pixel_hash, versions, image.turn, zlib.crc32(ready.levels[-1]))
    return uuid.UUID(pseudonym("folder", repr(facts)))


def _check_complete(ready: Prepared) -> None:
    tags = ready.image.tag_names
    for field in ("patient", "side") if tags else ("patient", "side", "view"):
        if not getattr(ready.identity, field):
            kind = f"It is no standard view ({', '.join(tags)}). " if tags else ""
            raise InputError(f"{kind}Neither its header nor a label sheet gives its {field}.")


def _meet_again(known: Image, ready: Prepared, work: Work) -> Image:
    who = ready.identity
    is_same_patient = not who.patient or (
        record_key(who.patient) == known.breast.exam.patient.record_key
        or set(make_aliases([], [who.patient], [])) <= set(known.aliases)
    )
    is_same_view = who.side in ("", known.breast.side) and who.view in ("", known.view)
    # A corrected image differs from its file on purpose.
    if not (is_same_patient and (is_same_view or known.version > 1)):
        raise InputError("The dataset has the same pixels under another patient, side or view.")
    if not set(ready.image.aliases) <= set(known.aliases):
        known.aliases = sorted({*known.aliases, *ready.image.aliases})
        with work.writing():
            known.save(update_fields=["aliases"])
    return known
