"""Writing a label sheet onto breasts and exams. A conflict is reported, never resolved."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from evaluation import birads
from readerstudy.imaging.masks import Mask
from readerstudy.library import outlines
from readerstudy.library.changes import Changes, judge, strength
from readerstudy.library.joining import NoMatchError, file_size, only
from readerstudy.library.labels import Label, name_rows
from readerstudy.library.models import Breast, Image, Lesion, TruthSource
from readerstudy.library.storing import OLDEST_STORED_AGE

_Rows = Mapping[int, list[Label]]
_ONE_BREAST = "has a value that fits no one breast in the library"
_DIFFERING_FINDINGS = "is one of a breast’s differing findings, whose worst counts"


def apply_labels(
    changes: Changes,
    labels: Sequence[Label],
    find: Callable[[Label], list[Image]],
    masks: Mapping[str, list[Mask]],
) -> None:
    """`find` gives the images that a row refers to."""
    by_breast, drawing = defaultdict(list), _Drawing(changes, masks)
    matched = set()
    for label in labels:
        try:
            images = find(label)
            for breast_id, own in _spread(changes, label, images):
                by_breast[breast_id].append(own)
            for image in (each for each in images if each.spacing_mm is None):
                changes.set(image, spacing_mm=label.spacing_of(*file_size(image)))
            if label.outlines:
                drawing.add(label, only(images, "image"))
            matched.add(label.place)
        except NoMatchError as problem:
            changes.note_rows(_ONE_BREAST if label.place in matched else str(problem), [label])
    for breast_id, rows in by_breast.items():
        breast = changes.breasts[breast_id]
        _set_truth(changes, breast, rows)
        _set_category(changes, breast, rows, "birads", "BI-RADS")
        _set_category(changes, breast, rows, "density", "density")
        _set_attributes(changes, breast, rows)
    _set_exams(changes, by_breast)
    _note_birads(changes, by_breast)


def worst(truths: Iterable[bool | None]) -> bool | None:
    """Malignant if any is, and not malignant only if all are."""
    found = set(truths)
    return True if True in found else None if None in found else False


def _spread(changes: Changes, label: Label, images: Sequence[Image]) -> list[tuple[int, Label]]:
    """The breasts that a row is about, each with as much of the row as holds for it."""
    breasts = {image.breast_id: image.breast for image in images}
    if label.is_graded or label.density or label.age or not breasts:
        only((breast.exam_id for breast in breasts.values()), "exam")
    names_breast = len(breasts) == 1 and (label.reference.side or label.reference.file)
    if label.is_graded and not names_breast:
        # A negative exam is two negative breasts; any other finding could be on either side.
        by_birads = label.source == TruthSource.BIRADS and label.birads != "1"
        if label.malignant or by_birads:
            changes.note_rows("does not say which breast its finding is in", [label])
        label = replace(
            label,
            malignant=False if label.malignant is False else None,
            birads="1" if label.birads == "1" else "",
        )
    return [(breast_id, label) for breast_id in breasts]


def _set_truth(changes: Changes, breast: Breast, rows: Sequence[Label]) -> None:
    # A 0 or a plain 4 is an opinion too: that the truth is open.
    opinions = {
        row: judge(changes.dataset, row.birads)
        for row in rows
        if row.birads and row.source == TruthSource.BIRADS
    } | {row: row.malignant for row in rows if row.malignant is not None}
    if not opinions:
        return
    strongest = max(strength(row.source) for row in opinions)
    opinions = {row: each for row, each in opinions.items() if strength(row.source) == strongest}
    if len(set(opinions.values())) > 1:
        if not all(row.is_finding for row in opinions):
            _note_disagreement(changes, opinions, "truth")
            return
        changes.note_rows(_DIFFERING_FINDINGS, opinions)
    malignant = worst(opinions.values())
    source = next(row.source for row, each in opinions.items() if each == malignant)
    changes.offer_truth(breast, malignant, source, opinions)


def _set_category(
    changes: Changes, breast: Breast, rows: Sequence[Label], field: str, word: str
) -> None:
    rows = [row for row in rows if getattr(row, field)]
    values = {getattr(row, field) for row in rows}
    if field == "birads" and rows and all(row.is_finding for row in rows):
        changes.note_rows(_DIFFERING_FINDINGS, rows if len(values) > 1 else [])
        values = {birads.highest(values)}
    if len(values) > 1:
        _note_disagreement(changes, rows, word)
    elif values and not getattr(breast, field):
        changes.set(breast, **{field: values.pop()})
    elif values and getattr(breast, field) not in values:
        changes.note_rows(f"differs from the library’s {word}, which was kept", rows)


def _note_disagreement(changes: Changes, rows: Iterable[Label], word: str) -> None:
    changes.note(f"Rows {name_rows(rows)} disagree on one breast’s {word}, so none was taken.")


def _set_attributes(changes: Changes, breast: Breast, rows: Sequence[Label]) -> None:
    """Where a breast's rows differ, as its views or lesions may, all their values are kept."""
    values = defaultdict(set)
    for row in rows:
        for name, value in row.attributes.items():
            values[name].add(value)
    given = {name: "/".join(sorted(own)) for name, own in values.items()}
    for name, value in given.items():
        if breast.attributes.get(name, value) != value:
            changes.note_rows(f"replaces an earlier value of “{name}”", rows)
    changes.set(breast, attributes=breast.attributes | given)


def _set_exams(changes: Changes, by_breast: _Rows) -> None:
    for exam_id in {changes.breasts[breast_id].exam_id for breast_id in by_breast}:
        exam = changes.exams[exam_id]
        labelled = [
            each for each in changes.breasts_of[exam_id] if each.attributes or each.pk in by_breast
        ]
        shared = {
            name: value
            for breast in labelled[:1]
            for name, value in breast.attributes.items()
            if all(other.attributes.get(name) == value for other in labelled)
        }
        changes.set(exam, attributes=shared)
        rows = [row for each in changes.breasts_of[exam_id] for row in by_breast.get(each.pk, ())]
        ages = {min(row.age, OLDEST_STORED_AGE) for row in rows if row.age}
        if len(ages) > 1:
            changes.note(f"Rows {name_rows(rows)} disagree on one exam’s age, so none was taken.")
        elif ages and exam.age is None:
            changes.set(exam, age=ages.pop())


def _note_birads(changes: Changes, by_breast: _Rows) -> None:
    judged = [
        breast
        for key, rows in by_breast.items()
        if (breast := changes.breasts[key]).truth_source == TruthSource.BIRADS
        and any(row.birads and row.source == TruthSource.BIRADS for row in rows)
    ]
    if judged:
        cut = changes.dataset.birads_cut or birads.DEFAULT_CUT
        changes.note(f"Truth is from BI-RADS: {cut} and above counts as malignant.")
    if undecided := sum(breast.malignant is None for breast in judged):
        changes.note(
            f"Breasts whose BI-RADS 0 or plain 4 leaves the truth unknown: {undecided:,}. "
            "You can decide what those count as in the dataset’s settings."
        )


class _Drawing:
    """Adds each lesion once, however often its sheet is imported."""

    def __init__(self, changes: Changes, masks: Mapping[str, list[Mask]]) -> None:
        self._changes, self._masks = changes, masks
        stored = Lesion.objects.filter(image__dataset=changes.dataset).defer("contour")
        self._known = {(each.image_id, *each.box): each for each in stored}

    def add(self, label: Label, image: Image) -> None:
        frame = label.frame(*file_size(image))
        for outline in label.outlines:
            for lesion in outlines.place(outline, image, frame, self._masks):
                if lesion.birads:
                    lesion.malignant = judge(self._changes.dataset, lesion.birads)
                known = self._known.setdefault((image.pk, *lesion.box), lesion)
                if known is lesion:
                    self._changes.new_lesions.append(lesion)
                elif known.pk and known.malignant is None:
                    self._changes.set(known, malignant=lesion.malignant, birads=lesion.birads)
                elif lesion.malignant not in (None, known.malignant):
                    self._changes.note_rows("differs on a known lesion, which was kept", [label])
