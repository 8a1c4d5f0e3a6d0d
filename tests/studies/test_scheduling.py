"""What every design promises, for any cases and readers."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from readerstudy.studies.allocation import ListedCase
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.scheduling import build_schedule

DATASETS = ("Z", "A", "M")
SITES = st.sampled_from(["", "North", "South"])
READERS = st.lists(SITES, min_size=1, max_size=9)
CASES = st.lists(
    st.tuples(st.integers(0, 4), st.booleans(), st.sampled_from(DATASETS), SITES),
    min_size=2,
    max_size=30,
).map(lambda rows: [ListedCase(number, *row) for number, row in enumerate(rows)])
ARMS_OF_A_CASE = {
    "crossover": [["assisted", "unassisted"], ["unassisted", "assisted"]],
    "sequential": [["unassisted", "assisted"]],
    "separate": [["assisted"], ["unassisted"]],
    "unassisted": [["unassisted"]],
}


def protocols(**fixed):
    options = {
        "seed": st.integers(0, 999),
        "design": st.sampled_from(list(ARMS_OF_A_CASE)),
        "blocks": st.integers(1, 3),
        "order": st.sampled_from(["per_reader", "shared", "fixed"]),
        "arm_order": st.sampled_from(["interleaved", "blocks"]),
    }
    fixed = {name: st.just(value) for name, value in {"datasets": DATASETS, **fixed}.items()}
    return st.builds(Protocol, **options | fixed)


def spread(counts):
    return max(counts) - min(counts)


@settings(max_examples=200)
@given(CASES, READERS, protocols())
def test_each_reader_has_each_case_of_one_block_in_the_designs_arms(cases, sites, protocol):
    schedule = build_schedule(cases, sites, protocol)
    for slots in schedule:
        assert [slot.session for slot in slots] == sorted(slot.session for slot in slots)
        for case in {slot.case for slot in slots}:
            own = [(at, slot) for at, slot in enumerate(slots) if slot.case == case]
            assert [slot.arm for _, slot in own] in ARMS_OF_A_CASE[protocol.design]
            if protocol.design == "crossover":
                assert [slot.session for _, slot in own] == [1, 2]
            if protocol.design == "sequential":
                assert own[1][0] == own[0][0] + 1
    blocks = Counter(frozenset(slot.case for slot in slots) for slots in schedule)
    assert sum(map(len, blocks)) == len(set().union(*blocks))
    if min(len(sites), len(cases)) >= protocol.blocks:
        assert len(blocks) == protocol.blocks
        assert sum(map(len, blocks)) == len(cases)
        assert spread(blocks.values()) <= 1
        for kind in {(case.stratum, case.malignant) for case in cases}:
            alike = {case.number for case in cases if (case.stratum, case.malignant) == kind}
            assert spread([len(block & alike) for block in blocks]) <= 1
        assert spread([sum(cases[n].malignant for n in block) for block in blocks]) <= 1


@given(CASES, READERS, protocols(design="crossover"))
def test_a_crossover_is_counterbalanced_overall_and_within_each_site(cases, sites, protocol):
    schedule = build_schedule(cases, sites, protocol)
    for site in (None, *sites):
        excess = Counter()
        for own, slots in zip(sites, schedule, strict=True):
            for slot in slots if site in (None, own) else ():
                excess[slot.case] += (slot.session == 1) * (1 if slot.arm == "assisted" else -1)
        assert max(map(abs, excess.values()), default=0) <= 1


@settings(max_examples=300)
@given(CASES, protocols(design="crossover") | protocols(design="separate", blocks=1))
def test_arms_are_balanced_overall_in_each_stratum_and_in_cancers(cases, protocol):
    (slots,) = build_schedule(cases, [""], protocol)
    for group in (lambda c: 0, lambda c: c.stratum, lambda c: c.malignant):
        excess = Counter()
        for slot in slots:
            sign = 1 if slot.arm == "assisted" else -1
            excess[slot.session, group(cases[slot.case])] += sign
        assert max(map(abs, excess.values())) <= 1


@given(CASES, protocols(design="separate", blocks=1))
def test_separate_arms_give_every_reader_the_same_halves(cases, protocol):
    schedule = build_schedule(cases, [""] * 3, protocol)
    assert len({frozenset((slot.case, slot.arm) for slot in slots) for slots in schedule}) == 1


@given(CASES, protocols(design="separate", order="fixed", blocks=1))
def test_the_papers_order_is_by_dataset_with_unassisted_first(cases, protocol):
    one, other = build_schedule(cases, ["", ""], protocol)
    places = [(DATASETS.index(cases[slot.case].dataset), slot.arm == "assisted") for slot in one]
    assert one == other
    assert places == sorted(places)


@given(CASES, protocols(design="crossover", order="per_reader", arm_order="blocks", blocks=1))
def test_blocks_of_arms_start_with_each_arm_equally_often(cases, protocol):
    starts = Counter()
    for slots in build_schedule(cases, [""] * 4, protocol):
        for session in (1, 2):
            arms = [slot.arm for slot in slots if slot.session == session]
            assert arms in (sorted(arms), sorted(arms, reverse=True))
            starts[session, arms[0]] += 1
    assert list(starts.values()) == [2] * 4


@given(CASES, READERS, protocols(bar_own_site=True))
def test_barring_removes_exactly_a_readers_own_sites_cases(cases, sites, protocol):
    free = build_schedule(cases, sites, protocol.changed(bar_own_site=False))
    expected = [
        [slot for slot in slots if not site or cases[slot.case].site != site]
        for site, slots in zip(sites, free, strict=True)
    ]
    assert build_schedule(cases, [site.upper() for site in sites], protocol) == expected


@given(CASES, READERS, protocols())
def test_practice_comes_first_and_the_order_of_the_input_is_irrelevant(cases, sites, protocol):
    practice = [ListedCase(100 + at, 0, False) for at in range(3)]
    schedule = build_schedule(cases, sites, protocol, practice)
    assert schedule == build_schedule(cases[::-1], sites, protocol, practice[::-1])
    for slots, plain in zip(schedule, build_schedule(cases, sites, protocol), strict=True):
        first = slots[: len(slots) - len(plain)]
        assert slots == first + plain
        assert {(slot.case, slot.session) for slot in first} == {(100, 0), (101, 0), (102, 0)}


@given(protocols(design="crossover", arm_order="interleaved", blocks=1, order="per_reader"))
def test_orders_differ_by_session_and_seed_and_by_reader_unless_shared(protocol):
    cases = [ListedCase(number, 0, False) for number in range(20)]

    def orders(**changes):
        schedule = build_schedule(cases, [""] * 3, protocol.changed(**changes))
        return {tuple(s.case for s in slots[at : at + 20]) for slots in schedule for at in (0, 20)}

    assert len(orders() | orders(seed=1000)) == 12
    assert len(orders(order="shared")) == 2
