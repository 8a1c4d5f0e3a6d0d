from argparse import ArgumentParser
from typing import Any

from evaluation.errors import InputError
from readerstudy.ai.catalogue import find_datasets, find_model, start_training
from readerstudy.ai.planning import parse_changes, preset_choices, resume_training
from readerstudy.ai.reports import describe_model, model_text
from readerstudy.jobs.queueing import finish_here
from readerstudy.operations.commands import ProductCommand, terminal_work
from readerstudy.studies.assistance import patients_of
from readerstudy.studies.models import Study


class Command(ProductCommand):
    help = "Train a model on library datasets, and wait. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        presets = ", ".join(name for own in preset_choices().values() for name in own)
        add = parser.add_argument
        add("name", metavar="NAME")
        add("--dataset", action="append", default=[], help="repeat it, in the order to add them")
        add("--preset", default="cpu", help=f"{presets} (%(default)s)")
        add("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
        held_out = parser.add_mutually_exclusive_group()
        held_out.add_argument("--test-percent", type=int, default=20, metavar="N", help="(20)")
        held_out.add_argument("--folds", type=int, default=0, metavar="N", help="cross-validate")
        add("--add-to", metavar="MODEL", help="keep that model's experts, and add to them")
        add("--keep-out", action="append", default=[], metavar="STUDY", help="skip its patients")
        add("--seed", type=int, default=1, metavar="N", help="(%(default)s)")
        add("--resume", action="store_true", help="go on from NAME's last checkpoint")

    def handle(self, *, name: str, **options: Any) -> None:
        if options["resume"]:
            model = find_model(name)
            resume_training(model, actor=None)
        else:
            model = start_training(
                name,
                find_datasets(options["dataset"]),
                options["preset"],
                keep_out=patients_of(_studies_named(options["keep_out"])),
                test_percent=options["test_percent"],
                folds=options["folds"],
                base=find_model(options["add_to"]) if options["add_to"] else None,
                changes=parse_changes(options["set"]),
                seed=options["seed"],
                actor=None,
            )
        with terminal_work() as work:
            finish_here(model.job, work)
        model.refresh_from_db()
        self.report(describe_model(model), model_text(model))


def _studies_named(names: list[str]) -> list[Study]:
    if unknown := set(names) - set(Study.objects.values_list("name", flat=True)):
        raise InputError(f"No study is named “{min(unknown)}”.")
    return list(Study.objects.filter(name__in=names))
