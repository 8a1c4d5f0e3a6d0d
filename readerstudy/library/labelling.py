"""Writing a label sheet's truth onto breasts. A conflict is reported, never resolved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from evaluation.errors import InputError
from readerstudy.library.identity import pseudonym
from readerstudy.library.labels import Label, LabelSheet
from readerstudy.library.models import Breast, Dataset, TruthSource

_FIELDS = {"malignant": "truth", "birads": "BI-RADS", "density": "density"}
_UNSET = (None, "")


def adopt_birads_cut(dataset: Dataset, sheet: LabelSheet) -> None:
    """The first cut stays, so that one dataset never holds two definitions of truth."""
    if sheet.birads_cut and dataset.birads_cut not in ("", sheet.birads_cut):
        raise InputError(
            f"“{dataset}” counts BI-RADS {dataset.birads_cut} and above as malignant. Choose that "
            "cut, or import into a new dataset."
        )
    dataset.birads_cut = dataset.birads_cut or sheet.birads_cut
    dataset.save(update_fields=["birads_cut"])


def find_breasts(
    dataset: Dataset, labels: Sequence[Label]
) -> tuple[dict[int, list[Label]], list[int]]:
    """Match rows that name a patient and side. Also returns the rows that fit no single breast."""
    by_patient = defaultdict(list)
    for breast in Breast.objects.filter(exam__dataset=dataset).select_related("exam__patient"):
        by_patient[breast.exam.patient.pseudonym, breast.side].append(breast)
    found, unmatched = defaultdict(list), []
    for label in labels:
        fitting = by_patient[pseudonym(dataset.scope, label.patient), label.side]
        if label.exam:
            exam = pseudonym(dataset.scope, label.patient, label.exam)
            fitting = [breast for breast in fitting if breast.exam.pseudonym == exam]
        if len(fitting) == 1:
            found[fitting[0].pk].append(label)
        else:
            unmatched.append(label.row)
    return found, unmatched


def label_breasts(dataset: Dataset, found: Mapping[int, Sequence[Label]], source: str) -> list[str]:
    """Fill in what is still unknown, and return a sentence for each conflict."""
    conflicts = []
    for breast in Breast.objects.filter(exam__dataset=dataset).select_related("exam"):
        labels = found.get(breast.pk, ())
        rows = ", ".join(str(row) for row in sorted(label.row for label in labels))
        updates = {}
        for field, word in _FIELDS.items():
            values = {value for label in labels if (value := getattr(label, field)) not in _UNSET}
            if field == "malignant" and source == TruthSource.BIRADS and values:
                # A 0 or a plain 4 is an opinion too: that the truth is open.
                values = {label.malignant for label in labels if label.birads}
            stored = getattr(breast, field)
            if len(values) > 1:
                conflicts.append(f"Rows {rows} disagree on one breast’s {word}, so none was taken.")
            elif values and stored in _UNSET:
                updates[field] = values.pop()
            elif values and stored not in values:
                conflicts.append(
                    f"The {word} in rows {rows} differs from the library’s, which was kept."
                )
        if "malignant" in updates:
            updates["truth_source"] = source
        if updates:
            Breast.objects.filter(pk=breast.pk).update(**updates)
        if breast.exam.age is None and (ages := [each.age for each in labels if each.age]):
            breast.exam.age = ages[0]
            breast.exam.save(update_fields=["age"])
    return conflicts
