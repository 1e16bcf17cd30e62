"""A variational fit of many columns, at the default tol, however its rows arrive."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesfast as bf
from tests import support

SHAPES = [(60, 90), (500, 130), (400, 390)]
MODELS = {
    "logit": bf.BayesianLogisticRegression,
    "probit": bf.BayesianProbitRegression,
    "learned": lambda: bf.BayesianLogisticRegression(prior_precision="evidence"),
}


def separated(shape):
    X = np.random.default_rng(0).normal(size=shape)
    return X, X[:, :3].sum(axis=1) > 0


def in_batches(model, X, y):
    cuts = [1, len(y) // 3]
    return model.fit_batches(list(zip(np.split(X, cuts), np.split(y, cuts), strict=True)))


def assert_same(actual, expected, X):
    assert actual.method_ == expected.method_ == "variational"
    X = np.vstack([X[:100], np.random.default_rng(1).normal(size=(100, X.shape[1]))])
    assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-4, rtol=0)
    assert_allclose(actual.predict_interval(X), expected.predict_interval(X), atol=4e-4, rtol=0)
    actual, expected = actual.posterior_, expected.posterior_
    support.assert_within(actual.mean, expected.mean, 1e-3 * expected.std)
    assert_allclose(actual.std, expected.std, rtol=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", MODELS)
def test_batches_and_order_do_not_matter(name, shape):
    (X, y), make = separated(shape), MODELS[name]
    expected = make().fit(X, y)
    assert_same(in_batches(make(), X, y), expected, X)
    order = np.random.default_rng(2).permutation(len(y))
    shuffled = make().fit(X[order], y[order])
    assert_allclose(shuffled.predict_interval(X), expected.predict_interval(X), atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_dask_gives_the_fit_in_memory(shape):
    (X, y), make = separated(shape), MODELS["logit"]
    rows = 2 * len(y) // 5
    actual = make().fit(da.from_array(X, chunks=(rows, -1)), da.from_array(y, chunks=rows))
    assert_same(actual, make().fit(X, y), X)


@pytest.mark.parametrize("shape", [*SHAPES, (100, 140)])
@pytest.mark.parametrize("name", MODELS)
def test_whole_weights_equal_repeated_rows(name, shape):
    (X, y), make = separated(shape), MODELS[name]
    counts = np.random.default_rng(3).integers(0, 4, len(y))
    assert_same(make().fit(X, y, counts), make().fit(X.repeat(counts, 0), y.repeat(counts)), X)


@pytest.mark.parametrize("shape", [(300, 100), (60, 90), (150, 80)])
@pytest.mark.parametrize("seed", range(4))
def test_batches_learn_the_same_prior_from_a_few_events(shape, seed):
    X, y = np.random.default_rng(seed).normal(size=shape), np.arange(shape[0]) < 3 + seed
    expected, actual = MODELS["learned"]().fit(X, y), in_batches(MODELS["learned"](), X, y)
    assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-3, rtol=0)
    assert_allclose(actual.elbo_, expected.elbo_, atol=0.01)
