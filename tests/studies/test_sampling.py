from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from readerstudy.studies import sampling
from readerstudy.studies.protocol import Stratum
from readerstudy.studies.sampling import Candidate


def candidates(rows):
    return [
        Candidate(f"k{at}", person, {"dataset": "D", "group": group})
        for at, (person, group) in enumerate(rows)
    ]


def draw(pool, strata, seed):
    return sampling.draw(pool, strata, [each.count for each in strata], seed)


def strata(**counts):
    return [Stratum(where={"group": (group,)}, count=n) for group, n in counts.items()]


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abcd")), min_size=8, max_size=24),
    st.dictionaries(st.sampled_from("abcd"), st.integers(1, 3), min_size=2),
    st.integers(0, 99),
)
def test_a_list_is_drawn_exactly_when_one_exists(rows, counts, seed):
    places = [group for group, n in counts.items() for _ in range(n)]
    fits = np.array([[(person, group) in rows for person in range(10)] for group in places])
    possible = fits[linear_sum_assignment(fits, maximize=True)].sum() == len(places)
    if not possible:
        with pytest.raises(InputError, match="short of"):
            draw(candidates(rows), strata(**counts), seed)
        return
    drawn = draw(candidates(rows), strata(**counts), seed)
    assert [each.attributes["group"] for stratum in drawn for each in stratum] == places
    assert len({each.person for stratum in drawn for each in stratum}) == len(places)
    assert drawn == draw(candidates(rows)[::-1], strata(**counts), seed)


def test_a_shortfall_says_by_how_much():
    with pytest.raises(InputError, match="“group a” is 3 short of 5"):
        draw(candidates([(1, "a"), (1, "a"), (2, "a")]), strata(a=5), 0)


def test_many_exams_do_not_make_a_patient_likelier():
    pool = candidates([(0, "a")] * 10 + [(1, "a")])
    picks = Counter(draw(pool, strata(a=1), seed)[0][0].person for seed in range(400))
    assert 160 < picks[0] < 240


def test_a_seed_means_the_same_everywhere():
    # The order of `printf '1\0order\0%s' LETTER | sha256sum`.
    assert "".join(shuffled("abcde", 1, "order")) == "abced"
