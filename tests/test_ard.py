"""Automatic relevance determination, against the reference and in use."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

import bayesfast as bf
from bayesfast import reference
from tests.strategies import FORMS, TALL, WIDE, problems
from tests.support import assert_within, outputs, regression


def few_effects(rows, columns, effects, size=3.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, size * X[:, :effects].sum(axis=1) + rng.normal(size=rows)


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low < y) & (y < high))


def assert_same_predictions(actual, expected, error):
    """Each is a mean and an sd."""
    assert_within(actual[0], expected[0], error * expected[1], "mean")
    assert_allclose(actual[1], expected[1], rtol=error)


@st.composite
def fits(draw):
    problem = draw(problems(TALL | WIDE))
    rows, columns = problem.X.shape
    variance = problem.y_unit**2
    arguments = {
        "fit_intercept": draw(st.booleans()),
        "min_gain": draw(st.sampled_from(["auto", 0.0, 2.0] if rows > 2 * columns else ["auto"])),
        "prior_hyperprior": draw(st.sampled_from([None, None, (0.5, 0.1 * variance)])),
        "noise_hyperprior": draw(st.sampled_from([None, (2.0, 3.0 * variance)])),
    }
    # These can be fitted exactly, and rounding would then set the noise.
    if rows < 10:
        arguments["noise_hyperprior"] = (2.0, 3.0 * variance)
    return problem, arguments


@given(fits())
def test_the_fit_is_a_maximum_of_the_references_evidence(fit):
    problem, arguments = fit
    model = bf.ARDRegression(**arguments).fit(*problem.data)
    start = model.prior_precision_, model.noise_precision_
    twin = reference.ARDRegression(**arguments, start=start, max_iter=0).fit(*problem.data)
    assert twin.next_gain_ < 1e-6
    assert_allclose(model.log_evidence_, twin.log_evidence_, rtol=1e-9, atol=1e-7)
    actual, expected, X = model.posterior_, twin.posterior_, problem.new[0]
    kept = expected.std > 0
    assert_array_equal(actual.std > 0, kept)
    assert_array_equal(model.get_support(), kept[arguments["fit_intercept"] :])
    assert (np.abs(actual.mean - expected.mean) <= 1e-6 * expected.std).all()
    assert (np.abs(actual.cov - expected.cov) <= 1e-6 * np.outer(expected.std, expected.std)).all()
    assert_same_predictions(*(each.predict(X, return_std=True) for each in (model, twin)), 1e-6)
    widths = (np.ptp(each.predict_interval(X, kind="mean"), axis=1) for each in (model, twin))
    assert_allclose(*widths, rtol=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([(50, 3), (200, 12), (300, 25)]))
def test_the_reference_finds_the_same_maximum_on_tall_data(seed, shape):
    X, y = few_effects(*shape, effects=2, size=0.5, seed=seed)
    model, twin = bf.ARDRegression().fit(X, y), reference.ARDRegression().fit(X, y)
    assert_allclose(model.log_evidence_, twin.log_evidence_, atol=1e-6)
    assert_same_predictions(*(each.predict(X, return_std=True) for each in (model, twin)), 1e-3)


def test_the_evidence_is_the_marginal_density_of_y():
    X, y = few_effects(30, 6, 2)
    model = bf.ARDRegression(fit_intercept=False).fit(X, y)
    cov = X / model.prior_precision_ @ X.T + np.eye(30) / model.noise_precision_
    assert_allclose(model.log_evidence_, multivariate_normal(cov=cov).logpdf(y), rtol=1e-11)


@pytest.mark.parametrize("shape", [(500, 20), (200, 50)])
def test_the_evidence_is_no_lower_than_at_scikit_learns_answer(shape):
    X, y = few_effects(*shape, effects=5)
    peer = linear_model.ARDRegression().fit(X, y)
    start = np.where(peer.coef_ != 0, peer.lambda_, np.inf), peer.alpha_
    theirs = reference.ARDRegression(start=start, max_iter=0).fit(X, y).log_evidence_
    assert bf.ARDRegression(min_gain=0).fit(X, y).log_evidence_ >= theirs


@pytest.mark.parametrize("gap", [0.1, 1e-2, 1e-4])
@pytest.mark.parametrize("gain", ["auto", 3])
@pytest.mark.parametrize("seed", range(3))
def test_columns_that_matter_only_in_their_difference_are_found(gap, gain, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 8))
    X[:, 1] = X[:, 0] + gap * X[:, 1]
    y = (X[:, 1] - X[:, 0]) / gap + 0.1 * rng.normal(size=200)
    assert_allclose(bf.ARDRegression(min_gain=gain).fit(X, y).coef_[:2] * gap, [-1, 1], rtol=0.03)


@pytest.mark.parametrize(("rows", "columns", "effects"), [(15, 3, 2), (30, 15, 5), (60, 50, 5)])
def test_intervals_cover_new_rows(rows, columns, effects):
    results = []
    for seed in range(20):
        X, y = few_effects(rows + 200, columns, effects, seed=seed)
        model, new = bf.ARDRegression().fit(X[:rows], y[:rows]), (X[rows:], y[rows:])
        assert model.noise_precision_**-0.5 > 0.1
        results.append([coverage(model, *new), np.mean((model.predict(new[0]) - new[1]) ** 2)])
    covered, squared_error = np.mean(results, axis=0)
    assert covered >= 0.85
    assert squared_error < 1.5**2


@pytest.mark.parametrize("effects", [0, 10])
def test_wide_data_keeps_the_effects_and_at_most_a_handful_more(effects):
    for seed in range(5):
        support = bf.ARDRegression().fit(*few_effects(200, 2000, effects, 1.0, seed)).get_support()
        assert support[:effects].all()
        assert support[effects:].sum() <= 5


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(60, 5), (40, 300)])
def test_every_form_of_x_gives_the_same_fit(form, shape):
    X, y = few_effects(*shape, effects=2)
    X[:, 2:] *= X[:, 2:] > 1.5
    actual = bf.ARDRegression().fit(FORMS[form](X), y).predict(FORMS[form](X), return_std=True)
    assert_same_predictions(actual, bf.ARDRegression().fit(X, y).predict(X, return_std=True), 1e-4)


def test_very_many_sparse_columns_need_no_square_matrix():
    rng = np.random.default_rng(0)
    useless = scipy.sparse.random_array((300, 200_000), density=2e-4, rng=rng)
    X, y = few_effects(300, 3, 3)
    model = bf.ARDRegression().fit(scipy.sparse.hstack([X, useless]), y)
    assert_allclose(model.coef_[:3], 3, atol=0.3)
    assert model.get_support().sum() <= 8


def test_it_selects_columns_in_a_pipeline():
    X, y = few_effects(100, 3, 2)
    frame = pd.DataFrame(
        {"side": np.where(X[:, 0] > 0, "left", "right"), "noise": X[:, 2], "age": X[:, 1]}
    )
    selector = bf.ARDRegression(min_gain=3).set_output(transform="pandas")
    pipeline = make_pipeline(selector, bf.BayesianRidge()).fit(frame, y)
    assert list(pipeline[-1].feature_names_in_) == ["side", "age"]
    assert pipeline.score(frame, y) > 0.6


@pytest.mark.parametrize("shape", [(60, 5), (20, 140)])
def test_a_pickle_restores_every_output(shape):
    X, y = few_effects(*shape, effects=2)
    model = bf.ARDRegression().fit(X, y)
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(outputs(twin, X), outputs(model, X))
    assert_array_equal(twin.prior_precision_, model.prior_precision_)
    assert str(twin.posterior_.summary()) == str(model.posterior_.summary())


@pytest.mark.parametrize(
    "arguments",
    [
        {"min_gain": -1},
        {"min_gain": "none"},
        {"prior_hyperprior": (-1, 1)},
        {"noise_hyperprior": 3},
        {"tol": 0},
        {"max_iter": 0},
    ],
)
def test_a_bad_argument_is_named_and_leaves_the_fit(arguments):
    X, y = regression()
    model = bf.ARDRegression().fit(X, y)
    before = outputs(model, X)
    with pytest.raises((ValueError, TypeError), match=next(iter(arguments))):
        model.set_params(**arguments).fit(X, -y)
    assert_array_equal(outputs(model, X), before)


def test_too_few_steps_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert bf.ARDRegression(max_iter=2).fit(*few_effects(60, 5, 5)).n_iter_ == 2
