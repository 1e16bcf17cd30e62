"""Bad input gets an error that names the place, and leaves a fitted model as it was."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import bayesfast as bf
from tests import strategies as make
from tests import support
from tests.support import ESTIMATORS, Laplace, data_for, outputs

NOT_FINITE = pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])


def spoiled(array, place, value):
    array = np.array(array, dtype=np.float64)
    array[place] = value
    return array


def assert_refused(model, X, call, message):
    before, saved = outputs(model, X), pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        call()
    assert_array_equal(outputs(model, X), before)
    assert pickle.dumps(model) == saved


@NOT_FINITE
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("form", ["read-only", "fortran", "polars", "csr"])
@pytest.mark.parametrize("shape", [(70, 5), (20, 140), (40_000, 5)], ids=["short", "wide", "tall"])
def test_non_finite_x_names_the_row_and_column(estimator, form, shape, value):
    model, formed, row = estimator(), make.FORMS[form], shape[0] - 3
    X, y = data_for(model, *shape)
    bad, message = formed(spoiled(X, (row, 4), value)), rf"(?=.*row {row}\b)(?=.*column '?c?4\b)"
    model.fit(formed(X), y)
    assert_refused(model, formed(X[:3]), lambda: model.fit(bad, y), message)
    for method in (model.predict, model.predict_interval, model.sample_y):
        with pytest.raises(ValueError, match=message):
            method(bad)


@NOT_FINITE
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_non_finite_vectors_name_the_row(estimator, value):
    model = estimator()
    X, y = data_for(model)
    model.fit(X, y)
    bad, weights = spoiled(y, 137, value), spoiled(np.ones(len(y)), 137, value)
    assert_refused(model, X, lambda: model.fit(X, bad), r"\by\b.*row 137")
    assert_refused(model, X, lambda: model.log_predictive_density(X, bad), r"\by\b.*row 137")
    assert_refused(model, X, lambda: model.fit(X, y, weights), "sample_weight.*row 137")
    ignored = spoiled(np.ones(len(y)), 137, 0)
    assert_refused(model, X, lambda: model.fit(spoiled(X, 137, value), y, ignored), "row 137")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_empty_and_mismatched_input(estimator):
    model = estimator()
    X, y = data_for(model)
    model.fit(X, y)
    for call, message in [
        (lambda: model.fit(X[:0], y[:0]), "0 sample"),
        (lambda: model.fit(X[:, :0], y), "0 feature"),
        (lambda: model.fit(X, y[:-1]), "200.*y.*199"),
        (lambda: model.fit(X, y, np.ones(7)), "200.*sample_weight.*7"),
        (lambda: model.fit(X[:, 0], y), "Reshape"),
        (lambda: model.fit(X, y, spoiled(np.ones(200), 9, -1)), "negative at row 9"),
        (lambda: model.fit(X, y, np.zeros(200)), "sample_weight is zero"),
        (lambda: model.fit(1e200 * X, y), "rescale"),
        (lambda: model.fit(1e-200 * X, y), "rescale"),
        (lambda: model.predict(X[:, :2]), "2 features.*3 features"),
        (lambda: model.predict_interval(X, level=95), "level"),
        (lambda: model.log_predictive_density(X, y[:5]), "200.*y.*5"),
        (lambda: model.sample_y(X, n_samples=0), "n_samples"),
    ]:
        assert_refused(model, X, call, message)


@NOT_FINITE
@pytest.mark.parametrize("arguments", [{}, {"forgetting": 0.99}, support.UNIT_PRECISIONS], ids=str)
@pytest.mark.parametrize(("columns", "batch"), [(3, 1), (3, 4), (3, 300), (140, 4)])
def test_a_bad_row_in_a_stream(arguments, columns, batch, value):
    X, y = support.regression(40 + batch, columns)
    model, twin = (bf.BayesianRidge(**arguments).fit(X[:40], y[:40]) for _ in range(2))
    X, y, row = X[40:], y[40:], f"row {batch - 1}"
    bad_x, bad_y = spoiled(X, (-1, 2), value), spoiled(y, -1, value)
    assert_refused(model, X, lambda: model.partial_fit(bad_x, y), f"X.*{row}")
    assert_refused(model, X, lambda: model.partial_fit(X, bad_y), f"y.*{row}")
    assert_refused(model, X, lambda: model.partial_fit(X, y, bad_y * bad_y), f"weight.*{row}")
    assert_array_equal(outputs(model.partial_fit(X, y), X), outputs(twin.partial_fit(X, y), X))


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [
        (bf.BayesianLinearRegression, "prior_strength", -1.0),
        (bf.BayesianLinearRegression, "prior_strength", "flat"),
        (bf.BayesianLinearRegression, "prior_strength", np.ones(4)),
        (bf.BayesianLinearRegression, "prior_strength", np.triu(np.ones((3, 3)))),
        (bf.BayesianLinearRegression, "prior_strength", 1 - np.eye(3)),
        (bf.BayesianLinearRegression, "noise_prior", (1.0, -1.0)),
        (bf.BayesianLinearRegression, "noise_prior", 1.0),
        (bf.BayesianLinearRegression, "prior_mean", [0.0, np.nan, 0.0]),
        (bf.BayesianLinearRegression, "forgetting", 0.0),
        (bf.BayesianRidge, "forgetting", 1.5),
        (bf.BayesianRidge, "noise_precision", 0.0),
        (bf.BayesianRidge, "prior_precision", np.inf),
        (bf.BayesianRidge, "prior_hyperprior", (-1.0, 1.0)),
        (bf.BayesianRidge, "method", "newton"),
        (bf.BayesianRidge, "fit_intercept", "yes"),
        (Laplace, "prior_precision", np.eye(4)),
        (Laplace, "prior_mean", np.ones(2)),
        (Laplace, "method", "nuts"),
        (Laplace, "tol", -1.0),
        (Laplace, "max_iter", 0),
    ],
)
def test_bad_arguments_are_named(estimator, name, value):
    model = estimator()
    X, y = data_for(model)
    before = outputs(model.fit(X, y), X)
    model.set_params(**{name: value})
    with pytest.raises((TypeError, ValueError), match=name):
        model.fit(X, y)
    assert_array_equal(outputs(model, X), before)


@pytest.mark.parametrize(
    "arguments",
    [{"draws": 0}, {"chains": 1.5}, {"warmup": -1}, {"thin": 0}, {"sampler": "gibbs"}],
    ids=str,
)
def test_bad_sampler_settings_are_named(arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        bf.MCMC(**arguments)


@pytest.mark.parametrize(
    "model", [bf.BayesianLinearRegression(prior_strength=0), Laplace(prior_precision=0)], ids=str
)
def test_a_flat_prior_names_the_redundant_column(model):
    X, y = data_for(model)
    frame = make.FORMS["polars"](np.column_stack([X, X[:, 0] - X[:, 1]]))
    with pytest.raises(ValueError, match=r"improper.*c3"):
        model.fit(frame, y)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_failed_first_fit_leaves_the_model_unfitted(estimator):
    model = estimator()
    X, y = data_for(model)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(spoiled(X, 5, np.nan), y)
    with pytest.raises(NotFittedError):
        model.predict(X)
