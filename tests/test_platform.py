"""Results do not depend on the number of threads or on the instruction set."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

import bayesfast as bf
from tests import support
from tests.estimators import each_kind
from tests.hosts import answers, quick
from tests.support import ESTIMATORS, SAMPLERS, data_for, outputs, run_python

LAYOUTS = {
    "tall": ((40_001, 21), np.asarray),
    "many columns": ((1_500, 270), np.asfortranarray),
    "wide": ((150, 700), np.asarray),
    "sparse": ((30_000, 60), lambda X: scipy.sparse.csr_array(X * (X > 2))),
}


def core_threads():
    return ThreadpoolController().select(user_api="bayesfast")


def assert_free_of_threads(work):
    results, controller = [], core_threads()
    for limit in (1, 2, 8):
        with controller.limit(limits=limit):
            results.append(work())
    assert_array_equal(results[1], results[0])
    assert_array_equal(results[2], results[0])


def test_threadpoolctl_and_the_environment_limit_the_threads():
    with core_threads().limit(limits=1):
        assert [pool["num_threads"] for pool in core_threads().info()] == [1]
    code = "import bayesfast, threadpoolctl\nfor pool in threadpoolctl.threadpool_info():\n"
    code += "    if pool['user_api'] == 'bayesfast': print(pool['num_threads'])"
    assert run_python(code, OMP_NUM_THREADS="1").strip() == "1"


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_fits_are_identical_on_any_number_of_threads(estimator, layout):
    model, (shape, form) = estimator(), LAYOUTS[layout]
    X, y = data_for(model, *shape)
    X = form(X)
    assert_free_of_threads(lambda: outputs(model.fit(X, y), X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
@pytest.mark.parametrize(("rows", "chains"), [(200, 5), (20_000, 3), (40_000, 1)])
def test_draws_are_identical_on_any_number_of_threads(sampler, rows, chains):
    X, y = support.classification(rows, 5)
    method = bf.MCMC(sampler=sampler, chains=chains, draws=40, warmup=100, thin=2)
    model = bf.BayesianLogisticRegression(method=method, random_state=0)
    assert_free_of_threads(lambda: np.append(outputs(model.fit(X, y), X[:999]), model.coef_))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each_kind()
@pytest.mark.parametrize("is_tall", [True, False], ids=["tall", "wide"])
def test_every_kind_is_identical_on_any_number_of_threads(kind, is_tall):
    tall, wide = (700, 4) if kind.is_kernel else (20_000, 24), (60, 70 if kind.classes > 2 else 450)
    X, y = kind.data(*(tall if is_tall else wide))
    model = quick(kind)
    assert_free_of_threads(lambda: answers(model.fit(X, y), X[:2_000], y[:2_000]))


def sample_of_results():
    """Something from every kernel, each result in units of its own largest entry."""
    results = []
    for estimator in (bf.BayesianLinearRegression, bf.BayesianRidge, support.Laplace):
        for shape in [(9, 1), (257, 7), (1_025, 33), (20, 131)]:
            X, y = data_for(estimator(), *shape)
            for rows in (X, np.asfortranarray(X, np.float32), scipy.sparse.csr_array(X * (X > 1))):
                model = estimator().fit(rows, y, 1.0 + (len(y) > 100) * (np.arange(len(y)) % 2))
                if hasattr(model, "partial_fit") and len(y) > 100:
                    model.partial_fit(X[:2], y[:2])
                results += [model.posterior_.mean, model.posterior_.std]
                results += [model.predict_interval(rows), model.log_predictive_density(rows, y)]
    X, y = support.classification(300, 5)
    # A short chain makes the same decisions, unless one falls within rounding of its threshold.
    for sampler in SAMPLERS:
        method = bf.MCMC(sampler=sampler, draws=8, warmup=0, thin=1)
        model = bf.BayesianLogisticRegression(method=method, random_state=0).fit(X, y)
        results += [model.posterior_.draws, model.predict_proba(X)]
    return np.concatenate([np.ravel(part) / np.abs(part).max() for part in results])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["avx2", "scalar"])
def test_instruction_sets_agree(name, tmp_path):
    path = tmp_path / "results.npy"
    code = (
        "from tests.test_platform import bf, np, sample_of_results;"
        f"np.save({str(path)!r}, sample_of_results()); print(bf._core.instruction_set())"
    )
    used = run_python(code, BAYESFAST_SIMD=name).strip()
    if name != "scalar" and used != name:
        pytest.skip(f"this machine cannot run {name}")
    assert used == name
    support.assert_within(np.load(path), sample_of_results(), support.EVIDENCE_ERROR)
