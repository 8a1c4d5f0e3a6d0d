"""Breasts of noise, and models of each family that train on them in a second."""

from inference.families import find_family, presets
from inference.interface import Breast, Example, Lesion
from inference.run import Run
from tests.factories import breast_pixels

QUICK = {
    "tiny": {"view_rows": 64, "epochs": 1},
    "baseline-tiny": {"view_rows": 64, "epochs": 1, "views_joined": False, "use_lesions": True},
    "multiragnet-tiny": {
        "view_rows": 96,
        "view_columns": 64,
        "width": 16,
        "window_patches": 3,
        "segmentation.epochs": 1,
        "classification.epochs": 1,
    },
    "cascade-tiny": {
        "view_rows": 96,
        "view_columns": 64,
        "window": 64,
        "segmenter": "unet",
        "classifier_width": 4,
        # So barely trained a detector would otherwise mark nothing.
        "single_class_threshold": 0,
        "multi_class_threshold": 0,
        "detection.epochs": 1,
        "segmentation.epochs": 1,
        "classification.epochs": 1,
    },
}
"""The settings to change in a preset of each family."""

BOX = (0.2, 0.4, 0.5, 0.6)
OUTLINE = [[0.2, 0.4], [0.5, 0.4], [0.5, 0.6], [0.2, 0.6]]


def breast(seed, dataset="plain", malignant=False):
    views = {view: breast_pixels([seed, len(view)]) for view in ("CC", "MLO")}
    for pixels in views.values():
        if dataset == "striped":
            pixels[::16] = pixels[1::16] = pixels[2::16] = 20
        if malignant:
            pixels[38:58, 13:32] = 255
    return Breast("L", views, age=40 + seed % 30, density="B")


def examples(dataset="plain", patients=12):
    return [
        Example(
            load=lambda n=n: breast(n, dataset, bool(n % 2)),
            malignant=bool(n % 2),
            patient=f"{dataset}{n}",
            dataset=dataset,
            key=f"{dataset}{n}",
            name=f"breast {n}",
            images={view: f"{dataset}{n}{view}" for view in ("CC", "MLO")},
            lesions=[Lesion(view, BOX, OUTLINE, "mass", True) for view in ("CC", "MLO") if n % 2],
        )
        for n in range(patients)
    ]


def train_part(folder, preset="tiny", training=None, run=None, **changes):
    name, settings = presets()[preset]
    folder.mkdir(parents=True, exist_ok=True)
    settings = settings.changed(QUICK[preset] | changes)
    find_family(name).train(training or examples(), settings, run or Run(), folder)
    return folder


def load(preset, *parts):
    return find_family(presets()[preset][0]).load(parts)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
