import sys

import pytest

from benchmarks.harness.processes import call_inside
from tests.bad_input.oversized import LIMITS


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory.")
def test_input_past_a_limit_is_refused_within_a_gigabyte_and_seconds(tmp_path):
    refusals = call_inside(tmp_path, {}, "tests.bad_input.oversized.refusals")
    assert {name: said for name, said in refusals.items() if LIMITS[name][0] not in said} == {}
    assert refusals.keys() == LIMITS.keys()
