"""More than two classes."""

import numpy as np
import pytest
import scipy.sparse
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, log_softmax, softmax
from sklearn import datasets

import bayesfast as bf
from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import NEWTON_ERROR, SIGMAS, Laplace, several_classes, with_ones

# What averaging at fixed points may cost: in a probability, and in a variational fit's moments.
AVERAGE_ERROR, FIT_ERROR = 3e-3, 0.03
SHAPES = st.sampled_from([(9, 1), (33, 3), (65, 8), (257, 5), (513, 17), (12, 20)])


def relabelled(problem, classes):
    y = np.where(problem.y, problem.rng.integers(1, classes, len(problem.y)), 0)
    y[1 : classes + 1] = range(classes)
    return problem.X, y, problem.weights


@given(make.problems(SHAPES, binary=True), st.integers(3, 6), st.data())
def test_laplace(problem, classes, data):
    rows, arguments = relabelled(problem, classes), data.draw(make.logistic_arguments(problem))
    expected = reference.BayesianLogisticRegression(**arguments).fit(*rows)
    model, new = Laplace(**arguments).fit(*rows), problem.new[0]
    support.assert_same_posterior(model.posterior_, expected.posterior_, NEWTON_ERROR)
    support.assert_same_evidence(model, expected, NEWTON_ERROR)
    chances = model.predict_proba(new, "plugin"), expected.predict_proba(new, "plugin")
    support.assert_within(*chances, NEWTON_ERROR)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=1e-10)


@settings(max_examples=settings().max_examples // 6)
@given(make.problems(st.sampled_from([(33, 1), (65, 3)]), binary=True), st.data())
def test_variational(problem, data):
    rows = relabelled(problem, data.draw(st.integers(3, 4)))
    arguments = data.draw(make.logistic_arguments(problem)) | {"method": "variational"}
    expected = reference.BayesianLogisticRegression(tol=1e-3, **arguments).fit(*rows)
    model = bf.BayesianLogisticRegression(**arguments).fit(*rows)
    std = expected.posterior_.std
    support.assert_within(model.posterior_.mean, expected.posterior_.mean, FIT_ERROR * std)
    assert_allclose(model.posterior_.std, std, rtol=FIT_ERROR)
    assert_allclose(model.elbo_, expected.log_evidence_, atol=0.05)


def test_the_bound_of_a_very_wide_fit_is_that_of_its_draws():
    """Rows this wide are averaged at a temperature, which costs the bound some accuracy."""
    X, y = several_classes(12, 20, 3)
    arguments = {"prior_precision": 0.01, "fit_intercept": False, "method": "variational"}
    model = bf.BayesianLogisticRegression(**arguments).fit(X, y)
    posterior = model.posterior_
    draws = posterior.sample(20_000, 0)
    logs = log_softmax(draws.reshape(-1, 3, 20) @ X.T, axis=1)[:, y, range(12)].sum(axis=1)
    logs += stats.norm.logpdf(draws, scale=10).sum(axis=1)
    logs -= stats.multivariate_normal.logpdf(draws, posterior.mean, posterior.cov)
    assert_allclose(model.elbo_, logs.mean(), atol=0.1 + SIGMAS * stats.sem(logs))


@pytest.mark.parametrize(("method", "error"), [("laplace", 2e-3), ("variational", FIT_ERROR)])
def test_learned_prior(method, error):
    X, y = several_classes(60, 2, 3)
    arguments = {"prior_precision": "evidence", "method": method}
    expected = reference.BayesianLogisticRegression(tol=1e-4, **arguments).fit(X, y)
    model = bf.BayesianLogisticRegression(**arguments).fit(X, y)
    assert_allclose(model.prior_precision_, expected.prior_precision_, rtol=error)
    support.assert_same_posterior(model.posterior_, expected.posterior_, error)


def test_a_learned_prior_goes_on_where_the_bound_is_flat():
    X, y = support.classification(60, 4)[0], np.append(np.zeros(57), [1, 2, 3])
    model = bf.BayesianLogisticRegression(prior_precision="evidence").fit(X, y)
    # With classes of one row, joint steps alone stop 1.8 short of this bound.
    weakest = bf.BayesianLogisticRegression(prior_precision=0.0032 * X.var(axis=0)).fit(X, y)
    assert model.elbo_ > weakest.elbo_ - 0.5


@pytest.mark.parametrize("classes", [3, 4])
def test_averaged_probabilities_of_narrow_and_wide_rows(classes):
    X, y = several_classes(900, 3, classes)
    new = X[:200] * np.geomspace(0.1, 20, 200)[:, None]
    expected = reference.BayesianLogisticRegression().fit(X, y).predict_proba(new)
    model = Laplace().fit(X, y)
    chances = model.predict_proba(new)
    support.assert_within(chances, expected, AVERAGE_ERROR)
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-12)
    assert_allclose(np.vstack([model.predict_proba(row[None]) for row in new]), chances, rtol=1e-12)
    assert_allclose(expit(model.decision_function(new)), chances)
    assert_allclose(
        np.exp(model.log_predictive_density(new, y[:200])), chances[range(200), y[:200]]
    )
    assert_array_equal(model.predict(new), chances.argmax(axis=1))


def test_draws_agree_with_the_averaged_probabilities():
    X, y = several_classes(80, 3, 7)
    model, new = bf.BayesianLogisticRegression(random_state=0).fit(X, y), X[:10]
    draws = model.posterior_.sample(4_000, 1).reshape(4_000, 7, 4)
    assert_allclose(draws[:, :, 0].sum(axis=1), 0, atol=1e-10)
    exact = model.predict_proba(new)
    allowed = SIGMAS * np.sqrt(exact * (1 - exact) / 4_000) + AVERAGE_ERROR
    support.assert_within(softmax(draws @ with_ones(new).T, axis=1).mean(0).T, exact, allowed)
    support.assert_within(model.predict_proba(new, "monte_carlo"), exact, allowed)
    shares = (model.sample_y(new, 4_000, 2)[:, :, None] == range(7)).mean(axis=1)
    support.assert_within(shares, exact, allowed)


@pytest.mark.parametrize("shape", [(300, 4), (40_000, 12)], ids=["small", "tall"])
def test_a_flat_prior_equals_statsmodels(shape):
    X, y = several_classes(*shape, 4)
    posterior = bf.BayesianLogisticRegression(prior_precision=0).fit(X, y).posterior_
    peer = sm.MNLogit(y, with_ones(X)).fit(disp=False, tol=1e-10)
    from_first = np.kron(np.eye(4)[1:] - np.eye(4)[0], np.eye(shape[1] + 1))
    stds = np.sqrt(np.diag(from_first @ posterior.cov @ from_first.T))
    assert_allclose(stds, peer.bse.T.ravel(), rtol=NEWTON_ERROR)
    support.assert_within(from_first @ posterior.mean, peer.params.T.ravel(), 1e-6 * stds)


def test_separated_classes_under_a_flat_prior_are_refused():
    with pytest.raises(ValueError, match="separated"):
        Laplace(prior_precision=0).fit(*datasets.load_iris(return_X_y=True))


@pytest.mark.parametrize("prior", ["weak", "evidence"])
@pytest.mark.parametrize("method", ["laplace", "variational"])
@pytest.mark.parametrize("name", ["wine", "six classes"])
def test_the_order_of_the_labels_does_not_matter(name, method, prior):
    X, y = datasets.load_wine(return_X_y=True) if name == "wine" else several_classes(150, 4, 6)
    names = np.array(list("ebfadc"))[: y.max() + 1]
    first, second = (
        bf.BayesianLogisticRegression(method=method, prior_precision=prior, tol=1e-10).fit(
            X, labels
        )
        for labels in (y, names[y])
    )
    place = np.searchsorted(second.classes_, names)
    assert_allclose(second.predict_proba(X)[:, place], first.predict_proba(X), atol=1e-7)
    assert_allclose(second.coef_[place], first.coef_, rtol=1e-5, atol=1e-8)
    assert_allclose(second.log_evidence_, first.log_evidence_, atol=1e-6)
    assert second.posterior_.names[0] == f"{min(names)}:intercept"


@pytest.mark.parametrize("kind", ["sparse", "weights", "units"])
def test_equivalent_data_give_the_same_default_fit(kind):
    X, y = several_classes(400, 40, 3)
    X *= np.random.default_rng(1).random(X.shape) < 0.06
    counts = np.arange(400) % 3 if kind == "weights" else np.ones(400, int)
    expected = bf.BayesianLogisticRegression().fit(X.repeat(counts, 0), y.repeat(counts))
    rows = {"sparse": scipy.sparse.csr_array(X), "weights": X, "units": 1.7e9 + 1e6 * X}[kind]
    model = bf.BayesianLogisticRegression().fit(rows, y, counts)
    assert_allclose(model.predict_proba(rows), expected.predict_proba(X), atol=NEWTON_ERROR)


def test_rows_of_great_leverage_let_the_variational_fit_settle():
    X, y = several_classes(1_000, 8, 6)
    X[:, 2:] = 0
    X[range(18), np.arange(18) % 6 + 2] = np.repeat([1, 2, 9], 6)
    assert bf.BayesianLogisticRegression().fit(X, y).n_iter_ < 50


def test_tall_data_stay_with_laplace():
    assert bf.BayesianLogisticRegression().fit(*several_classes(20_000, 5, 3)).method_ == "laplace"


def test_what_needs_two_classes_says_so():
    X, y = several_classes(60, 2, 3)
    model = bf.BayesianLogisticRegression().fit(X, y)
    for call in (
        lambda: model.predict_interval(X),
        lambda: model.predict_proba(X, "probit"),
        lambda: model.predict(X, offset=np.zeros(60)),
        lambda: model.fit(X, y, offset=np.zeros(60)),
        lambda: bf.BayesianLogisticRegression(method="mcmc").fit(X, y),
    ):
        with pytest.raises(ValueError, match=r"two classes|binary"):
            call()
    with pytest.raises(ValueError, match="limit"):
        model.fit(np.zeros((60, 5_000)), y)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("rows", "columns", "classes", "signal"),
    [(12, 2, 3, 1), (40, 30, 6, 3), (300, 5, 4, 0), (300, 5, 10, 10), (20_000, 40, 3, 1)],
)
def test_labels_follow_the_averaged_probabilities(form, rows, columns, classes, signal):
    rng = np.random.default_rng(0)
    slopes, kept = signal * rng.normal(size=(columns, classes)), min(1, 3 / columns)
    X, new = (
        rng.normal(size=(n, columns)) * (rng.random((n, columns)) < kept) for n in (rows, 1500)
    )
    y = np.argmax(X @ slopes + rng.gumbel(size=(rows, classes)), axis=1)
    y[:classes] = range(classes)
    model = bf.BayesianLogisticRegression().fit(form(X), y)
    new = form(new * np.geomspace(0.1, 30, len(new))[:, None])
    assert_array_equal(model.predict(new), model.predict_proba(new).argmax(axis=1))
    if rows < 100:
        assert np.any(model.predict(new) != model.predict_proba(new, "plugin").argmax(axis=1))


@pytest.mark.parametrize(("classes", "signal"), [(3, 1), (10, 0)])
def test_labels_follow_the_probabilities_at_a_boundary_that_a_rare_class_bends(classes, signal):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(classes), [6, *[300] * (classes - 1)])
    X = rng.normal(size=(len(y), 3)) + signal * np.eye(3)[y % 3]
    model = bf.BayesianLogisticRegression().fit(X, y)
    new = 2 * rng.normal(size=(10_000, 3)) + model.coef_[0] * 4 / np.linalg.norm(model.coef_[0])
    expected = model.predict_proba(new).argmax(axis=1)
    assert np.sum(expected != model.predict_proba(new, "plugin").argmax(axis=1)) > 100
    assert_array_equal(model.predict(new), expected)


@pytest.mark.parametrize("form", ["read-only", "fortran", "pyarrow chunked"])
def test_labels_follow_the_probabilities_among_dependent_columns(form):
    """Only the bound that takes whole covariances settles these rows early."""
    rng = np.random.default_rng(0)
    y, mixing = np.repeat(np.arange(4), [8, 200, 200, 200]), rng.normal(size=(3, 6))
    X = (rng.normal(size=(len(y), 3)) + np.eye(4, 3)[y]) @ mixing
    model = bf.BayesianLogisticRegression().fit(make.FORMS[form](X), y)
    new = make.FORMS[form](3 * rng.normal(size=(20_000, 3)) @ mixing)
    expected = model.predict_proba(new).argmax(axis=1)
    assert np.sum(expected != model.predict_proba(new, "plugin").argmax(axis=1)) > 20
    assert_array_equal(model.predict(new), expected)


def test_probabilities_far_from_the_data_follow_the_draws():
    """Their logits spread too widely for one exponential to serve two opposite points."""
    rng = np.random.default_rng(0)
    model = bf.BayesianLogisticRegression(random_state=0)
    model.fit(rng.normal(size=(60, 3)), np.arange(60) % 3)
    new = rng.normal(size=(40, 3)) * np.geomspace(10, 1e6, 40)[:, None]
    assert_allclose(model.predict_proba(new), model.predict_proba(new, "monte_carlo"), atol=0.035)
