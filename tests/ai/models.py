"""Real models of each family, trained in a second or two."""

from readerstudy.ai.catalogue import start_training
from readerstudy.jobs.queueing import finish_here
from readerstudy.library.models import Image, Lesion
from tests.factories import SilentWork
from tests.inference.examples import BOX, OUTLINE, QUICK


def start(datasets, name="Model", preset="tiny", **options):
    defaults = {"test_percent": 25, "seed": 1, "actor": None, "changes": QUICK[preset]}
    return start_training(name, datasets, preset, **defaults | options)


def finish(job):
    finish_here(job, SilentWork())


def mark_cancers(dataset):
    for image in Image.objects.filter(dataset=dataset, breast__malignant=True, lesions=None):
        Lesion.objects.create(image=image, kind="mass", malignant=True, box=BOX, contour=OUTLINE)


def trained(datasets, name="Model", preset="tiny", **options):
    """For a preset in `QUICK`, on datasets from `make_dataset` with 16 patients or more."""
    for dataset in datasets:
        mark_cancers(dataset)
    model = start(datasets, name, preset, **options)
    finish(model.job)
    model.refresh_from_db()
    return model
