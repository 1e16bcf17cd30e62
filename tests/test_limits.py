"""A request that cannot fit in memory is refused with its size. The benchmarks time how soon."""

import sys

import pytest

from benches.demands import TOO_LARGE
from tests.support import run_python

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_no_machine_holds_is_refused(name):
    model, call = TOO_LARGE[name].ready()
    before = model._fitted
    with pytest.raises((MemoryError, ValueError), match=r"would need [\d.]+ GB|over the limit of"):
        call()
    assert model._fitted is before


UNDER_A_LIMIT = """
import os, pickle, resource, warnings
from functools import partial
import bayesfast as bf
from benches.demands import Demand, ask, fit, sparse

warnings.simplefilter("ignore")
wide, path = (30, 200_000), os.environ["MODEL"]
demands = [
    fit("linear", 2_100, 1_400),
    fit("ridge", 10, 2_000_000, sparse),
    fit("ard", *wide),
    fit("logistic-laplace", *wide),
    fit("logistic-laplace", 1_100, 1_000),
    fit("discriminant", 1_100, 1_000),
    fit("vector-regressor", 3_000, 3, max_iter=5),
    fit("logistic", 20, 3, method=bf.MCMC(draws=200_000, warmup=10, thin=1)),
    ask("ridge", "predict", 2_500, (60, 3), return_cov=True),
    ask("ridge", "predict_interval", 50, wide),
    ask("ridge", "partial_fit", 2, wide),
    ask("softmax", "sample_y", 2, (60, 3), n_samples=1_000_000),
    Demand("ridge", lambda model: partial(model.posterior_.sample, 200), (10, 50_000)),
    Demand("ridge", lambda model: lambda: model.posterior_.std, wide),
    Demand("ridge", lambda model: partial(pickle.dumps, model), wide),
    Demand("ridge", lambda model: partial(pickle.loads, pickle.dumps(model)), wide),
    Demand("ridge", lambda model: model.save(path) or partial(bf.load, path), (10, 200_000)),
]
_, hard = resource.getrlimit(resource.RLIMIT_AS)
for demand in demands:
    call = demand.ready()[1]
    for refusals in range(20):
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + int(70e6 * 1.2**refusals), hard))
        try:
            call()
        except MemoryError:
            continue
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        print("done", refusals)
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
def test_under_a_rising_limit_each_call_is_refused_until_it_works(tmp_path):
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    lines = run_python(UNDER_A_LIMIT, MODEL=str(tmp_path / "model"), **threads).splitlines()
    assert len(lines) == 17
    assert sum(line != "done 0" for line in lines) > len(lines) / 2
