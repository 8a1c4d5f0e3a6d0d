from argparse import ArgumentParser
from typing import Any

from evaluation.errors import InputError
from readerstudy.operations.commands import ProductCommand
from readerstudy.reading.locking import verify
from readerstudy.studies.drafting import study_named
from readerstudy.studies.models import Study


class Command(ProductCommand):
    help = "Recompute the launch and answers fingerprints of a study, or of every study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY", nargs="?")

    def handle(self, *, name: str | None, **options: Any) -> None:
        studies = [study_named(name)] if name else Study.objects.all()
        outcomes = {study.name: verify(study) for study in studies}
        lines = [
            f"{study}: "
            + (
                ", ".join(f"{part} {'intact' if ok else 'CHANGED'}" for part, ok in parts.items())
                or "not launched"
            )
            for study, parts in outcomes.items()
        ]
        intact = all(all(parts.values()) for parts in outcomes.values())
        self.report({"intact": intact, "studies": outcomes}, "\n".join(lines) or "No studies.")
        if not intact:
            raise InputError("Stored data no longer match their fingerprint.")
