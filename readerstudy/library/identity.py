"""Who is who, without keeping anybody's identifiers."""

import json
from collections.abc import Iterable

from django.conf import settings
from django.db.models import Count
from django.utils.crypto import salted_hmac

from readerstudy.library.models import Image


def pseudonym(site: str, *identifiers: str) -> str:
    """Keyed, so that it is stable across imports and cannot be reversed by trying numbers."""
    value = json.dumps([part.casefold() for part in (site, *identifiers)])
    digest = salted_hmac("pseudonym", value, secret=settings.PSEUDONYM_KEY, algorithm="sha256")
    return digest.hexdigest()[:32]


class People:
    """Patients who share an image are one person, whatever their datasets call them."""

    def __init__(self) -> None:
        repeated = Image.objects.values("pixel_hash").annotate(n=Count("pk")).filter(n__gt=1)
        images = Image.objects.filter(pixel_hash__in=repeated.values("pixel_hash"))
        self._same_as: dict[int, int] = {}
        first_owner: dict[str, int] = {}
        for pixel_hash, patient in images.values_list("pixel_hash", "breast__exam__patient"):
            one, other = (
                self.person(first_owner.setdefault(pixel_hash, patient)),
                self.person(patient),
            )
            if one != other:
                self._same_as[max(one, other)] = min(one, other)

    def person(self, patient_id: int) -> int:
        while patient_id in self._same_as:
            patient_id = self._same_as[patient_id]
        return patient_id

    def persons(self, patient_ids: Iterable[int]) -> set[int]:
        return set(map(self.person, patient_ids))
