"""Probit, variational fits and learned priors: against the reference and outside answers."""

import numpy as np
import pytest
import scipy.sparse
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_less
from scipy.special import log_ndtr
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from bayesfast import reference
from bayesfast.reference.approximate import Gaussian, log_joint
from tests import strategies as make
from tests import support
from tests.support import NEWTON_ERROR, SEPARATED, classification, with_ones

LOGIT, PROBIT = NAMES = "BayesianLogisticRegression", "BayesianProbitRegression"
SMALL = st.sampled_from([(7, 1), (33, 2), (65, 7), (129, 9), (257, 17), (9, 12), (12, 131)])
# A variational fit stops within 100·tol sds a parameter, and a learned precision within 100·tol.
TIGHT, ITERATION_ERROR = 1e-8, 2e-4
FEWER = settings(max_examples=settings().max_examples // 3)


def check(name, problem, arguments, has_offset, error, **own):
    offset, new_offset = (
        problem.rng.normal(1.0, 1.0, len(y)) if has_offset else None
        for y in (problem.y, problem.new[1])
    )
    expected = getattr(reference, name)(tol=1e-7, **arguments).fit(*problem.data, offset)
    model = getattr(bf, name)(**arguments, **own).fit(*problem.data, offset)
    error += support.rounding_error(expected.posterior_)
    support.assert_same_classification(model, expected, *problem.new, error, offset=new_offset)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=error)


@given(make.problems(make.TALL | make.WIDE, binary=True), st.booleans(), st.data())
def test_probit_laplace(problem, has_offset, data):
    arguments = data.draw(make.logistic_arguments(problem)) | {"method": "laplace"}
    check(PROBIT, problem, arguments, has_offset, NEWTON_ERROR)


@pytest.mark.parametrize("name", NAMES)
@FEWER
@given(make.problems(SMALL, binary=True), st.booleans(), st.data())
def test_variational(name, problem, has_offset, data):
    arguments = data.draw(make.logistic_arguments(problem)) | {"method": "variational"}
    check(name, problem, arguments, has_offset, ITERATION_ERROR, tol=TIGHT)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("method", ["laplace", "variational"])
@settings(max_examples=settings().max_examples // 8)
@given(make.problems(st.sampled_from([(33, 2), (129, 9), (257, 4)]), binary=True), st.data())
def test_learned_prior(name, method, problem, data):
    arguments = data.draw(make.common_arguments(problem))
    arguments |= {"method": method, "prior_precision": "evidence"}
    check(name, problem, arguments, data.draw(st.booleans()), ITERATION_ERROR, tol=TIGHT)


@pytest.mark.parametrize("shape", [(150, 8), (60, 140)], ids=["tall", "wide"])
def test_a_learned_precision_maximises_the_bound_and_can_be_passed_back(shape):
    X, y = classification(*shape)
    X[:, :8] += y[:, None]
    model = bf.BayesianLogisticRegression(prior_precision="evidence", method="variational")
    learned, bound, mean = model.fit(X, y).prior_precision_, model.elbo_, model.posterior_.mean
    for factor in (0.8, 1.25):
        assert model.set_params(prior_precision=factor * learned).fit(X, y).elbo_ < bound
    again = model.set_params(prior_precision=learned).fit(X, y).posterior_
    support.assert_within(again.mean, mean, 0.02 * again.std)


@pytest.mark.parametrize("method", ["laplace", "variational"])
def test_no_signal_leaves_a_learned_prior_some_width(method):
    X, y = classification(200, 10)
    X, y = np.vstack([X, X]), np.append(y, 1 - y)
    model = bf.BayesianLogisticRegression(prior_precision="evidence", method=method).fit(X, y)
    flat = support.Laplace(prior_precision=0).fit(X, y)
    assert_array_less(0.1 * flat.posterior_.std, model.posterior_.std)


@pytest.mark.parametrize("seed", [245, 550, 1061])
def test_random_labels_do_not_fling_a_learned_precision_away(seed):
    """The first steps are all but equal here, and their extrapolation multiplies it by e⁵⁰."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(10, 80), rng.integers(1, 8)))
    y = np.append([0, 1], rng.integers(2, size=len(X))[2:])
    model = bf.BayesianProbitRegression(prior_precision="evidence").fit(X, y)
    effective = np.sum(1 - model.prior_precision_ * model.posterior_.std[1:] ** 2)
    assert_allclose(effective, 0.5, rtol=0.01)


@pytest.mark.parametrize("shape", [(30, 7), (30, 33), (200, 33)])
def test_a_learned_prior_settles_on_a_single_event(shape):
    X, y = classification(*shape)[0], np.arange(shape[0]) == 1
    model = bf.BayesianLogisticRegression(prior_precision="evidence").fit(X, y)
    assert model.n_iter_ < 100
    # The bound is all but flat here, so joint steps alone would stop short of its highest point.
    weakest = bf.BayesianLogisticRegression(prior_precision=0.0016 * X.var(axis=0)).fit(X, y)
    assert model.elbo_ > weakest.elbo_ - 0.01


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(30, 7), (2_000, 40), (50, 200)])
def test_the_default_tolerance_is_far_inside_the_posterior(name, shape):
    X, y = classification(*shape)
    model, tight = (getattr(bf, name)(method="variational", tol=tol) for tol in (1e-5, TIGHT))
    actual, expected = model.fit(X, y).posterior_, tight.fit(X, y).posterior_
    support.assert_within(actual.mean, expected.mean, 0.02 * expected.std)
    assert_allclose(actual.std, expected.std, rtol=0.01)


def many_columns(kind):
    """Rows whose Hessian is dear, with weights and offsets."""
    rng = np.random.default_rng(0)
    X, y = classification(*{"wide": (170, 400), "square": (170, 160)}.get(kind, (500, 130)))
    if kind == "one-hot":
        X = scipy.sparse.csr_array(np.eye(300)[rng.geometric(0.02, 500) % 300])
    if kind == "separated":
        y = X[:, 0] > np.median(X[:, 0])
    return X, y, rng.integers(0, 20, len(y)) / 8, rng.normal(0, 0.3, len(y))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["tall", "square", "wide", "separated", "one-hot"])
@pytest.mark.parametrize("prior", ["weak", "evidence", "matrix"])
def test_many_columns_reach_the_fixed_point_in_few_steps(name, kind, prior):
    X, y, weights, offset = data = many_columns(kind)
    size = X.shape[1]
    given = (np.eye(size) + 1 / size) / 4 if prior == "matrix" else prior
    model = getattr(bf, name)(prior_precision=given).fit(*data)
    assert model.method_ == "variational"
    assert prior != "weak" or model.n_iter_ <= 7

    dense = with_ones(X.toarray() if kind == "one-hot" else X)
    link = getattr(reference, name).link
    likelihood = reference.links.BinaryLikelihood(link, dense, 2.0 * y - 1, weights, offset)
    slopes = given if prior == "matrix" else np.diag(model.prior_precision_)
    precision, determinant = np.pad(slopes, (1, 0)), np.linalg.slogdet(slopes)[1]
    start = Gaussian(np.zeros(size + 1), precision, determinant + np.log(2 * np.pi))
    mean, cov = model.posterior_.mean, model.posterior_.cov
    value, gradient, hessian = log_joint(likelihood, start, mean, cov)
    change = cov @ hessian - np.eye(size + 1)
    assert gradient @ cov @ gradient + np.sum(change * change.T) / 2 < 1e-6 * (size + 1)
    bound = value + (size + 1 + start.log_determinant + np.linalg.slogdet(cov)[1]) / 2
    assert_allclose(model.elbo_, bound, atol=1e-4)


@pytest.mark.parametrize("prior", ["weak", "evidence"])
def test_many_columns_in_batches_give_the_same_fit(prior):
    X, y = classification(500, 130)
    X[:, :30] += y[:, None] / 2
    model = bf.BayesianLogisticRegression(prior_precision=prior, tol=TIGHT)
    expected = model.fit(X, y).posterior_
    actual = model.fit_batches([(X[:200], y[:200]), (X[200:], y[200:])]).posterior_
    support.assert_within(actual.mean, expected.mean, ITERATION_ERROR * expected.std)
    assert_allclose(actual.std, expected.std, rtol=ITERATION_ERROR)


@pytest.mark.parametrize("copies", [10, 130])
def test_auto_keeps_laplace_where_many_columns_are_few_directions(copies):
    X, y = classification(2_000, 130 // copies)
    model = bf.BayesianLogisticRegression(method="laplace").fit(X := X.repeat(copies, 1), y)
    largest = np.sum(with_ones(X) @ model.posterior_.cov * with_ones(X), axis=1).max()
    expected = "laplace" if largest <= 0.1 else "variational"
    assert model.set_params(method="auto").fit(X, y).method_ == expected
    assert copies < 130 or expected == "laplace"


def test_the_bound_lies_just_under_the_evidence():
    model = bf.BayesianProbitRegression(prior_precision=0.16, fit_intercept=False).fit(*SEPARATED)
    margins = SEPARATED[0][:, 0] * (2 * SEPARATED[1] - 1)
    exact = reference.quadrature(lambda b: log_ndtr(margins * b).sum() - 0.08 * b @ b, [(-9, 18)])
    assert 0 < exact.log_normaliser + np.log(0.16 / (2 * np.pi)) / 2 - model.elbo_ < 0.2
    assert model.log_evidence_ == model.elbo_
    assert_allclose(model.set_params(method="laplace").fit(*SEPARATED).coef_, 1.581, atol=5e-4)
    assert not hasattr(model, "elbo_")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("rows", "marked"), [(300, 0), (8_000, 0), (40_000, 0), (40_000, 4)])
def test_auto_is_laplace_just_where_every_row_has_a_small_variance(name, form, rows, marked):
    X, y = classification(rows, 60)
    X *= np.random.default_rng(1).random(X.shape) < 0.08
    if marked:
        X[:, 0] = np.arange(rows) < marked
    cov = getattr(bf, name)(method="laplace").fit(form(X), y).posterior_.cov
    variances = np.sum(with_ones(X) @ cov * with_ones(X), axis=1) * (
        1.6**2 if name == PROBIT else 1
    )
    expected = "laplace" if variances.max() <= 0.1 else "variational"
    assert getattr(bf, name)().fit(form(X), y).method_ == expected
    assert (expected == "laplace") == (rows == 40_000 and not marked)


@pytest.mark.parametrize(("name", "link"), [(LOGIT, "Logit"), (PROBIT, "Probit")])
@pytest.mark.parametrize("has_offset", [False, True])
def test_counts_as_two_weighted_rows_equal_statsmodels(name, link, has_offset):
    rng = np.random.default_rng(0)
    X, trials = rng.normal(size=(40, 3)), rng.integers(1, 30, 40)
    offset = rng.normal(0, 0.5, 40) * has_offset
    successes = rng.binomial(trials, 1 / (1 + np.exp(-X[:, 0] - offset)))
    counts = np.column_stack([successes, trials - successes])
    family = sm.families.Binomial(getattr(sm.families.links, link)())
    peer = sm.GLM(counts, with_ones(X), family, offset=offset).fit(method="newton", tol=1e-12)
    model = getattr(bf, name)(prior_precision=0)
    model.fit(X.repeat(2, 0), np.tile([1, 0], 40), counts.ravel(), offset.repeat(2))
    support.assert_within(model.posterior_.mean, peer.params, 1e-6 * peer.bse)
    assert_allclose(model.posterior_.std, peer.bse, rtol=NEWTON_ERROR)
    assert_allclose(model.predict_proba(X, "plugin", offset)[:, 1], peer.predict(), atol=1e-7)


def test_flat_probit_equals_statsmodels():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    model = bf.BayesianProbitRegression(prior_precision=0).fit(X[:, :8], y)
    peer = sm.Probit(y, with_ones(X[:, :8])).fit(disp=False, tol=1e-12)
    support.assert_within(model.posterior_.mean, peer.params, 1e-7 * peer.bse)
    allowed = NEWTON_ERROR * np.outer(peer.bse, peer.bse)
    support.assert_within(model.posterior_.cov, peer.cov_params(), allowed)
    with pytest.raises(ValueError, match="separated"):
        model.fit(*SEPARATED)


@pytest.mark.parametrize(("name", "link"), [(LOGIT, "logit"), (PROBIT, "probit")])
def test_the_default_fit_of_german_credit_is_near_the_true_posterior(name, link):
    problem = support.outside_data("german_credit")
    mean, sd = (np.array(problem[key][link]) for key in ("mean", "sd"))
    model = getattr(bf, name)(prior_precision=1, fit_intercept=False)
    posterior = model.fit(problem["X"], problem["y"]).posterior_
    support.assert_within(posterior.mean, mean, 0.05 * sd)
    assert_allclose(posterior.std, sd, rtol=0.05)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("prior", ["weak", "evidence"])
def test_units_and_origins_change_no_probability(name, prior):
    X, y = classification(60, 2)
    moved, model = [1.7e9, 0] + [1e6, 1e-7] * X, getattr(bf, name)(prior_precision=prior)
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(moved, y).predict_proba(moved), expected, atol=1e-8)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("method", ["laplace", "auto"])
@pytest.mark.parametrize("shape", [(12, 1), (200, 3), (3_000, 60)])
@pytest.mark.parametrize("prior_mean", [200.0, -3e3])
def test_a_far_prior_mean(name, method, shape, prior_mean):
    X, y = classification(*shape)
    model = getattr(bf, name)(prior_mean=prior_mean, prior_precision=1, method=method).fit(X, y)
    likelihood = reference.links.BinaryLikelihood(
        getattr(reference, name).link, with_ones(X), 2 * y - 1, np.ones(len(y)), 0.0
    )
    mean, cov = model.posterior_.mean, model.posterior_.cov
    gradient = likelihood(mean, cov if model.method_ == "variational" else None)[1]
    gradient[1:] -= mean[1:] - prior_mean
    assert gradient @ cov @ gradient < (0.01**2 if method == "auto" else 1e-8) * len(mean)


def test_a_short_variational_run_warns():
    with pytest.warns(ConvergenceWarning, match="variational.*max_iter"):
        bf.BayesianLogisticRegression(max_iter=2).fit(*classification(30, 7))


def test_probit_refuses_more_classes():
    X, _ = classification(30)
    with pytest.raises(ValueError, match="Only binary"):
        bf.BayesianProbitRegression().fit(X, np.arange(30) % 3)


@pytest.mark.parametrize("classes", [2, 3])
def test_log_probabilities_are_the_logarithms_of_probabilities(classes):
    X, y = support.several_classes(80, 3, classes, 0)
    model = bf.BayesianLogisticRegression().fit(X, y)
    assert_allclose(model.predict_log_proba(X), np.log(model.predict_proba(X)), atol=1e-12)
