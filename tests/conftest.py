import os
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import settings

from benchmarks.harness.data import REFERENCE_DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"Skips are failures here: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def data():
    if not REFERENCE_DATA.is_dir():
        pytest.skip("The reference data are missing: set REFERENCE_DATA.")
    return REFERENCE_DATA


@pytest.fixture(scope="session")
def pretrained_weights():
    from huggingface_hub import hf_hub_download

    from inference.vitgemc.config import PRESETS

    for name in (PRESETS["cpu"].backbone, PRESETS["cpu"].embedder):
        try:
            hf_hub_download(f"timm/{name}", "model.safetensors")
        except Exception as error:
            pytest.skip(f"The weights of {name} cannot be downloaded ({type(error).__name__}).")


@pytest.fixture
def clock(monkeypatch):
    """Stops the server's clock, and returns a function that moves it."""
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])

    def advance(**duration):
        now[0] += timedelta(**duration)

    return advance
