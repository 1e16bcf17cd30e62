"""Models work in other processes, after a fork, and when Python threads share them."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import bayesfast as bf
from tests.estimators import BY_NAME, KINDS, each_kind
from tests.hosts import answers, quick
from tests.support import classification, run_python

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
THREADS = 4


def fitted(kind):
    return quick(kind).fit(*kind.data())


def at_once(work):
    """The results of `work(index)` on threads that all start together."""
    barrier = Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda index: (barrier.wait(), work(index))[1], range(THREADS)))


def test_joblib_workers_give_the_same_fits():
    models = Parallel(n_jobs=2)(delayed(fitted)(kind) for kind in KINDS)
    for kind, model in zip(KINDS, models, strict=True):
        assert_array_equal(answers(model, *kind.data()), answers(fitted(kind), *kind.data()))


def test_a_grid_search_is_the_same_in_two_processes():
    X, y = classification(30_000, 5)  # large enough to be sent as a read-only memory map
    grid = {"prior_precision": [1e-2, 1e4]}
    first, second = (
        GridSearchCV(bf.BayesianLogisticRegression(), grid, cv=2, n_jobs=jobs, error_score="raise")
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for jobs in (1, 2)
    )
    assert_array_equal(first, second)


@each_kind()
def test_a_model_can_arrive_in_misaligned_buffers(kind):
    """As it does from another Dask worker."""
    model, buffers = fitted(kind), []
    pickled = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    moved = [memoryview(b"." + buffer.raw().tobytes())[1:] for buffer in buffers]
    copy = pickle.loads(pickled, buffers=moved)
    assert_array_equal(answers(copy, *kind.data()), answers(model, *kind.data()))


@each_kind()
def test_threads_can_fit_and_share_a_model(kind):
    data, shared = kind.data(), fitted(kind)
    expected = answers(fitted(kind), *data)
    for result in at_once(lambda index: answers(shared if index else fitted(kind), *data)):
        assert_array_equal(result, expected)


@pytest.mark.parametrize("name", ["linear", "ridge", "logistic-laplace", "discriminant"])
@pytest.mark.parametrize("rows", [(30, 30), (3_000, 3_000), (30, 3_000)], ids=str)
def test_no_update_is_lost_between_threads(name, rows):
    """Each thread adds a batch of its own, again and again, from the first call on."""
    kind, rounds = BY_NAME[name], 5
    batches = [kind.data(rows[index % 2], 4, index) for index in range(THREADS)]
    extra = {"classes": range(kind.classes)} if kind.is_classifier else {}
    model = kind.make()

    def stream(index):
        for _ in range(rounds):
            model.partial_fit(*batches[index], **extra)
            assert np.isfinite(model.log_predictive_density(*batches[0])).all()

    at_once(stream)
    whole = kind.make().fit(*(np.concatenate(part * rounds) for part in zip(*batches, strict=True)))
    if name == "logistic-laplace":  # a recursive fit depends on the order, but it counts its rows
        tally = model.posterior_._background.tally
        assert tally.weight == rounds * sum(len(y) for _, y in batches)
    else:
        assert_allclose(model.log_evidence_, whole.log_evidence_, rtol=1e-9)


ENDLESS_CHAINS = """
import threading, time
import bayesfast as bf
from tests.support import classification, regression

X, y = regression(60_000, 20)
expected = bf.BayesianRidge().fit(X, y).coef_
model = bf.BayesianLogisticRegression(method=bf.MCMC(thin=10**9, warmup=10, sampler="hamiltonian"))
threading.Thread(target=model.fit, args=classification(2_000, 5), daemon=True).start()
time.sleep(0.2)
print((bf.BayesianRidge().fit(X, y).coef_ == expected).all())
"""


def test_endless_chains_on_a_daemon_thread_hold_up_neither_other_calls_nor_the_exit():
    assert run_python(ENDLESS_CHAINS, OMP_NUM_THREADS="2").split() == ["True"]


FORKS = """
import os, signal, threading, time, warnings
import bayesfast as bf
from tests.estimators import KINDS
from tests.hosts import answers, quick
from tests.support import regression

warnings.simplefilter("ignore")
X, y = regression(20_000, 100)
shared, busy = bf.BayesianRidge().fit(X, y), True

def work():
    while busy:
        shared.partial_fit(X, y).posterior_.cov

def results(kind):
    return answers(quick(kind).fit(*kind.data()), *kind.data())

expected, coefficients = [results(kind) for kind in KINDS], bf.BayesianRidge().fit(X, y).coef_
(thread := threading.Thread(target=work)).start()
for start in range(4):
    time.sleep(0.01)
    if os.fork() == 0:
        signal.alarm(60)
        same = [(results(KINDS[i]) == expected[i]).all() for i in range(start, len(KINDS), 4)]
        same += [(bf.BayesianRidge().fit(X, y).coef_ == coefficients).all()]
        same += [shared.partial_fit(X, y).posterior_.cov.shape == (101, 101)]
        os._exit(not all(same))
    print(os.wait()[1])
busy = False
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_child_can_fit_although_another_thread_was_fitting_at_the_fork():
    assert run_python(FORKS, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1").split() == ["0"] * 4
