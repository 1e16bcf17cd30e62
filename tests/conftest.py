"""Hypothesis is derandomised. Pass --hypothesis-profile=explore to try many fresh examples."""

import pytest
from hypothesis import HealthCheck, settings

COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}

settings.register_profile("fixed", derandomize=True, max_examples=60, **COMMON)
settings.register_profile("explore", derandomize=False, max_examples=400, **COMMON)
settings.load_profile("fixed")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty current directory, with figures drawn off screen and closed afterwards."""
    from matplotlib import pyplot  # slow to import

    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    with pyplot.rc_context():
        yield tmp_path
    pyplot.close("all")
