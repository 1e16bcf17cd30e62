"""reference = outside answer: peers, closed forms and direct densities anchor the oracle."""

from typing import Any

import numpy as np
import pytest
import statsmodels.api as sm  # type: ignore[import-untyped]
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats
from sklearn import linear_model

from bayesfast import reference
from bayesfast.reference.arrays import Array
from bayesfast.reference.links import expected_sigmoid

REGRESSORS = [reference.BayesianLinearRegression, reference.BayesianRidge]
UNIT_PRECISIONS: dict[str, Any] = {
    "prior_precision": 1,
    "noise_precision": 1,
    "fit_intercept": False,
}
PRIOR_MEAN = np.array([0.5, -1.0, 0.0])
PRIOR_MATRIX = np.array([[2.0, 0.5, 0.0], [0.5, 1.0, 0.2], [0.0, 0.2, 3.0]])
SEPARATED = np.array([[-2.0], [-1], [0], [0], [1], [2]]), np.array([0.0, 0, 0, 1, 1, 1])


def regression(rows: int = 30, columns: int = 3) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    X = rng.normal(1, np.linspace(0.5, 3, columns), (rows, columns))
    return X, 2 + X @ rng.normal(size=columns) + rng.normal(size=rows)


def classification() -> tuple[Array, Array]:
    X, signal = regression(200)
    chance = special.expit((signal - signal.mean()) / signal.std())
    return X, np.random.default_rng(1).binomial(1, chance).astype(np.float64)


def effective_parameters(model: reference.BayesianRidge) -> float:
    variances = model.posterior_.std[int(model.fit_intercept) :] ** 2
    return float(np.sum(1 - model.prior_precision_ * variances))


@pytest.mark.parametrize("strength", ["auto", 0.0])
def test_flat_prior_is_least_squares(strength: str | float) -> None:
    X, y = regression()
    model = reference.BayesianLinearRegression(prior_strength=strength).fit(X, y)
    peer = sm.OLS(y, sm.add_constant(X)).fit()
    prediction = peer.get_prediction(sm.add_constant(X))
    assert_allclose(model.posterior_.scale_matrix, peer.cov_params())
    assert_allclose(model.posterior_.interval(), peer.conf_int())
    assert_allclose(model.predict_interval(X), prediction.conf_int(obs=True))
    assert_allclose(model.predict_interval(X, kind="mean"), prediction.conf_int())
    assert np.isnan(model.log_evidence_)


def test_few_rows_give_the_student_t_interval() -> None:
    X, y = np.arange(-2.0, 3)[:, None], np.array([-3.0, -4, 0, 4, 3])
    model = reference.BayesianLinearRegression().fit(X, y)
    assert_allclose(model.predict_interval(np.zeros((1, 1))), [[-6.364893, 6.364893]], atol=1e-6)


def test_normal_gamma_evidence_and_predictive_are_multivariate_t() -> None:
    X, y = regression()
    arguments: dict[str, Any] = {
        "prior_mean": PRIOR_MEAN,
        "prior_strength": PRIOR_MATRIX,
        "noise_prior": (2, 3),
        "fit_intercept": False,
    }
    model = reference.BayesianLinearRegression(**arguments).fit(X, y)
    shape = 3 / 2 * (np.eye(len(y)) + X @ np.linalg.solve(PRIOR_MATRIX, X.T))
    assert_allclose(model.log_evidence_, stats.multivariate_t(X @ PRIOR_MEAN, shape, 4).logpdf(y))

    earlier = reference.BayesianLinearRegression(**arguments).fit(X[:-5], y[:-5])
    mean, cov = earlier.predict(X[-5:], return_cov=True)
    df = 4 + len(y) - 5
    joint = stats.multivariate_t(mean, cov * (df - 2) / df, df).logpdf(y[-5:])
    assert_allclose(model.log_evidence_ - earlier.log_evidence_, joint)
    assert_allclose(earlier.predict(X[-5:], return_std=True)[1] ** 2, np.diag(cov))


def test_redundant_columns_change_no_prediction() -> None:
    X, y = regression()
    steps = np.arange(1, len(y) + 1)
    padded = np.column_stack([X, 10 * X[:, 0], np.zeros(len(y)), steps * 0.1 / steps])
    model = reference.BayesianLinearRegression().fit(padded, y)
    plain = reference.BayesianLinearRegression().fit(X, y)
    assert_allclose(model.predict_interval(padded), plain.predict_interval(X))
    assert_allclose(model.coef_[[0, 3]], plain.coef_[0] * np.array([1 / 2, 1 / 20]))
    assert_allclose(model.posterior_.scale[-2:], 2.5 * y.std() / np.array([1, 0.1]))


def test_wide_mixture_matches_its_dual_form() -> None:
    X, y = regression(8, 12)
    scales = np.sqrt(np.mean(X**2, axis=0))
    standardised = X / scales
    ratios = np.geomspace(1e-3, 1e3, 57)
    weights, means = [], []
    for ratio in ratios:
        kernel = np.eye(8) + ratio**2 / 12 * standardised @ standardised.T
        dual = np.linalg.solve(kernel, y)
        likelihood = np.linalg.det(kernel) ** -0.5 * (y @ dual) ** -4
        # The prior makes this share uniform; the grid is even in log ratio, hence the Jacobian.
        share = (1 + ratio**2 / (12 / 8)) ** -0.5
        weights.append(share * (1 - share**2) * likelihood)
        means.append(ratio**2 / 12 * standardised.T @ dual / scales)
    model = reference.BayesianLinearRegression(fit_intercept=False).fit(X, y)
    assert_allclose(model.coef_, np.average(means, axis=0, weights=weights))
    assert model.posterior_.df == 8


def test_gaussian_evidence_integrates_out_the_intercept() -> None:
    X, y = regression()
    model = reference.BayesianRidge(
        prior_mean=PRIOR_MEAN, prior_precision=PRIOR_MATRIX, noise_precision=0.7
    )
    cov = np.eye(len(y)) / 0.7 + X @ np.linalg.solve(PRIOR_MATRIX, X.T)
    marginal = stats.multivariate_normal(X @ PRIOR_MEAN, cov)
    intercept = reference.quadrature(lambda at: float(marginal.logpdf(y - at)), [(-10, 10)])
    earlier = model.fit(X[:-1], y[:-1])
    chained = earlier.log_evidence_ + earlier.log_predictive_density(X[-1:], y[-1:])[0]
    model.fit(X, y)
    assert_allclose([model.log_evidence_, chained], intercept.log_normaliser)
    assert_allclose(model.intercept_, intercept.mean[0])
    assert_allclose(model.posterior_.std[0], intercept.std[0])


@pytest.mark.parametrize("method", ["mackay", "em"])
@pytest.mark.parametrize("hyperprior", [(0.0, 0.0), (2.0, 0.5)])
def test_ridge_matches_scikit_learn(method: Any, hyperprior: tuple[float, float]) -> None:
    X, y = regression()
    shape, rate = hyperprior
    peer = linear_model.BayesianRidge(
        alpha_1=shape, alpha_2=rate, lambda_1=shape, lambda_2=rate, fit_intercept=False, tol=1e-13
    ).fit(X, y)
    model = reference.BayesianRidge(
        prior_hyperprior=hyperprior,
        noise_hyperprior=hyperprior,
        fit_intercept=False,
        standardize=False,
        method=method,
    ).fit(X, y)
    assert_allclose(model.prior_precision_, peer.lambda_)
    assert_allclose(model.noise_precision_, peer.alpha_)
    assert_allclose(model.predict(X, return_std=True), peer.predict(X, return_std=True))


@pytest.mark.parametrize("method", ["mackay", "em"])
def test_one_learned_precision_maximises_the_evidence(method: Any) -> None:
    X, y = regression()

    def fit(prior: Any, noise: Any) -> reference.BayesianRidge:
        return reference.BayesianRidge(
            prior_mean=PRIOR_MEAN, prior_precision=prior, noise_precision=noise, method=method
        ).fit(X, y)

    best = optimize.minimize_scalar(lambda log: -fit(PRIOR_MATRIX, np.exp(log)).log_evidence_)
    assert_allclose(fit(PRIOR_MATRIX, "evidence").noise_precision_, np.exp(best.x), rtol=1e-6)
    best = optimize.minimize_scalar(lambda log: -fit(np.exp(log) * X.var(0), 2).log_evidence_)
    assert_allclose(fit("evidence", 2).prior_precision_, np.exp(best.x) * X.var(0), rtol=1e-6)
    assert_allclose(
        1 / fit(0, "evidence").noise_precision_, sm.OLS(y, sm.add_constant(X)).fit().scale
    )


def test_search_passes_the_all_noise_maximum() -> None:
    time = np.linspace(0, 1, 20)
    X = np.vander(time, 3)
    y = 40 * (time - 0.5) ** 2 - 3.5 + 0.2 * np.random.default_rng(0).normal(size=20)
    model = reference.BayesianRidge(fit_intercept=False, standardize=False).fit(X, y)
    assert np.mean((y - X @ model.coef_) ** 2) < 0.01 * y.var()


@pytest.mark.parametrize("method", ["mackay", "em"])
def test_effective_parameters_stop_at_their_bounds(method: Any) -> None:
    X, y = regression()
    no_signal = sm.OLS(y, sm.add_constant(X)).fit().resid
    model = reference.BayesianRidge(method=method)
    assert_allclose(effective_parameters(model.fit(X, no_signal)), 0.5)

    X, _ = regression(10, 12)
    assert_allclose(effective_parameters(model.fit(X, X @ (X - X.mean(0))[0])), 8)


def test_closed_forms() -> None:
    column, y = np.array([[1.0], [2], [3]]), np.array([1.0, 3, 2])
    twins = reference.BayesianRidge(**UNIT_PRECISIONS).fit(np.tile(column, 2), y).posterior_
    assert_allclose([twins.mean, twins.std**2], [[13 / 29] * 2, [15 / 29] * 2])

    streamed = reference.BayesianRidge(**UNIT_PRECISIONS).partial_fit(column, y).posterior_
    assert_allclose([streamed.mean, streamed.cov[0]], [[13 / 15], [1 / 15]])

    faded = reference.BayesianRidge(forgetting=0.9, **UNIT_PRECISIONS)
    faded.partial_fit(np.ones((500, 2)), np.full(500, 2.0))
    assert_allclose(faded.coef_, 20 / 21)
    assert_allclose(faded.predict(np.array([[1.0, -1]]), return_std=True)[1], np.sqrt(3))


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("forgetting", [1.0, 0.95])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_weights_and_streams_equal_repeated_rows(
    estimator: Any, forgetting: float, fit_intercept: bool
) -> None:
    X, y = regression()
    counts = np.arange(len(y)) % 4
    arguments = {"forgetting": forgetting, "fit_intercept": fit_intercept}
    repeated = estimator(**arguments).fit(X.repeat(counts, axis=0), y.repeat(counts))
    weighted = estimator(**arguments).fit(X, y, counts)
    streamed = estimator(**arguments).fit(X[:9], y[:9], counts[:9])
    streamed.partial_fit(X[9:], y[9:], counts[9:])
    for model in (weighted, streamed):
        assert_allclose(model.predict_interval(X), repeated.predict_interval(X))


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize(("level", "slope"), [(7, 0), (7e-9, 0), (0, 2)])
def test_exact_fits_have_tiny_widths(estimator: Any, level: float, slope: float) -> None:
    X, _ = regression()
    y = level + slope * X[:, 0]
    mean, std = estimator().fit(X, y).predict(X, return_std=True)
    assert_allclose(mean, y)
    assert np.all((std > 0) & (std < 1e-13 * np.abs(y).max()))


def test_flat_logistic_is_maximum_likelihood() -> None:
    X, y = classification()
    offset = np.linspace(-1, 1, len(y))
    model = reference.BayesianLogisticRegression(prior_precision=0).fit(X, y, offset=offset)
    peer = sm.Logit(y, sm.add_constant(X), offset=offset).fit(disp=False, tol=1e-12)
    assert_allclose(model.posterior_.mean, peer.params)
    assert_allclose(model.posterior_.cov, peer.cov_params())
    assert_allclose(model.predict_proba(X, "plugin", offset)[:, 1], peer.predict())


def test_weak_prior_scales_a_dummy_by_its_range() -> None:
    X, y = classification()
    X[:, 0] = 3 * (X[:, 0] > 1.5)
    weights = np.resize(np.array([0.0, 1, 2]), len(y))
    spread = np.sqrt(np.diag(np.cov(X.T, aweights=weights, ddof=0)))
    scales = np.array([3, *spread[1:]])
    model = reference.BayesianLogisticRegression().fit(X, y, weights)
    peer = linear_model.LogisticRegression(C=2.5**2, solver="newton-cholesky", tol=1e-12)
    peer.fit(X / scales, y, weights)
    assert_allclose(model.coef_, peer.coef_ / scales)
    assert_allclose(model.intercept_, peer.intercept_)


def test_laplace_evidence_is_near_the_integral() -> None:
    X, y = classification()
    model = reference.BayesianLogisticRegression(prior_precision=2).fit(X[:, :1], y)
    log_posterior = reference.logistic_log_posterior(sm.add_constant(X[:, :1]), y, [0, 2])
    exact = reference.quadrature(log_posterior, [(-3, 3), (-3, 3)], points=81)
    assert_allclose(model.log_evidence_, exact.log_normaliser - np.log(np.pi) / 2, atol=0.02)


@pytest.mark.parametrize("sd", [0.01, 1.0, 1.01, 5.0, 300.0])
def test_expected_sigmoid_matches_adaptive_quadrature(sd: float) -> None:
    expected, _ = integrate.quad(
        lambda at: special.expit(1.5 + sd * at) * np.exp(-(at**2) / 2) / np.sqrt(2 * np.pi),
        -10,
        10,
        points=np.clip(np.array([-30, -1.5, 30]) / sd, -9, 9),
        epsabs=1e-13,
    )
    assert_allclose(expected_sigmoid(np.array([1.5]), np.array([sd])), expected, rtol=1e-10)


def test_separated_classes_by_laplace_quadrature_and_random_walk() -> None:
    model = reference.BayesianLogisticRegression(prior_precision=0.16, fit_intercept=False)
    assert_allclose(model.fit(*SEPARATED).coef_, 1.981, atol=5e-4)

    log_posterior = reference.logistic_log_posterior(*SEPARATED, 0.16)
    exact = reference.quadrature(log_posterior, [(-10, 20)])
    assert_allclose([exact.mean[0], exact.std[0]], [2.646, 1.493], atol=5e-4)

    chain = reference.random_walk(log_posterior, [2.0], 20_000, 3.5, np.random.default_rng(0))
    for power, expected in [(1, exact.mean), (2, exact.mean**2 + exact.std**2)]:
        batch_means = np.mean(chain.draws.reshape(50, -1) ** power, axis=1)
        assert abs(batch_means.mean() - expected[0]) < 5 * stats.sem(batch_means)


def test_quadrature_recovers_skewed_marginals() -> None:
    def log_density(at: Array) -> float:
        return float(3 * at[0] - np.exp(at[0]) - (at[1] - 1) ** 2 / 8)

    exact = reference.quadrature(log_density, [(-8, 4), (-14, 16)])
    marginals = [stats.loggamma(3), stats.norm(1, 2)]
    assert_allclose(exact.mean, [marginal.mean() for marginal in marginals])
    assert_allclose(exact.std, [marginal.std() for marginal in marginals])
    for level in (0.01, 0.99):
        expected = [marginal.ppf(level) for marginal in marginals]
        assert_allclose(exact.quantile(level), expected, atol=1e-5)
