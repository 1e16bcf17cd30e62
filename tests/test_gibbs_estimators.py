"""Hierarchical regressions as users meet them: predictions, errors and platform."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from benches.studies.gibbs_calibration import MODELS
from tests.hierarchies import correlated
from tests.support import assert_independent_draws, assert_within, regression, with_ones
from tests.test_platform import assert_free_of_threads

APPROXIMATIONS = {
    f"{prior} {method}": partial(MODELS[prior], method=method)
    for prior in ("laplace", "student_t")
    for method in ("variational", "em")
}
ALL = {name: partial(model, random_state=0) for name, model in (MODELS | APPROXIMATIONS).items()}
NOT_EM = [name for name in ALL if not name.endswith(" em")]
SHORT_RUNS = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def brief(name, draws=30, chains=3, warmup=30, **arguments):
    if name in MODELS:
        arguments["method"] = bf.MCMC(draws=draws, chains=chains, warmup=warmup, thin=1)
    return ALL[name](**arguments)


def outputs(model, X):
    parts = [model.posterior_.interval(), model.predict_interval(X), model.noise_precision_]
    parts += [model.predict(X, return_std=True), model.n_iter_]
    return np.concatenate([np.ravel(part) for part in parts])


@SHORT_RUNS
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "shape", "draws"),
    [("horseshoe", (12, 3), 111), ("spike_slab", (40, 9), 80), ("laplace", (9, 140), 7)],
)
def test_predictions_are_the_mixture_over_the_draws(name, shape, draws, fit_intercept, form):
    model = brief(name, draws, fit_intercept=fit_intercept).fit(*regression(*shape))
    X, y = regression(37, shape[1], seed=1)
    X[0] *= 300  # where the mixture is a row of separate spikes
    rows, noise = form(X), model.posterior_.hyper_draws["noise_sd"].ravel()
    means = (with_ones(X) if fit_intercept else X) @ np.vstack(model.posterior_.draws).T
    cov = np.cov(means, ddof=0) + np.mean(noise**2) * np.eye(len(X))
    std = np.sqrt(np.diag(cov))
    assert_within(model.predict(rows), means.mean(axis=1), 1e-10 * std)
    assert_within(model.predict(rows, return_std=True), [means.mean(axis=1), std], 1e-10 * std)
    assert_within(model.predict(rows, return_cov=True)[1], cov, 1e-10 * np.outer(std, std))
    densities = special.logsumexp(stats.norm.logpdf(y[:, None], means, noise), 1, 1 / len(noise))
    assert_allclose(model.log_predictive_density(rows, y), densities, rtol=1e-9)
    for tail in (0.4, 0.025, 1e-6):
        low, high = model.predict_interval(rows, 1 - 2 * tail).T[:, :, None]
        assert_allclose(stats.norm.cdf(low, means, noise).mean(axis=1), tail, rtol=1e-4)
        assert_allclose(stats.norm.sf(high, means, noise).mean(axis=1), tail, rtol=1e-4)
    assert_allclose(model.predict_interval(rows, 0.8, "mean"), np.quantile(means, [0.1, 0.9], 1).T)
    assert_independent_draws(
        model.sample_y(rows[1:4], 20_000, 0).T, means[1:4].mean(1), cov[1:4, 1:4]
    )


@SHORT_RUNS
@pytest.mark.parametrize("name", ["student_t", "spike_slab", "ridge", "laplace variational"])
def test_wide_data_need_no_square_matrix(name):
    """One of this order would take 80 GB."""
    X, y = regression(6, 100_000)
    model = brief(name, draws=2, chains=1, warmup=0).fit(X, y)
    assert np.isfinite(outputs(model, X)).all()


@pytest.mark.parametrize("name", ALL)
def test_a_frame_with_categories_is_its_indicators_and_survives_a_pickle(name):
    X, y = regression(60, 2)
    frame = pd.DataFrame({"age": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right")})
    coded = np.column_stack([X[:, 0], X[:, 1] > 0, X[:, 1] <= 0])
    model = ALL[name]().fit(frame, y)
    expected = outputs(model, frame)
    assert_allclose(expected, outputs(ALL[name]().fit(coded, y), coded), atol=1e-4)
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(outputs(twin, frame[["side", "age"]]), expected)
    assert str(twin.posterior_.summary()) == str(model.posterior_.summary())
    for attribute in ("inclusion_probability_", "global_scale_", "prior_precision_", "elbo_"):
        assert_array_equal(getattr(twin, attribute, None), getattr(model, attribute, None))


@SHORT_RUNS
@pytest.mark.parametrize("name", NOT_EM)
@pytest.mark.parametrize("shape", [(300, 150), (40, 400)], ids=["tall", "wide"])
def test_fits_are_identical_on_any_number_of_threads(name, shape):
    X, y = correlated(*shape, [2.0, 0, -2.0])
    assert_free_of_threads(lambda: outputs(brief(name, draws=10, warmup=10).fit(X, y), X))


@pytest.mark.parametrize("name", MODELS)
def test_the_settings_of_a_run_are_obeyed(name):
    X, y = regression()
    model = ALL[name](method=bf.MCMC(draws=20, chains=3, thin=7))
    with pytest.warns(ConvergenceWarning, match="Keep more draws"):
        first, again, other = [
            model.set_params(random_state=seed).fit(X, y).posterior_ for seed in (0, 0, 1)
        ]
    assert (first.draws.shape, first.thin, model.n_iter_) == ((3, 20, 4), 7, 140)
    assert {each.shape for each in first.hyper_draws.values()} == {(3, 20)}
    assert_array_equal(first.draws, again.draws)
    assert len(np.unique([first.draws[..., 0], other.draws[..., 0]])) == 120


@pytest.mark.parametrize("name", MODELS)
def test_draws_that_cannot_fit_in_memory_are_refused(name):
    with pytest.raises(MemoryError, match="draws"):
        brief(name, draws=2**44).fit(*regression())


def test_support_follows_the_threshold():
    model = ALL["spike_slab"]().fit(*correlated(60, 6, [3.0, 0.3], correlation=0.0))
    assert model.get_support()[0]
    assert_array_equal(model.get_support(0.1), model.inclusion_probability_ > 0.1)
    with pytest.raises(ValueError, match="threshold"):
        model.get_support(50)


@SHORT_RUNS
@pytest.mark.parametrize("size", [1e-30, 1e30])
@pytest.mark.parametrize("columns", [3, 140])
@pytest.mark.parametrize("name", ["laplace", "student_t", "spike_slab", "student_t variational"])
def test_extreme_priors_give_finite_answers_or_an_error(name, columns, size):
    X, y = regression(20, columns)
    arguments = {"slab_variance": size} if name == "spike_slab" else {"hyperprior": (1, size)}
    try:
        model = brief(name, **arguments).fit(X, y)
    except ValueError:
        assert (columns, size) == (140, 1e30)
    else:
        assert_array_less(np.abs(outputs(model, X)), np.inf)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("horseshoe", {"prior": "cauchy"}, "prior must be one of"),
        ("horseshoe", {"method": "variational"}, "only sampled"),
        ("horseshoe", {"method": "gibbs"}, "method must be one of"),
        ("horseshoe", {"hyperprior": (1, 1)}, "not the horseshoe"),
        ("horseshoe", {"method": bf.MCMC(sampler="hamiltonian")}, "sampler='auto'"),
        ("laplace", {"hyperprior": (0, 1)}, "above 0"),
        ("laplace", {"method": "em"}, "more sample"),
        ("spike_slab", {"inclusion_prior": 1}, "inclusion_prior"),
        ("spike_slab", {"slab_variance": 0}, "slab_variance"),
        ("spike_slab", {"method": "em"}, "method must be 'mcmc'"),
        ("ridge", {"prior_hyperprior": None}, "prior_hyperprior="),
        ("ridge", {"noise_hyperprior": (1, 0)}, "noise_hyperprior="),
        ("ridge", {"prior_precision": 0, "prior_hyperprior": None}, "positive number or vector"),
    ],
)
def test_a_bad_argument_is_named_and_keeps_the_model(name, arguments, message):
    model = ALL[name]().fit(*regression())
    before = model.posterior_
    with pytest.raises(ValueError, match=message):
        model.set_params(**arguments).fit(*regression(6, 5))
    assert model.posterior_ is before


@SHORT_RUNS
@pytest.mark.parametrize("name", ALL)
def test_the_missing_evidence_points_to_leave_one_out(name):
    model = brief(name).fit(*regression())
    with pytest.raises(AttributeError, match=r"no closed form.* by loo\(X, y\)"):
        _ = model.log_evidence_
