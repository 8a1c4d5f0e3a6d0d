"""The sections that look beyond the endpoints."""

from collections.abc import Iterator

import pandas as pd

from evaluation import figures, mrmc
from readerstudy.results import exploration
from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Heading, Picture, Table
from readerstudy.results.report import wording
from readerstudy.results.report.wording import capital, comparison_row, number


def blocks(results: Results) -> Iterator[Block]:
    if results.counts["reads"]:
        for section in (_time, _standalone, _reliance, _subgroups, _order, _agreement):
            yield from section(results)


def _time(results: Results) -> Iterator[Block]:
    record = results.record
    made = record.reads.dropna(subset="seconds")
    yield Heading("Reading time (exploratory)")
    if results.times:
        *means, logarithmic = results.times
        notes = wording.remarks(means)
        if (found := logarithmic.difference) and found.ratio:
            notes.append(
                f"By geometric means, assisted reads took {number(found.ratio.estimate)} "
                f"times as long ({wording.confidence(record)} {wording.interval(found.ratio)})."
            )
        if record.protocol.is_sequential:
            notes.append("Assisted time includes the unaided step, so the AI added the difference.")
        header = wording.comparison_header(record, "Mean seconds a case")
        caption = "Reading time with and without interrupted reads"
        yield Table(caption, header, list(map(comparison_row, means)), notes)
    trusted = made[(made["interruptions"] == "") & (made["seconds"] > 0)]
    if len(trusted):
        by_arm = {
            capital(str(arm)): own.to_numpy() for arm, own in trusted.groupby("arm")["seconds"]
        }
        yield Picture("time", "Reading times of uninterrupted reads", figures.time_figure(by_arm))


def _standalone(results: Results) -> Iterator[Block]:
    if not results.against_ai:
        return
    yield Heading("Readers against the AI alone (exploratory)")
    rows = [
        comparison_row(each, f"{each.label}\n{arm}".strip()) for arm, each in results.against_ai
    ]
    header = wording.comparison_header(results.record, "Endpoint and arm")
    header[1:3] = ["Readers", "AI alone"]
    notes = ["The AI uses its own threshold.", *wording.remarks([e for _, e in results.against_ai])]
    yield Table("The AI alone minus each arm’s readers, on the same cases", header, rows, notes)


def _reliance(results: Results) -> Iterator[Block]:
    if results.reliance.empty:
        return
    record = results.record
    yield Heading("Reliance on the AI (exploratory)")
    rows = [
        [
            "The AI failed" if row["ai"] == "failed" else f"The AI was {row['ai']}",
            f"{row['pairs']:,}",
            _share(row["wrong_to_right"], row["wrong_unassisted"]),
            _share(row["right_to_wrong"], row["right_unassisted"]),
        ]
        for row in results.reliance.to_dict("records")
    ]
    meaning = (
        "Each pair is one reader’s answers just before and after seeing the AI."
        if record.protocol.is_sequential
        else "In a crossover these are discordant reads, not effects of the AI: readers also "
        "disagree with themselves from one session to the next."
    )
    header = [
        "",
        "Pairs of reads",
        "Wrong unassisted, right assisted",
        "Right unassisted, wrong assisted",
    ]
    yield Table("Calls that differed between the arms", header, rows, [meaning])
    pairs, categories = (
        exploration.paired_reads(record),
        record.protocol.all_questions()["birads"].options,
    )
    matrices = {
        title: pd.crosstab(own["birads_before"], own["birads_after"]).reindex(
            index=categories, columns=categories, fill_value=0
        )
        for title, truth in (("Malignant", 1), ("Not malignant", 0))
        if len(own := pairs[pairs["truth"] == truth])
    }
    yield Picture(
        "birads-changes",
        "BI-RADS of the same reader and case in each arm",
        figures.change_figure(matrices),
    )


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f"\n{part / whole:.1%}" if whole else "")


def _subgroups(results: Results) -> Iterator[Block]:
    if not results.subgroups:
        return
    primary, record = results.primary, results.record
    yield Heading("Subgroups (exploratory)")
    rows = [comparison_row(each, each.label + _size(each.analysis)) for each in results.subgroups]
    caption = f"{primary.label} in subgroups, not adjusted for multiplicity"
    yield Table(
        caption,
        wording.comparison_header(record, "Subgroup"),
        rows,
        wording.remarks(results.subgroups),
    )
    differences = {each.label: each.test for each in results.subgroups if each.test}
    if differences and primary.test:
        label = f"{primary.label}, {' minus '.join(record.arms)}"
        figure = figures.difference_figure(differences | {"All": primary.test}, label)
        yield Picture(
            "subgroups", f"Differences by subgroup, with {wording.confidence(record)}", figure
        )


def _size(analysis: mrmc.Analysis | None) -> str:
    if analysis is None:
        return ""
    readers = wording.counted(len(analysis.reader_estimates), "reader")
    return f"\n{readers}, {wording.counted(analysis.cases, 'case')}"


def _order(results: Results) -> Iterator[Block]:
    record = results.record
    yield Heading("Session and order effects (exploratory)")
    if results.sessions:
        header = wording.comparison_header(record, "Both arms together")
        header[1:3] = ["Session 1", "Session 2"]
        rows = list(map(comparison_row, results.sessions))
        yield Table("The second session minus the first", header, rows)
        yield Table(
            f"{results.primary.label} within each session",
            wording.comparison_header(record, "Session"),
            list(map(comparison_row, results.by_session)),
            ["No case had been seen before in the first session, so memory cannot affect it."],
        )
    rows = [
        [
            f"{row['third']}, {row['arm']}",
            f"{row['reads']:,}",
            number(row["accuracy"]),
            "–" if pd.isna(row["median_seconds"]) else number(row["median_seconds"], "time"),
        ]
        for row in results.by_order.to_dict("records")
    ]
    yield Table(
        "Reads by their place in a session", ["Place", "Reads", "Accuracy", "Median seconds"], rows
    )


def _agreement(results: Results) -> Iterator[Block]:
    yield Heading("Agreement between readers (exploratory)")
    rows = [
        [
            capital(arm),
            *(
                "–" if kappa is None else number(kappa)
                for kappa in (each.fleiss_kappa, each.light_kappa)
            ),
            wording.cell(each.icc) if each.icc else "–",
        ]
        for arm, each in sorted(results.agreement.items(), reverse=True)
    ]
    notes = dict.fromkeys(note for each in results.agreement.values() for note in each.notes)
    header = [
        "Arm",
        "Fleiss’s kappa",
        "Light’s kappa",
        f"ICC, {wording.confidence(results.record)}",
    ]
    yield Table(
        "Kappas of positive calls, and the intraclass correlation of ratings",
        header,
        rows,
        list(notes),
    )
