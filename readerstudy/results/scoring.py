"""From what a reader answered to what the analysis plan makes of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from evaluation import birads
from readerstudy.library.models import Image
from readerstudy.studies.models import Case
from readerstudy.studies.protocol import Protocol


def score(protocol: Protocol, case: Case, values: Mapping[str, Any]) -> dict[str, Any]:
    """The case's `birads`, its ROC `rating`, and whether the read is `positive` and `credited`."""
    suffixes = {side: f"_{side}" if protocol.rates_each_breast else "" for side in case.sides}
    categories = [values[f"birads{suffix}"] for suffix in suffixes.values()]
    category = birads.highest(categories)
    if protocol.roc_rating == "probability":
        rating = max(values[f"probability{suffix}"] for suffix in suffixes.values())
    else:
        rating = birads.SCORES[category]
    called = {side for side, suffix in suffixes.items() if _is_positive(protocol, values, suffix)}
    return {"birads": category, "rating": rating} | calls(protocol, case, called)


def _is_positive(protocol: Protocol, values: Mapping[str, Any], suffix: str) -> bool:
    if protocol.positive_from == "recall":
        return values[f"recall{suffix}"] == "yes"
    return birads.reaches(values[f"birads{suffix}"], protocol.positive_from) is not False


def calls(protocol: Protocol, case: Case, called: set[str]) -> dict[str, int]:
    """`called` holds the sides called positive. A cancer may be credited only on its own side."""
    on_the_cancer = any(case.truth["sides"][side] for side in called)
    must_match = protocol.needs_right_side and case.malignant
    return {
        "positive": int(bool(called)),
        "credited": int(on_the_cancer if must_match else any(called)),
    }


def located_sides(case: Case) -> list[str]:
    """The targets of localisation. Lesions are not linked across views, so a breast is one."""
    return sorted({lesion["side"] for lesion in case.truth["lesions"]})


def scored_marks(
    case: Case, images: Sequence[Image], marks: Sequence[Mapping[str, Any]], margin_mm: float
) -> Iterator[dict[str, Any]]:
    """A mark hits its breast's cancer if any of its points lies on a lesion of that image."""
    for mark in marks:
        hits = any(
            _reaches(point, lesion, images[point["place"]], margin_mm)
            for point in mark["points"]
            for lesion in case.truth["lesions"]
            if lesion["place"] == point["place"]
        )
        where = " ".join(
            f"{images[point['place']].view}:{point['x']:.4f}:{point['y']:.4f}"
            for point in mark["points"]
        )
        described = {name: mark[name] for name in ("rating", "side", "kind")}
        yield {"lesion": mark["side"] if hits else "0", **described, "points": where}


def _reaches(point: Mapping, lesion: Mapping, image: Image, margin_mm: float) -> bool:
    left, top, right, bottom = lesion["box"]
    outline = lesion["contour"] or [(left, top), (right, top), (right, bottom), (left, bottom)]
    size = np.array([image.columns, image.rows])
    x, y = size * (point["x"], point["y"])
    depth = cv2.pointPolygonTest((size * outline).astype(np.float32), (x, y), measureDist=True)
    # Launch refuses a margin unless the outlined images have a pixel size.
    return depth >= -(margin_mm / image.spacing_mm if image.spacing_mm else 0)
