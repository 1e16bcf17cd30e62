"""Columns that repeat one another, exactly or nearly, as real designs do."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline
from scipy.special import expit

import bayesfast as bf
from tests import support
from tests.estimators import each_kind
from tests.hard_inputs.answers import (
    SHORT_RUNS,
    answers,
    assert_same_answers,
    brief,
    each_tall_kind,
    is_discriminant,
    is_regressor,
)

REDUNDANT = ["copy", "sum", "last level", "zero", "rounded constant"]
DESIGNS = ["nested", "interactions", "spline", "powers of years", "near copies", "start and end"]
FORMS = pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array], ids=["dense", "csr"])


def test_twin_columns():
    model = bf.BayesianRidge(**support.UNIT_PRECISIONS).fit([[1, 1], [2, 2], [3, 3]], [1, 3, 2])
    assert_allclose(model.coef_, 13 / 29, rtol=1e-14)
    assert_allclose(model.posterior_.std, np.sqrt(15 / 29), rtol=1e-14)


def with_redundant_column(extra, X):
    steps = np.arange(1.0, len(X) + 1)
    levels = np.eye(3)[np.arange(len(X)) % 3]
    columns = {
        "copy": X[:, 0],
        "sum": X[:, 0] + X[:, 1],
        "last level": levels[:, 2],
        "zero": 0 * steps,
        "rounded constant": steps * 0.1 / steps,
        "float32 copy": X[:, 0].astype(np.float32),
    }
    X = np.column_stack([X, levels[:, :2]])
    return X, np.column_stack([X, columns[extra]])


@pytest.mark.parametrize("extra", REDUNDANT)
@pytest.mark.parametrize("rows", [40, 30_000])
@FORMS
def test_redundant_columns_change_no_least_squares_prediction(extra, rows, form):
    X, y = support.regression(rows)
    X, padded = with_redundant_column(extra, X)
    model, plain = (bf.BayesianLinearRegression().fit(form(part), y) for part in (padded, X))
    assert model.posterior_.df == plain.posterior_.df
    for target in ("observation", "mean"):
        expected = plain.predict_interval(X, kind=target)
        assert_allclose(model.predict_interval(form(padded), kind=target), expected, atol=1e-9)
    assert y.std() / 2 < model.posterior_.std[-1] < 100 * y.std()


# A kernel's distances, and independent columns, count a copy again by definition.
@each_tall_kind(lambda kind: not kind.is_kernel and kind.name != "discriminant-diagonal")
@pytest.mark.parametrize("extra", [*REDUNDANT, "float32 copy"])
def test_redundant_columns_change_other_predictions_little(kind, extra):
    X, y = kind.data(1_000)
    X, padded = with_redundant_column(extra, X)
    model, expected = kind.make().fit(padded, y), answers(kind.make().fit(X, y), X[:50])
    # A rounded copy is a column of noise, with a mean and variance of its own in each class.
    is_noise = is_discriminant(kind) and extra == "float32 copy"
    assert_same_answers(kind, answers(model, padded[:50]), expected, 0.15 if is_noise else 0.05)
    assert is_discriminant(kind) or np.isfinite(model.posterior_.cov).all()


@each_kind(lambda kind: kind.is_kernel or is_discriminant(kind))
@pytest.mark.parametrize("extra", ["zero", "rounded constant"])
def test_constant_columns_change_no_distance(kind, extra):
    X, y = kind.data(100)
    found = (answers(kind.make().fit(rows, y), rows) for rows in with_redundant_column(extra, X))
    assert_same_answers(kind, *found, 1e-7)


def design(name, rows=600):
    """X, and a signal that its columns span."""
    rng = np.random.default_rng(0)
    time, z = rng.random(rows), rng.normal(size=(rows, 2))
    town, arm = rng.integers(20, size=rows), rng.integers(3, size=rows)
    towns, regions, arms = np.eye(20)[town], np.eye(4)[town // 5], np.eye(3)[arm]
    cells, knots = 3 * (town // 5) + arm, np.r_[0, 0, 0, np.linspace(0, 1, 12), 1, 1, 1]
    start = 1.7e9 + 3e7 * time
    parts, signal = {
        "nested": ([towns, regions, z], np.cos(town) + z[:, 0]),
        "interactions": ([regions, arms, np.eye(12)[cells], arms * z[:, :1], z], np.cos(cells)),
        "spline": ([BSpline.design_matrix(time, knots, 3).toarray(), time], 12 * (time - 0.5) ** 3),
        "powers of years": ([(1990 + 30 * time)[:, None] ** [1, 2, 3]], 24 * (time - 0.5) ** 2),
        "near copies": ([z, z.astype(np.float32), z[:, 0].round(6)], z[:, 0] - z[:, 1]),
        "start and end": ([start, start + 600 + 100 * z[:, 0], z[:, 1]], 2 * z[:, 0] + z[:, 1]),
    }[name]
    return np.column_stack(parts), signal, rng


def orthonormal_basis(X):
    left, singular, _ = np.linalg.svd((X - X.mean(axis=0)) / X.std(axis=0), full_matrices=False)
    return left[:, singular > 1e-12 * singular[0]]


@pytest.mark.parametrize("name", DESIGNS)
@FORMS
def test_least_squares_equals_the_projection(name, form):
    X, signal, rng = design(name)
    y, basis = signal + rng.normal(size=len(X)), orthonormal_basis(X)
    fitted, spare = y.mean() + basis @ (basis.T @ y), len(y) - 1 - basis.shape[1]
    variances = np.sum((y - fitted) ** 2) / (spare - 2) * (1 + 1 / len(y) + np.sum(basis**2, 1))
    model = bf.BayesianLinearRegression().fit(form(X), y)
    assert model.posterior_.df == spare
    assert_allclose(model.predict(form(X), True), [fitted, np.sqrt(variances)], atol=1e-6)


@pytest.mark.parametrize("name", DESIGNS)
@FORMS
def test_laplace_equals_newtons_method_by_orthogonal_factors(name, form):
    X, signal, rng = design(name)
    y = support.labels(signal - signal.mean(), rng)
    model = support.Laplace().fit(form(X), y)
    rows = support.with_ones((X - X.mean(axis=0)) / np.sqrt(model.prior_precision_))
    prior, mode = np.eye(rows.shape[1])[1:], np.zeros(rows.shape[1])
    for _ in range(12):
        chances = expit(rows @ mode)
        roots = np.sqrt(chances * (1 - chances))
        stacked = np.vstack([rows * roots[:, None], prior])
        mode += np.linalg.lstsq(stacked, np.append((y - chances) / roots, -mode[1:]))[0]
    assert_allclose(model.predict_proba(form(X), "plugin")[:, 1], chances, atol=1e-6)
    std = np.linalg.norm(np.linalg.pinv(stacked), axis=1)[1:] / np.sqrt(model.prior_precision_)
    assert_allclose(model.posterior_.std[1:], std, rtol=support.NEWTON_ERROR)


@SHORT_RUNS
@each_tall_kind(lambda kind: is_regressor(kind) and not kind.is_kernel)
@pytest.mark.parametrize("name", DESIGNS)
def test_every_regressor_finds_the_signal_that_least_squares_does(kind, name):
    X, signal, rng = design(name)
    y, basis = signal + rng.normal(size=len(X)), orthonormal_basis(X)
    least_squares = np.std(basis @ (basis.T @ y) - signal)
    assert np.std(brief(kind).fit(X, y).predict(X) - signal) < least_squares + 0.15
