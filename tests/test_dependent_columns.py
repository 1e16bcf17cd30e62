"""The factor of the cross-products stays right however the columns depend on each other."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesfast as bf
from tests.support import assert_within

KINDS = ["numbers", "factor", "nested factor", "combinations", "near copies", "powers"]


def block_of(kind, width, earlier, rng):
    rows = len(earlier)
    if kind == "numbers":
        return rng.normal(rng.normal(0, 100, width), 1, (rows, width))
    if kind == "factor":
        return np.eye(width)[rng.choice(width, rows, p=rng.dirichlet(np.ones(width)))]
    if kind == "nested factor":
        levels = rng.integers(width, size=rows)
        return np.hstack([np.eye(width)[levels], np.eye(width // 5 + 1)[levels // 5]])
    if kind == "powers":
        return rng.random((rows, 1)) ** np.arange(min(width, 25))
    mixed = earlier @ (rng.normal(size=(earlier.shape[1], width)) / earlier.std(axis=0).max())
    noise = 10.0 ** rng.uniform(-16, -4, width) if kind == "near copies" else 0.0
    return mixed + noise * rng.normal(size=mixed.shape)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
@settings(max_examples=settings().max_examples // 2)
@given(
    st.lists(st.tuples(st.sampled_from(KINDS), st.sampled_from([2, 9, 40, 150])), max_size=3),
    st.integers(0, 2**32),
)
def test_a_proper_prior_gives_the_ridge_solution(form, blocks, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(700, 2))
    for kind, width in blocks:
        X = np.hstack([X, block_of(kind, width, X, rng)])
    y = X[:, 0] + rng.normal(size=len(X))
    model = bf.BayesianRidge(prior_precision=1, noise_precision=1).fit(form(X), y)

    centred = X - X.mean(axis=0)
    upper = np.linalg.qr(np.vstack([centred, np.eye(X.shape[1])]), mode="r")
    root = np.linalg.inv(upper)
    std = np.linalg.norm(root, axis=1)
    assert_within(model.coef_, root @ (root.T @ (centred.T @ y)), 1e-6 * std, "mean")
    assert_within(model.posterior_.std[1:], std, 1e-7 * std, "sd")
