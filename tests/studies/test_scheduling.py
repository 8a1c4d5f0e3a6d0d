from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from readerstudy.studies.protocol import Protocol, Stratum
from readerstudy.studies.scheduling import ListedCase, build_schedule

STRATA = [Stratum(dataset=name, where={}, count=1) for name in ("Z", "Z", "A", "A", "M")]
CASES = st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=2, max_size=30).map(
    lambda rows: [ListedCase(number, *row) for number, row in enumerate(rows)]
)


def protocols(design=("crossover", "separate"), order=("per_reader", "fixed")):
    return st.builds(
        Protocol,
        seed=st.integers(0, 999),
        strata=st.just(STRATA),
        design=st.sampled_from(design),
        order=st.sampled_from(order),
    )


@given(CASES, st.integers(1, 7), protocols(design=["crossover"]))
def test_a_crossover_is_complete_and_counterbalanced(cases, readers, protocol):
    schedule = build_schedule(cases, readers, protocol)
    for slots in schedule:
        assert [slot.session for slot in slots] == [1] * len(cases) + [2] * len(cases)
        assert len({(slot.case, slot.arm) for slot in slots}) == 2 * len(cases)
        assert len({(slot.case, slot.session) for slot in slots}) == 2 * len(cases)
    first = Counter(
        s.case for slots in schedule for s in slots if (s.session, s.arm) == (1, "assisted")
    )
    assert all(abs(2 * first[case.number] - readers) <= 1 for case in cases)


@given(CASES, protocols(design=["separate"]))
def test_separate_arms_give_every_reader_the_same_halves(cases, protocol):
    one, *others = (
        {(s.case, s.arm) for s in slots} for slots in build_schedule(cases, 3, protocol)
    )
    assert sorted(case for case, _ in one) == [case.number for case in cases]
    assert others == [one, one]


@settings(max_examples=300)
@given(CASES, protocols())
def test_arms_are_balanced_overall_in_each_stratum_and_in_cancers(cases, protocol):
    (slots,) = build_schedule(cases, 1, protocol)
    for group in (lambda c: 0, lambda c: c.stratum, lambda c: c.malignant):
        excess = Counter()
        for slot in slots[: len(cases)]:
            excess[group(cases[slot.case])] += 1 if slot.arm == "assisted" else -1
        assert max(map(abs, excess.values())) <= 1


@given(CASES, protocols(design=["separate"], order=["fixed"]))
def test_the_papers_order_is_by_dataset_with_unassisted_first(cases, protocol):
    one, other = build_schedule(cases, 2, protocol)
    blocks = [
        ("ZAM".index(STRATA[cases[s.case].stratum].dataset), s.arm == "assisted") for s in one
    ]
    assert one == other
    assert blocks == sorted(blocks)


@given(protocols(design=["crossover"], order=["per_reader"]))
def test_random_orders_differ_by_reader_session_and_seed_but_repeat(protocol):
    cases = [ListedCase(number, 0, False) for number in range(20)]
    schedule = build_schedule(cases, 3, protocol)
    assert schedule == build_schedule(cases[::-1], 3, protocol)
    schedule += build_schedule(cases, 1, protocol.changed(seed=1000))
    assert (
        len({tuple(s.case for s in slots[at : at + 20]) for slots in schedule for at in (0, 20)})
        == 8
    )
