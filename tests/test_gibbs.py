"""The Gibbs samplers against quadrature, enumeration, their own priors and the reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.datasets import load_diabetes

import bayesfast as bf
from bayesfast import reference
from benches.studies import gibbs_calibration as calibration
from tests import hierarchies, strategies
from tests.hierarchies import correlated
from tests.support import SIGMAS, assert_converged, assert_moments, assert_within, chain_average

LONG = {"method": bf.MCMC(draws=10_000, thin=2), "standardize": False, "random_state": 0}
SMALL = {
    "weak": correlated(12, 1, [0.4]),
    "rivals": correlated(25, 2, [1.0], correlation=0.97),
    "unequal": correlated(15, 2, [6.0, 0.3], correlation=0.3),
}


def assert_average(values, expected, what):
    found, error = chain_average(values)
    assert_within(found, expected, SIGMAS * np.fmax(error, 1 / values[..., 0].size), what)


def assert_exact(posterior, exact):
    slopes = posterior.draws[..., 1:]
    assert_moments(slopes, exact.mean, exact.std)
    assert_average(slopes < 0, exact.negative, "the chance of a negative sign")
    for name, expected in exact.logs.items():
        assert_average(np.log(posterior.hyper_draws[name])[..., None], [expected], name)


@pytest.mark.parametrize("data", SMALL)
@pytest.mark.parametrize(
    ("prior", "hyperprior"),
    [
        *[(prior, None) for prior in ("horseshoe", "laplace", "student_t")],
        *[("laplace", (3, 0.5)), ("student_t", (0.7, 0.05))],
    ],
)
def test_shrinkage_equals_quadrature(prior, hyperprior, data):
    model = bf.ShrinkageRegression(prior=prior, hyperprior=hyperprior, **LONG).fit(*SMALL[data])
    assert_exact(model.posterior_, hierarchies.shrinkage(*SMALL[data], prior, hyperprior))


def test_opposed_columns_of_unequal_length_equal_quadrature():
    """Swapping their local variances is far from neutral, so the swap's ratio must be right."""
    X, y = correlated(20, 2, [1.5, -1.0], correlation=-0.9)
    model = bf.ShrinkageRegression(**LONG).fit(X * [1, 4], y)
    assert_exact(model.posterior_, hierarchies.shrinkage(X * [1, 4], y, "horseshoe"))


@pytest.mark.parametrize(("prior", "hyperprior"), [("laplace", None), ("student_t", (1, 0.01))])
def test_many_columns_obey_steins_identities(prior, hyperprior):
    """E[β·∂log π/∂β] = −1 and E[∂log π/∂log σ] = 0, with the local variances integrated out.

    Summed over the columns, these show a bias that is too small to see in any one.
    """
    X, y = correlated(60, 40, np.resize([0.6, 0.1, -0.3], 40), correlation=0.0)
    model = bf.ShrinkageRegression(prior=prior, hyperprior=hyperprior, **LONG).fit(X, y)
    slopes, hyper = model.posterior_.draws[..., 1:], model.posterior_.hyper_draws
    slopes, noise = slopes / hyper["noise_sd"][..., None], hyper["noise_sd"][..., None]
    if prior == "laplace":
        of_prior = np.abs(slopes) / hyper["global_scale"][..., None] - 1
    else:
        of_prior = 3 * slopes**2 / (0.02 + slopes**2) - 1
    fitted = slopes @ (X - X.mean(axis=0)).T
    errors = (y - y.mean()) / noise - fitted
    of_data = np.dstack([np.sum(errors * fitted, axis=2), len(y) - 1 - np.sum(errors**2, axis=2)])
    assert_average(of_data - of_prior.sum(axis=2, keepdims=True), np.zeros(2), "the scores")


@pytest.mark.parametrize(
    "data", [SMALL["weak"], SMALL["rivals"], correlated(4, 6, [1.0])], ids=["1", "2", "wide"]
)
@pytest.mark.parametrize(
    ("prior", "noise"), [((3, 1), (4, 5)), (0.5, (4, 5)), ((3, 1), 2.0), (0.5, 2.0)]
)
def test_ridge_equals_quadrature(prior, noise, data):
    arguments = {
        f"{name}_{'precision' if np.isscalar(value) else 'hyperprior'}": value
        for name, value in [("prior", prior), ("noise", noise)]
    }
    model = bf.BayesianRidge(**arguments, **LONG).fit(*data)
    assert_exact(model.posterior_, hierarchies.ridge(*data, prior, noise))


def test_a_sampled_ridge_with_known_precisions_is_the_closed_form():
    X, y = correlated(20, 3, [1.0, -1.0])
    known = {"prior_mean": [1, 0, -2], "prior_precision": [0.5, 2, 30], "noise_precision": 0.8}
    exact = bf.BayesianRidge(**known).fit(X, y).posterior_
    model = bf.BayesianRidge(**known, **LONG).fit(X, y)
    assert_moments(model.posterior_.draws, exact.mean, exact.std)
    assert_array_equal(model.prior_precision_, known["prior_precision"])
    assert_allclose(model.noise_precision_, 0.8)


def test_the_learned_precision_of_a_sampled_ridge_is_in_the_columns_units():
    X, y = correlated(30, 2, [1.0, -1.0])
    model = calibration.MODELS["ridge"](random_state=0).fit(X * [1, 50], y)
    expected = model.posterior_.hyper_draws["prior_precision"].mean() * (X * [1, 50]).var(axis=0)
    assert_allclose(model.prior_precision_, expected)


def assert_enumerated(X, y, draws, **arguments):
    exact = reference.SpikeSlabRegression(**arguments).enumerate(X, y)
    method = bf.MCMC(draws=draws, thin=2)
    model = bf.SpikeSlabRegression(method=method, random_state=0, **arguments).fit(X, y)
    included = model.posterior_.draws[..., -X.shape[1] :] != 0
    shares, error = chain_average(included)
    assert_allclose(model.inclusion_probability_, shares)
    binomial = np.sqrt((np.abs(exact * (1 - exact)) + 1 / draws) / (4 * draws))
    assert_within(shares, exact, SIGMAS * np.fmax(error, binomial))


@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        ((40, 12), {}),
        ((40, 9), {"inclusion_prior": 0.3, "slab_variance": 2.0}),
        ((25, 8), {"inclusion_prior": 0.8, "standardize": False}),
        ((25, 8), {"slab_variance": 0.1, "fit_intercept": False}),
        ((7, 13), {"inclusion_prior": 0.4, "slab_variance": 5.0}),
    ],
)
def test_inclusion_equals_enumeration(shape, arguments):
    X, y = correlated(*shape, [1.0, 0, 0, -1.0, 0, 0.6])
    assert_enumerated(X, y, 10_000, **arguments)


def test_the_learned_share_of_included_columns_follows_its_beta():
    X, y = correlated(40, 5, [3.0, -3.0, 3.0], correlation=0.0)
    posterior = bf.SpikeSlabRegression(random_state=0).fit(X, y).posterior_
    members = np.count_nonzero(posterior.draws[..., 1:], axis=2)
    levels = stats.beta.cdf(posterior.hyper_draws["inclusion_prior"], 1 + members, 10 - members)
    assert_moments(levels[..., None], 0.5, 12**-0.5)


def test_twin_columns_share_a_clear_effect():
    X, y = correlated(500, 4, [5.0], correlation=0.0)
    assert_enumerated(np.column_stack([X, X[:, 0]]), y, 2_000)


def test_a_slab_with_many_clear_members_equals_quadrature():
    X, y = correlated(90, 40, np.full(40, 3.0), correlation=0.0)
    model = bf.SpikeSlabRegression(standardize=False, random_state=0).fit(X, y)
    logs = np.arange(-3, 6, 0.05)
    variances, masses = np.exp(logs)[:, None] * np.ones(40), stats.gumbel_r.pdf(logs)
    exact = hierarchies.given_variances(X, y, variances, masses, {"slab_variance": logs})
    assert_exact(model.posterior_, exact)


@pytest.mark.parametrize("shape", calibration.SHAPES)
@pytest.mark.parametrize("name", calibration.MODELS)
def test_ranks_are_uniform_on_data_from_the_prior(name, shape):
    assert min(calibration.uniformity(name, calibration.SHAPES[shape], 200)) > calibration.LEVEL


@pytest.mark.parametrize("name", calibration.MODELS)
def test_default_fits_converge_and_cover(name):
    assert min(calibration.coverage(name, (30, 6), 15)) >= 0.85


FEW_COLUMNS = st.sampled_from([(15, 1), (17, 3), (31, 7), (33, 8), (65, 9)])


@settings(max_examples=12)
@given(strategies.problems(FEW_COLUMNS, weighted=False), st.booleans())
def test_inclusion_equals_the_reference(problem, fit_intercept):
    assert_enumerated(problem.X, problem.y, 1_500, fit_intercept=fit_intercept)


@pytest.mark.parametrize("name", calibration.MODELS)
@settings(max_examples=4)
@given(problem=strategies.problems(FEW_COLUMNS, weighted=False), fit_intercept=st.booleans())
def test_draws_equal_the_reference(name, problem, fit_intercept):
    X, y, common = problem.X, problem.y, {"fit_intercept": fit_intercept, "random_state": 0}
    if name == "ridge":
        y, common = y / problem.y_unit, common | {"prior_hyperprior": (2, 1)}
        plain = reference.SampledRidge(noise_hyperprior=(3, 2), steps=2_500, **common)
    elif name == "spike_slab":
        X, plain = X[:, :3], reference.SpikeSlabRegression(steps=1_500, **common)
    else:
        plain = reference.ShrinkageRegression(prior=name, steps=2_500, **common)
    posterior = calibration.MODELS[name](**common).fit(X, y).posterior_
    ours = np.dstack([posterior.draws, posterior.hyper_draws["noise_sd"]])
    theirs = np.column_stack([plain.fit(X, y).draws_, plain.noise_sd_])[None]
    # Bounded functions of the draws, since a short run says little of a heavy tail.
    centre, spread = ours.mean(axis=(0, 1)), ours.std(axis=(0, 1))
    for power in (1, 2):
        (found, error), (expected, own_error) = (
            chain_average(np.tanh((each - centre) / spread) ** power) for each in (ours, theirs)
        )
        assert_within(found, expected, SIGMAS * np.hypot(error, own_error))


def test_the_default_lasso_allows_for_wide_data_without_signal():
    """A gamma on λ² rules out a weak signal, and with it a noise sd as large as that of y."""
    for seed in range(3):
        X, y = correlated(40, 200, [], correlation=0.0, seed=seed)
        model = bf.ShrinkageRegression(prior="laplace", random_state=0).fit(X, y)
        assert np.quantile(model.posterior_.hyper_draws["noise_sd"], 0.975) > y.std()


def test_the_bayesian_lasso_of_park_and_casella():
    model = bf.ShrinkageRegression(prior="laplace", hyperprior=(1, 1.78), **LONG)
    penalties = (
        1 / model.fit(*load_diabetes(return_X_y=True)).posterior_.hyper_draws["global_scale"]
    )
    # Their 10,000 draws were correlated; about a thousand count.
    levels, published = np.array([0.025, 0.5, 0.975]), [0.139, 0.279, 0.486]
    shares = np.mean(penalties.reshape(-1, 1) < published, axis=0)
    assert_within(shares, levels, 3 * np.sqrt(levels * (1 - levels) / 1_000))
    assert_allclose(1 / model.global_scale_, np.median(penalties), rtol=1e-6)


@pytest.mark.parametrize("name", calibration.MODELS)
def test_default_fits_converge_on_correlated_columns(name):
    X, y = correlated(200, 25, [1.0, 0, 0, 0, -1.0], correlation=0.98)
    assert_converged(calibration.MODELS[name](random_state=0).fit(X, y).posterior_)


@pytest.mark.parametrize("effects", [10, 0])
def test_spike_and_slab_finds_the_few_effects_among_2000_columns(effects):
    X, y = correlated(200, 2_000, np.ones(effects), correlation=0.0)
    model = bf.SpikeSlabRegression(random_state=0).fit(X, y)
    assert_array_equal(np.flatnonzero(model.get_support()), np.arange(effects))
    assert 0.8 < model.noise_precision_**-0.5 < 1.2
    never = np.append(False, model.inclusion_probability_ == 0)
    posterior = model.posterior_
    assert never.any()
    assert_array_equal(posterior.r_hat[never], 1)
    assert_array_equal(posterior.interval()[never], 0)
    assert np.isfinite([posterior.ess_bulk, posterior.ess_tail, posterior.mcse]).all()
    assert_converged(posterior)
