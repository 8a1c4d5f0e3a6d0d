"""Small libraries and studies, built through the product's own functions."""

import base64
import io
import itertools

import numpy as np
from django.db import transaction
from PIL import Image as Picture
from pydicom import uid

from benchmarks.harness.client import PASSWORD
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import input_key
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.demo.phantom_files import as_dicom
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import import_images
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.models import Breast
from readerstudy.library.pixels import standard_views
from readerstudy.library.sources import SourceFile
from readerstudy.reading import reads
from readerstudy.reading.clock import Report
from readerstudy.reading.enrolment import enrol
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.drafting import choose_model, create_study
from readerstudy.studies.launching import launch
from readerstudy.studies.protocol import Stratum
from readerstudy.studies.roles import add_member

EXPERIENCE = {"speciality": "Breast radiologist", "years": 12, "exams_per_year": 5000}
_serial = itertools.count()


class SilentWork:
    def progress(self, done, doing):
        pass

    def writing(self):
        return transaction.atomic()


def make_user(username=None, **fields):
    return User.objects.create_user(username or f"user{next(_serial)}", password=PASSWORD, **fields)


def breast_pixels(seed, side="L", shape=(96, 64), highest=255):
    """A noisy half ellipse against the chest wall, on black."""
    y, x = np.indices(shape)
    inside = (x / (0.8 * shape[1])) ** 2 + ((y - shape[0] / 2) / (0.45 * shape[0])) ** 2 < 1
    pixels = inside * np.random.default_rng(seed).integers(highest // 3, highest, shape)
    return np.ascontiguousarray(pixels[:, :: -1 if side == "R" else 1], np.min_scalar_type(highest))


def picture_file(pixels, kind="PNG"):
    buffer = io.BytesIO()
    Picture.fromarray(pixels).save(buffer, kind)
    return buffer.getvalue()


def dicom_file(pixels, patient="P1", side="L", view="CC", **header):
    """Uncompressed. A header value of None removes that element."""
    dataset = as_dicom(np.zeros(pixels.shape, np.uint16), patient, side, view)
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.add_new("PixelData", "OW", pixels.astype("<u2").tobytes())
    dataset.BitsStored, dataset.HighBit = 16, 15
    dataset.PixelRepresentation = int(pixels.dtype.kind == "i")
    for keyword, value in header.items():
        dataset.pop(keyword, None)
        if value is not None:
            setattr(dataset, keyword, value)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def import_files(files, sheet=None, *, name="Set", site="", actor=None, cut="4B"):
    dataset = find_or_create_dataset(name, site, actor)
    sources = [SourceFile(file, lambda data=data: data) for file, data in files.items()]
    labels = read_label_sheet(sheet.encode(), cut) if sheet else None
    return dataset, import_images(dataset, sources, labels, SilentWork(), actor)


def make_dataset(name="Set", patients=8, actor=None, prefix="p"):
    """Four views a patient. Odd patients have BI-RADS 5 on the left; the rest is BI-RADS 1."""
    files, sheet = {}, "file,patient,side,view,birads,density\n"
    for patient, side, view in itertools.product(range(patients), "RL", ("CC", "MLO")):
        file = f"{prefix}{patient}-{side}-{view}.png"
        files[file] = picture_file(breast_pixels([patient, ord(side), len(view)], side))
        sheet += (
            f"{file},{prefix}{patient},{side},{view},{5 if patient % 2 and side == 'L' else 1},B\n"
        )
    return import_files(files, sheet, name=name, actor=actor)[0]


def plant_model(dataset, name="Model", probability=None, heatmap=bytes(range(0, 256, 32))):
    """A model that has already predicted on every breast, by default correctly."""
    model = AiModel.objects.create(name=name, config={}, seed=0, folder="made-up")
    model.datasets.add(dataset)
    grid = {
        "rows": 4,
        "columns": 2,
        "values": base64.b64encode(heatmap).decode(),
        "box": [0, 0, 1, 1],
    }
    for breast in Breast.objects.filter(exam__dataset=dataset):
        score = probability or (0.9 if breast.malignant else 0.1)
        Prediction.objects.create(
            model=model,
            breast=breast,
            input_key=input_key(standard_views(breast.images.all()).values()),
            score=score,
            positive=score > 0.5,
            heatmaps={"CC": grid, "MLO": grid},
        )
    return model


def truth_strata(per_class):
    truths = ("not malignant", "malignant")
    return [Stratum(where={"truth": (truth,)}, count=per_class) for truth in truths]


def make_draft(dataset=None, model=None, *, per_class=2, readers=2, sites=(), **protocol):
    """With no washout and no display check, unless the protocol says otherwise."""
    coordinator = make_user(can_coordinate=True)
    spare = 2 * protocol.get("reserves", 0) + 2 * protocol.get("practice_cases", 0)
    dataset = dataset or make_dataset(patients=2 * per_class + spare)
    dataset.members.add(coordinator)
    usual = {"seed": 7, "washout_days": 0, "checks_display": False, "datasets": [dataset.name]}
    settings = usual | {"strata": truth_strata(per_class)} | protocol
    study = create_study(f"Study {next(_serial)}", coordinator, **settings)
    choose_model(study, model or plant_model(dataset), coordinator)
    draw_case_list(study, coordinator)
    for site in sites or [""] * readers:
        add_member(study, make_user(), "reader", coordinator, site)
    return study


def make_study(*arguments, **options):
    """Launched, and with every reader's consent."""
    study = make_draft(*arguments, **options)
    launch(study, boss(study))
    for reader in study.memberships.filter(role="reader"):
        enrol(reader, EXPERIENCE)
    return study


def member(study, role="reader"):
    return study.memberships.filter(role=role).first()


def boss(study):
    return member(study, "coordinator").user


def read(assignment, birads="1", interruptions=(), **more):
    reads.open_read(assignment)
    reads.answer(assignment, {"birads": birads, **more}, "key", Report(interruptions))
