"""More columns than rows, where a model can fit the noise and so report none."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import bayesfast as bf
from tests.estimators import each_kind
from tests.hard_inputs.answers import (
    SHORT_RUNS,
    answers,
    assert_same_answers,
    brief,
    covered,
    few_effects,
    is_regressor,
    is_unitless_regressor,
    noise_sd,
    tolerance,
)

pytestmark = SHORT_RUNS

# Up to 128 columns the rows are reduced to a factor, and beyond that they are kept.
BOTH_STORES = pytest.mark.parametrize("columns", [50, 140])


@each_kind(is_regressor)
def test_far_more_columns_than_rows_keep_their_coverage(kind):
    inside, errors = [], []
    for seed in range(5 if kind.is_sampled else 12):
        X, y = few_effects(160, 600, effects=5, seed=seed)
        model = brief(kind).fit(X[:60], y[:60])
        inside.append(covered(model, X[60:], y[60:]))
        errors.append(model.predict(X[60:]) - y[60:])
        assert noise_sd(model) > 0.1
    assert np.mean(inside) >= 0.85
    if kind.name in ("ard", "horseshoe", "spike-slab"):
        assert np.sqrt(np.mean(np.square(errors))) < 1.5


@each_kind(is_unitless_regressor)
@BOTH_STORES
def test_a_bootstrap_sample_keeps_its_coverage(kind, columns):
    inside = []
    for seed in range(10):
        X, y = few_effects(140, columns, effects=1, seed=seed)
        picked = np.random.default_rng(seed).integers(40, size=40)
        model = brief(kind).fit(X[picked], y[picked])
        inside.append(covered(model, X[40:], y[40:]))
        assert noise_sd(model) > 0.05
    assert np.mean(inside) >= 0.85


@each_kind(lambda kind: kind.name.startswith(("lasso", "student")))
@pytest.mark.parametrize("effects", [0, 5])
def test_many_small_coefficients_do_not_stand_in_for_the_noise(kind, effects):
    """Gamma(1, 1) on the lasso's λ² finds 0.03, and a half-Cauchy on the Student-t's τ 0.35."""
    fits = (brief(kind).fit(*few_effects(60, 600, effects, seed)) for seed in range(3))
    assert np.median([noise_sd(fit) for fit in fits]) > 0.45


@each_kind(is_unitless_regressor)
@BOTH_STORES
@pytest.mark.parametrize("weight", [1.05, 1000])
def test_equal_weights_above_one_change_nothing(kind, columns, weight):
    X, y = few_effects(40, columns, effects=1)
    found, expected = (
        answers(brief(kind).fit(X[:30], y[:30], weights), X[30:])
        for weights in (np.full(30, weight), None)
    )
    assert_same_answers(kind, found, expected, 4 * tolerance(kind))


@each_kind(lambda kind: kind.name in ("spike-slab", "lasso", "ridge-mcmc", "linear", "ard"))
@BOTH_STORES
def test_sparse_weighted_rows_equal_dense_repeats(kind, columns):
    X, y = few_effects(130, columns, effects=1)
    counts = np.append(np.arange(30) % 4, np.zeros(100, int))
    repeated = kind.make().fit(X.repeat(counts, axis=0), y.repeat(counts))
    weighted = kind.make().fit(scipy.sparse.csr_array(X), y, counts)
    found, expected = answers(weighted, X[30:]), answers(repeated, X[30:])
    assert_same_answers(kind, found, expected, 2 * tolerance(kind))
    assert noise_sd(weighted) > 0.1


@BOTH_STORES
def test_wide_rows_of_low_rank_keep_their_weights(columns):
    X, y = few_effects(30, 4, effects=1)
    wide = X @ np.random.default_rng(1).normal(size=(4, columns))
    fits = (bf.BayesianLinearRegression().fit(rows, y, np.full(30, 3)) for rows in (X, wide))
    assert_allclose([fit.posterior_.df for fit in fits], 90 - 5)


@each_kind(lambda kind: kind.is_kernel)
def test_repeated_rows_give_a_kernel_search_no_more_room_than_weights(kind):
    for seed in range(60):
        (X, y), counts = kind.data(34, 140, seed), np.random.default_rng(seed).integers(1, 4, 24)
        weighted = kind.make().fit(X[:24], y[:24], counts)
        repeated = kind.make().fit(X[:24].repeat(counts, axis=0), y[:24].repeat(counts))
        assert_same_answers(kind, answers(weighted, X), answers(repeated, X), tolerance(kind))
