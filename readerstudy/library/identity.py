"""Who is who, without keeping anybody's identifiers."""

import json
from collections.abc import Iterable
from datetime import date, timedelta
from unicodedata import normalize

from django.conf import settings
from django.db.models import Count, QuerySet
from django.utils.crypto import salted_hmac

from readerstudy.library.models import Dataset, Image, Patient

_LONGEST_SHIFT_DAYS = 3652


def pseudonym(scope: str, *identifiers: str) -> str:
    """Keyed, so that it is stable across imports and cannot be reversed by trying numbers."""
    value = json.dumps([normalize("NFC", part).casefold() for part in (scope, *identifiers)])
    digest = salted_hmac("pseudonym", value, secret=settings.PSEUDONYM_KEY, algorithm="sha256")
    return digest.hexdigest()[:32]


def record_key(record_number: str) -> str:
    return pseudonym("record", record_number)


def patient_pseudonym(dataset: Dataset, key: str) -> str:
    """Made from the record key, so that a dataset's site can change without the number."""
    return pseudonym("patient", dataset.scope, key)


def shifted(day: date, key: str) -> date:
    """Moved back by the patient's own secret number of days."""
    return day - timedelta(days=1 + int(pseudonym("shift", key), 16) % _LONGEST_SHIFT_DAYS)


class People:
    """Who may be the same person, so that nobody is drawn twice or both trained and tested on.

    Patients are one if they share an image. They also are if they share a record number, unless
    their datasets name different sites.
    """

    def __init__(self) -> None:
        self._same_as: dict[int, int] = {}
        images = _repeated(Image.objects.current(), "pixel_hash")
        self._join(images.values_list("pixel_hash", "breast__exam__patient"))
        siteless = Patient.objects.filter(exams__dataset__site="").values("record_key")
        patients = _repeated(Patient.objects.filter(record_key__in=siteless), "record_key")
        self._join(patients.values_list("record_key", "pk"))

    def _join(self, keyed_patients: Iterable[tuple[str, int]]) -> None:
        first_with: dict[str, int] = {}
        for key, patient in keyed_patients:
            one, other = self.person(first_with.setdefault(key, patient)), self.person(patient)
            if one != other:
                self._same_as[max(one, other)] = min(one, other)

    def person(self, patient_id: int) -> int:
        while patient_id in self._same_as:
            patient_id = self._same_as[patient_id]
        return patient_id

    def persons(self, patient_ids: Iterable[int]) -> set[int]:
        return set(map(self.person, patient_ids))


def _repeated(rows: QuerySet, field: str) -> QuerySet:
    values = rows.order_by().values(field).annotate(n=Count("pk")).filter(n__gt=1).values(field)
    return rows.filter(**{f"{field}__in": values})
