from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.figures import as_svg
from readerstudy.ai.benchmark import report
from readerstudy.ai.benchmark.cases import start_benchmark
from readerstudy.ai.catalogue import find_datasets, find_model
from readerstudy.ai.models import Benchmark
from readerstudy.jobs.queueing import finish_here
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Compare models on the patients that none of them was trained on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("models", nargs="+", metavar="MODEL")
        add("--dataset", action="append", default=[], help="the models' own by default")
        add("--unit", choices=Benchmark.Unit.values, default="breast", help="(%(default)s)")
        add("--plots", type=Path, metavar="FOLDER", help="write the plots there, as SVG")

    def handle(self, *, models: list[str], plots: Path | None, **options: Any) -> None:
        contenders, datasets = list(map(find_model, models)), find_datasets(options["dataset"])
        benchmark = start_benchmark(contenders, datasets, options["unit"], actor=None)
        with terminal_work() as work:
            finish_here(benchmark.job, work)
        benchmark.refresh_from_db()
        result = benchmark.result or {}
        if plots:
            plots.mkdir(parents=True, exist_ok=True)
            for name, (_, draw) in report.plots(result).items():
                (plots / f"{name}.svg").write_bytes(as_svg(draw()))
        self.report(result, report.as_plain_text(benchmark))
