"""Hypothesis is derandomised. Pass --hypothesis-profile=explore to try many fresh examples."""

import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit below reaches it)
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

# On a busy machine BLAS threads spin, and the reference's small matrices take far longer.
threadpool_limits(1, "blas")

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
