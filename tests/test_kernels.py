"""How the relevance vector machines take their input, and what they keep and allocate."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from threadpoolctl import threadpool_limits

import bayesfast as bf
from bayesfast._sparse import blocks
from tests.strategies import FORMS
from tests.support import data_for, outputs

machines = pytest.mark.parametrize(
    "machine", [bf.RelevanceVectorRegressor, bf.RelevanceVectorClassifier]
)


def every_prediction(model, X, y, **offset):
    parts = [
        model.predict(X, **offset),
        model.predict_interval(X, **offset),
        model.log_predictive_density(X, y, **offset),
        model.sample_y(X, 2, random_state=0, **offset),
    ]
    if is_classifier(model):
        return np.column_stack([*parts, model.predict_proba(X, "monte_carlo", **offset)])
    return np.column_stack([*parts, *model.predict(X, return_std=True)])


@machines
def test_precomputed_and_callable_kernels_equal_the_built_in_one(machine, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 1)
    X, y = data_for(machine(), 150)
    expected = outputs(machine(kernel="poly", gamma="auto", coef0=1).fit(X, y), X[:9])
    K = polynomial_kernel(X)
    assert_allclose(outputs(machine(kernel="precomputed").fit(K, y), K[:9]), expected, rtol=1e-5)
    assert_allclose(outputs(machine(kernel=polynomial_kernel).fit(X, y), X[:9]), expected, 1e-5)


@machines
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_x_gives_the_same_in_blocks_or_whole(machine, form, monkeypatch):
    X, y = data_for(machine(), 150)
    offset = {"offset": np.cos(np.arange(150))} if is_classifier(machine()) else {}
    expected = every_prediction(machine().fit(X, y, **offset), X, y, **offset)
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 1)
    model = machine().fit(FORMS[form](X), y, **offset)
    assert_allclose(every_prediction(model, FORMS[form](X), y, **offset), expected, atol=1e-6)


@machines
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_rows_that_stay_sparse_equal_dense_ones(machine, kernel):
    X = scipy.sparse.random_array((120, 300), density=0.03, format="csr", rng=0)
    y = (X @ np.random.default_rng(0).normal(size=300) > 0) * 1.0
    sparse, dense = (machine(kernel=kernel).fit(each, y) for each in (X, X.toarray()))
    assert_array_equal(sparse.relevance_vectors_.toarray(), dense.relevance_vectors_)
    assert_allclose(dense.predict_interval(X), dense.predict_interval(X.toarray()), atol=1e-6)
    for rows in (X, X[:1], X.toarray()[:1]):
        expected = dense.predict_interval(X.toarray()[: rows.shape[0]])
        assert_allclose(sparse.predict_interval(rows), expected, atol=1e-6)


@machines
def test_categories_equal_their_indicators(machine, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 1)
    X, y = data_for(machine(), 150)
    frame = pd.DataFrame({"age": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right")})
    plain = pd.get_dummies(frame).to_numpy(float)
    actual = machine().fit(frame, y).predict_interval(frame[["side", "age"]])
    assert_allclose(actual, machine().fit(plain, y).predict_interval(plain), atol=1e-6)


@machines
@pytest.mark.parametrize("kind", ["dense", "sparse", "precomputed", "callable", "nothing kept"])
def test_a_pickle_holds_only_the_relevance_vectors_and_anchors(machine, kind):
    X, y = data_for(machine(), 300, 4)
    X = {
        "sparse": scipy.sparse.csr_array(X),
        "precomputed": rbf_kernel(X),
        "nothing kept": 0 * X,
    }.get(kind, X)
    model = machine(kernel={"precomputed": kind, "callable": rbf_kernel}.get(kind, "rbf")).fit(X, y)
    stored, kept = pickle.dumps(model), len(model.relevance_)
    anchors = kept + 32 if kind in ("dense", "sparse") else 0
    assert len(stored) < 2000 + 8 * kept * (kept + 20) + 8 * anchors * (anchors + 20)
    assert_array_equal(outputs(pickle.loads(stored), X), outputs(model, X))


@machines
def test_the_number_of_threads_changes_nothing(machine):
    X, y = data_for(machine(), 700, 6)
    results = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            results.append(outputs(machine().fit(X, y), X))
    assert_array_equal(*results)


@machines
@pytest.mark.parametrize("kernel", ["rbf", lambda *_: pytest.fail("the kernel was called")])
def test_a_kernel_matrix_too_large_is_refused(machine, kernel):
    y = np.arange(5_000_000) % 2 == 0  # 200 TB is beyond the address space
    with pytest.raises(MemoryError, match="kernel matrix of 5000000 rows"):
        machine(kernel=kernel).fit(y[:, None], y)


@machines
def test_many_rows_are_predicted_in_bounded_memory(machine):
    X, y = chequerboard()
    model, rows = machine(gamma=3).fit(X, y), np.tile(X, (200, 1))
    tracemalloc.start()
    model.predict_interval(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6 < 0.6 * 8 * len(rows) * len(model.relevance_)


def chequerboard():
    X = np.random.default_rng(0).uniform(-4, 4, (1000, 2))
    return X, (np.sin(2.5 * X).prod(axis=1) > 0) * 1.0


@machines
@pytest.mark.parametrize("kernel", ["rbf", rbf_kernel])
def test_a_bad_value_is_found_by_its_row(machine, kernel, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 1)
    X, y = data_for(machine(), 150)
    model, bad = machine(kernel=kernel).fit(X, y), X.copy()
    before, bad[140, 1] = outputs(model, X), np.nan
    for call in (lambda: model.fit(bad, y), lambda: model.predict(bad)):
        with pytest.raises(ValueError, match="NaN at row 140, column 1"):
            call()
    assert_array_equal(outputs(model, X), before)


@machines
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kernel": "cosine"}, "kernel"),
        ({"gamma": 0}, "gamma"),
        ({"gamma": "wide"}, "gamma"),
        ({"degree": -1}, "degree"),
        ({"coef0": np.nan}, "coef0"),
        ({"kernel": "poly", "gamma": 100, "degree": 500}, "overflowed"),
        ({"kernel": "precomputed"}, "must be square"),
        ({"kernel": lambda rows, _: rows}, "kernel must return a matrix of shape"),
        ({"kernel": lambda *both: rbf_kernel(*both) * np.nan}, "kernel returned NaN"),
    ],
)
def test_a_bad_kernel_is_named(machine, arguments, message):
    with pytest.raises(ValueError, match=message):
        machine(**arguments).fit(*data_for(machine(), 30))
