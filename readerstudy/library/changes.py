"""Changes to a dataset's labels, made in memory so that they can be previewed before saving."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Model

from evaluation import birads
from readerstudy.jobs.running import Work
from readerstudy.library.labels import Label, name_rows
from readerstudy.library.models import Breast, Dataset, Exam, Image, Lesion, TruthSource

# Readers' answers wait for the same database, so no transaction may be long.
_ROWS_A_TRANSACTION = 500
_WEAK_SOURCES: dict[str, int] = {"": 0, TruthSource.BIRADS: 1, TruthSource.NO_BIOPSY: 2}
_TRUTH_FIELDS = ("malignant", "truth_source")


def strength(source: str) -> int:
    """Pathology, follow-up and a sheet's own word are equal, and each replaces a weaker source."""
    return _WEAK_SOURCES.get(source, len(_WEAK_SOURCES))


def judge(dataset: Dataset, category: str) -> bool | None:
    cut = dataset.birads_cut or birads.DEFAULT_CUT
    return birads.reaches(category, cut, dataset.birads_choices) if category else None


class Changes:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.exams = dataset.exams.select_related("patient").in_bulk()
        self.breasts = Breast.objects.filter(exam__dataset=dataset).in_bulk()
        self.breasts_of: dict[int, list[Breast]] = defaultdict(list)
        for breast in self.breasts.values():
            self.breasts_of[breast.exam_id].append(breast)
        self.new_lesions: list[Lesion] = []
        self._changed: dict[Model, dict[str, Any]] = defaultdict(dict)
        self._notes: list[str] = []
        self._rows: dict[str, list[Label]] = defaultdict(list)

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def note_rows(self, problem: str, labels: Iterable[Label]) -> None:
        """Rows with the same problem share a note. `problem` finishes “A row …”."""
        self._rows[problem] += labels

    @property
    def notes(self) -> list[str]:
        grouped = [
            f"Row {name_rows(rows)} {problem}."
            if count == 1
            else f"Each of {count:,} rows ({name_rows(rows)}) {problem}."
            for problem, rows in self._rows.items()
            if (count := len({row.place for row in rows}))
        ]
        return grouped + self._notes

    @property
    def truths_set(self) -> int:
        return sum("malignant" in fields for fields in self._changed.values())

    def set(self, row: Breast | Exam | Image | Lesion, **fields: Any) -> None:
        for field, value in fields.items():
            if getattr(row, field) != value:
                setattr(row, field, value)
                self._changed[row][field] = value

    def offer_truth(
        self, breast: Breast, malignant: bool | None, source: str, rows: Iterable[Label]
    ) -> None:
        stored, gain = breast.malignant, strength(source) - strength(breast.truth_source)
        differs = None not in (stored, malignant) and stored != malignant
        is_open = stored is None and gain == 0
        is_proof = stored == malignant and source == TruthSource.PATHOLOGY
        if not breast.is_corrected and (gain > 0 or is_open or is_proof):
            if stored not in (None, malignant):
                replaced = breast.get_truth_source_display()
                self.note_rows(f"overturns a truth whose source was “{replaced}”", rows)
            self.set(breast, malignant=malignant, truth_source=source)
        elif differs:
            self.note_rows("differs from the library’s truth, which was kept", rows)

    def save(self, work: Work) -> None:
        changed = list(self._changed.items())
        for start in range(0, len(changed), _ROWS_A_TRANSACTION):
            work.progress(start / len(changed), "Writing labels")
            with work.writing():
                for row, fields in changed[start : start + _ROWS_A_TRANSACTION]:
                    _update(row, fields)
        for start in range(0, len(self.new_lesions), _ROWS_A_TRANSACTION):
            with work.writing():
                Lesion.objects.bulk_create(self.new_lesions[start : start + _ROWS_A_TRANSACTION])


def _update(row: Model, fields: dict[str, Any]) -> None:
    stored = type(row)._default_manager.filter(pk=row.pk)
    # Somebody may have corrected the breast since it was loaded.
    if not (isinstance(row, Breast) and stored.filter(is_corrected=False).update(**fields)):
        protected = _TRUTH_FIELDS if isinstance(row, Breast) else ()
        stored.update(**{name: value for name, value in fields.items() if name not in protected})
