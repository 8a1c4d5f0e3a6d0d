from argparse import ArgumentParser
from typing import Any

from evaluation.errors import InputError
from readerstudy.library.models import Image
from readerstudy.operations import stored_files
from readerstudy.operations.commands import ProductCommand, terminal_work
from readerstudy.reading.locking import verify
from readerstudy.studies.drafting import study_named
from readerstudy.studies.models import CaseImage, Study


class Command(ProductCommand):
    help = "Recompute the fingerprints and read back the stored files of a study, or of everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY", nargs="?")
        parser.add_argument(
            "--tidy", action="store_true", help="if all is intact, erase files that nothing uses"
        )

    def handle(self, *, name: str | None, tidy: bool, **options: Any) -> None:
        study = study_named(name) if name else None
        outcomes = {each.name: verify(each) for each in ([study] if study else Study.objects.all())}
        checked, faults = _check_files(study)
        intact = not faults and all(all(parts.values()) for parts in outcomes.values())
        erased = stored_files.erase_spare_files() if tidy and intact else 0
        lines = [
            *(f"{each}: {_in_words(parts)}" for each, parts in outcomes.items()),
            *(f"{path}: {fault.upper()}" for path, fault in faults.items()),
            f"Stored files: {checked - len(faults):,} of {checked:,} intact",
            *([f"Spare files erased: {erased:,}"] if tidy else []),
        ]
        files = {"checked": checked, "faults": faults, "erased": erased}
        self.report({"intact": intact, "studies": outcomes, "files": files}, "\n".join(lines))
        if not all(all(parts.values()) for parts in outcomes.values()):
            raise InputError("Stored data no longer match their fingerprint.")
        if faults:
            raise InputError("Stored files are missing or damaged.")


def _check_files(study: Study | None) -> tuple[int, dict[str, str]]:
    if study:
        shown = CaseImage.objects.filter(case__study=study).values("image")
        checks = stored_files.image_files(Image.objects.filter(pk__in=shown))
    else:
        checks = stored_files.needed_files()
    faults = {}
    with terminal_work() as work:
        for done, (path, check) in enumerate(checks.items()):
            work.progress(done / len(checks), "Reading stored files")
            if fault := stored_files.fault_in(path, check):
                faults[path] = fault
    return len(checks), faults


def _in_words(parts: dict[str, bool]) -> str:
    states = (f"{part} {'intact' if ok else 'CHANGED'}" for part, ok in parts.items())
    return ", ".join(states) or "not launched"
