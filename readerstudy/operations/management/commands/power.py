from argparse import ArgumentParser
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.operations import ratings_files
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Power and sample size: from assumptions, a pilot, guessed ranges or a schedule."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group().add_argument
        source("--pilot", type=Path, metavar="FILE", help="take the variability from these ratings")
        source("--schedule", type=Path, metavar="FILE", help="simulate these assignments")
        source(
            "--ranges",
            type=float,
            nargs=2,
            metavar=("BETWEEN", "WITHIN"),
            help="guessed ranges of results between readers and within one",
        )
        add = parser.add_argument
        add("--fom", type=str.lower, choices=mrmc.FIGURES_OF_MERIT, default="auc", metavar="F")
        add("--readers", type=int, default=10, metavar="N")
        add("--cases", type=int, metavar="N", help="also give the power with this many")
        add("--power", type=float, default=0.8, help="the target; %(default)s by default")
        add("--prevalence", type=float, default=0.5, help="the share of cases that are cancers")
        add("--blocks", type=int, default=1, metavar="N", help="for a split-plot study")
        for field in fields(mrmc.Assumptions):
            add(
                f"--{field.name.replace('_', '-')}",
                type=type(field.default),
                metavar="X",
                help=f"for AUC, {field.default} by default",
            )
        add("--studies", type=int, metavar="N", help="how often to simulate a schedule")
        add("--plot", type=Path, metavar="OUT", help="draw the chart, as SVG, PNG or PDF")
        ratings_files.add_file_options(parser)
        ratings_files.add_test_options(parser)

    def handle(self, **options: Any) -> None:
        if options["schedule"] or options["ranges"]:
            usual = {"inference": "rrrc", "blocks": 1, "cases": None, "plot": None}
            usual |= {"margin": None} if options["ranges"] else {}
            if unused := [name for name, value in usual.items() if options[name] != value]:
                raise InputError(f"--{unused[0]} works only with a pilot or with assumptions.")
            self.report(*(_simulated if options["schedule"] else _from_ranges)(options))
        else:
            self.report(*_planned(options))


def _assumptions(options: dict[str, Any]) -> mrmc.Assumptions:
    if options["fom"] not in mrmc.DEFAULT_ASSUMPTIONS:
        raise InputError(
            f"Without a pilot, --fom is one of: {', '.join(mrmc.DEFAULT_ASSUMPTIONS)}."
        )
    usual = mrmc.DEFAULT_ASSUMPTIONS[options["fom"]]
    return replace(usual, **{k: options[k] for k in asdict(usual) if options[k] is not None})


def _stated(assumptions: mrmc.Assumptions) -> str:
    parts = (f"{name.replace('_', ' ')} {value:g}" for name, value in asdict(assumptions).items())
    return f"Assumed: {', '.join(parts)}."


def _planned(options: dict[str, Any]) -> tuple[dict[str, Any], str]:
    fom, readers, cases, target = (options[name] for name in ("fom", "readers", "cases", "power"))
    if options["pilot"]:
        if (gain := options["gain"]) is None:
            raise InputError("Give --gain: a pilot’s own difference is too uncertain to plan on.")
        ratings = ratings_files.load(options["pilot"], [fom], options)
        given = {name: options[name] for name in ("threshold", "specificity")}
        (pilot,) = mrmc.report(ratings, [fom], **given).endpoints
        variability, basis = mrmc.Variability.from_pilot(pilot), f"Pilot: {pilot.description}"
    else:
        assumed = _assumptions(options)
        variability = mrmc.Variability.from_assumptions(assumed, fom, options["prevalence"])
        gain, basis = assumed.gain, _stated(assumed)
    design = {name: options[name] for name in ("alpha", "margin", "inference", "blocks")}
    plan = mrmc.Plan(variability, gain, **design)
    power = None if cases is None else float(plan.power(readers, cases))
    table = plan.table(readers, cases)
    if options["plot"]:
        ratings_files.save_figure(plan.plot(target, readers, cases), options["plot"])
    lines = [
        plan.verdict(readers, target),
        *([] if power is None else [f"With {cases:,} {plan.unit}, power is {power:.1%}."]),
        f"Power by readers, down, and {plan.unit}, across:",
        table.to_string(float_format="{:.2f}".format),
        basis,
    ]
    document = asdict(plan) | {
        "power": power,
        "sample_size": plan.sample_size(readers, target).as_dict(),
        "table": table.to_dict(orient="index"),
    }
    return document, "\n".join(lines)


def _simulated(options: dict[str, Any]) -> tuple[dict[str, Any], str]:
    assumed = _assumptions(options)
    result = mrmc.simulate_power(
        ratings_files.load(options["schedule"], [], options).reads,
        assumed,
        **{name: options[name] for name in ("fom", "alpha", "margin", "studies")},
    )
    text = (
        f"Power is {result.power:.1%} (standard error {result.power_se:.1%}) in "
        f"{result.studies:,} simulated studies; design: {result.design}.\n{_stated(assumed)}"
    )
    return result.as_dict() | {"assumptions": asdict(assumed)}, text


def _from_ranges(options: dict[str, Any]) -> tuple[dict[str, Any], str]:
    assumed, prevalence = _assumptions(options), options["prevalence"]
    if not 0 < prevalence < 1:
        raise InputError("The share of cancers must lie between 0 and 1.")
    size = mrmc.sample_size_from_ranges(
        options["readers"],
        assumed.unassisted,
        assumed.gain,
        *options["ranges"],
        healthy_per_diseased=round(1 / prevalence - 1, 9),
        **{
            name: options[name]
            for name in ("fom", "power", "alpha", "arm_correlation")
            if options[name] is not None
        },
    )
    return size.as_dict(), str(size)
