"""A draft's schedule as launch would store it, for checks, previews and rehearsals."""

from collections import Counter
from collections.abc import Iterator, Sequence

from readerstudy.studies.allocation import ListedCase, place_cases
from readerstudy.studies.models import Assignment, Case, Membership, Study
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.cases import ATTRIBUTES
from readerstudy.studies.scheduling import build_schedule

_BALANCED_ON = ("truth", "dataset", "site", "birads_group", "density", "age_group")


def planned_assignments(
    study: Study, readers: Sequence[Membership], protocol: Protocol | None = None
) -> list[list[Assignment]]:
    """Each reader's assignments, unsaved, by the study's protocol unless another is given."""
    cases = {case.number: case for case in study.cases.all()}
    main, practice = (
        [_listed(case) for case in cases.values() if case.purpose == purpose]
        for purpose in (Case.Purpose.MAIN, Case.Purpose.PRACTICE)
    )
    sites = [each.site for each in readers]
    schedule = build_schedule(main, sites, protocol or study.protocol, practice)
    return [
        [
            Assignment(
                reader=reader,
                case=cases[slot.case],
                arm=slot.arm,
                session=slot.session,
                position=at,
            )
            for at, slot in enumerate(slots, start=1)
        ]
        for reader, slots in zip(readers, schedule, strict=True)
    ]


def balance_table(study: Study) -> tuple[list[str], Iterator[tuple[str, list[int]]]]:
    """The parts that the design deals cases into, and each kind of case's count in each."""
    protocol = study.protocol
    cases = {_listed(case): case for case in study.cases.filter(purpose=Case.Purpose.MAIN)}
    halves = {"crossover": ("Half A", "Half B"), "separate": ("Unassisted", "Assisted")}.get(
        protocol.design, ("Cases", "Cases")
    )
    counts = Counter[tuple[int, str, str]]()
    parts = {}
    for listed, at in place_cases(list(cases), protocol.blocks, protocol.seed).items():
        part = halves[at.half]
        if protocol.blocks > 1:
            part = f"Block {at.block + 1}, {part.lower()}"
        parts[at.block, at.half] = part
        counts[0, "All", part] += 1
        counts[1, f"Stratum: {protocol.strata[listed.stratum]}", part] += 1
        for rank, name in enumerate(_BALANCED_ON, start=2):
            value = cases[listed].attributes[name] or "unknown"
            counts[rank, f"{ATTRIBUTES[name][0].upper()}{ATTRIBUTES[name][1:]}: {value}", part] += 1
    columns = list(dict.fromkeys(part for _, part in sorted(parts.items())))
    rows = sorted({key[:2] for key in counts})
    kinds = Counter(rank for rank, _ in rows)
    return columns, (
        (label, [counts[rank, label, part] for part in columns])
        for rank, label in rows
        if rank == 0 or kinds[rank] > 1
    )


def _listed(case: Case) -> ListedCase:
    """By the truth at the draw, so that a correction does not deal the cases anew."""
    attributes, malignant = case.attributes, any(case.drawn_truth["sides"].values())
    return ListedCase(
        case.number, case.stratum, malignant, attributes["dataset"], attributes["site"]
    )
