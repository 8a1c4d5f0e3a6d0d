import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.errors import InputError
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.files import PRESETS, as_toml, preset_settings, read_settings

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r"), max_size=30)


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_consistent_and_survives_a_file(name):
    protocol = Protocol(**preset_settings(name))
    assert protocol.conflicts() == []
    assert Protocol(**read_settings(as_toml(protocol).encode())) == protocol


def test_the_presets_have_the_published_and_the_reference_sizes():
    bina, crossover = (Protocol(**preset_settings(name)) for name in ("bina", "crossover"))
    by_dataset = [
        sum(each.count for each in bina.strata if each.where["dataset"] == (name,))
        for name in bina.datasets
    ]
    assert (by_dataset, bina.design, bina.order) == ([16, 16, 8], "separate", "fixed")
    assert 14 * 2 * sum(crossover.counts) == 6720


@given(TEXT, st.dictionaries(TEXT, st.lists(TEXT, max_size=2), max_size=2))
def test_any_text_survives_a_file(instructions, where):
    protocol = Protocol(instructions=instructions, strata=[{"where": where, "count": 1}])
    assert Protocol(**read_settings(as_toml(protocol).encode())) == protocol


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.integers(1, 500))
def test_proportions_become_counts_that_add_up_and_lie_within_one(weights, total):
    shares = [weight / sum(weights) for weight in weights]
    counts = Protocol(total=total, strata=[{"percent": 100 * share} for share in shares]).counts
    assert sum(counts) == total
    assert all(abs(n - total * share) < 1 for n, share in zip(counts, shares, strict=True))


def test_a_file_as_people_type_it():
    typed = "\ufeff[design]\r\ndesign = 'Sequential'\r\n[analysis]\r\npositive_from = 3\r\n"
    typed += "[cases]\r\nstrata = [{where = {birads = 5}, count = 2}]"
    protocol = Protocol(**read_settings(typed.encode()))
    assert (protocol.design, protocol.positive_from) == ("sequential", "3")
    assert protocol.strata[0].admits({"birads": "5"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "no settings"),
        (b"design = 'x", "not valid TOML"),
        (b"\xff\xfe", "UTF-8"),
        (b"[desing]", "“desing” is not one of"),
        (b"[design]\nwashout = 3", "washout: there is no such setting"),
        (b"[design]\norder = 'random'", "“random” is not one of: per_reader"),
        (b"[analysis]\nalpha = nan", "alpha"),
        (b'[room]\ninstructions = "\\u0000"', "cannot be stored"),
        (b"[cases]\nstrata = [{count = 1}, {}]", "strata 2: give either a count or a percent"),
        (b"[cases]\ntotal = 9\nstrata = [{percent = 60}]", "add up to 60%"),
        (b"#" * 2**21, "at most 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_settings(text)
