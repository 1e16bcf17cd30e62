"""Running chains: settings, diagnostics, warnings, progress, and predictions from draws."""

import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from bayesfast import _core
from tests import strategies as make
from tests import support
from tests.support import SAMPLERS, classification, with_ones

SHORT_RUNS = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def sampled(random_state=0, progress=None, **settings):
    model = bf.BayesianLogisticRegression(
        method=bf.MCMC(**settings), random_state=random_state, progress=progress
    )
    return model.fit(*classification(60))


def assert_equals_arviz(found, draws):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        az = pytest.importorskip("arviz")
    if hasattr(az, "Numba"):
        az.Numba.disable_numba()
    for index, series in enumerate(np.moveaxis(draws, 2, 0)):
        expected = {
            "r_hat": az.rhat(series),
            "ess_bulk": az.ess(series, method="bulk"),
            "ess_tail": az.ess(series, method="tail", prob=(0.05, 0.95)),
            "mcse": az.mcse(series),
        }
        for name, value in expected.items():
            assert_allclose(found[name][index], value, rtol=1e-6, err_msg=f"{name}[{index}]")


@pytest.mark.parametrize("shape", [(4, 1_000), (2, 9), (3, 101), (8, 64), (2, 20_001)])
def test_diagnostics_equal_arviz(shape):
    rng = np.random.default_rng(0)
    noise, chain = rng.normal(size=shape), np.arange(shape[0])[:, None]
    series = [lfilter([1], [1, -memory], noise) for memory in (0.0, 0.6, 0.995, -0.7)]
    series += [noise + chain, noise * (1 + chain), 1e6 + noise, rng.standard_cauchy(shape)]
    series += [series[1].round(1), np.repeat(noise, 3, axis=1)[:, : shape[1]]]  # with ties
    draws = np.stack(series, axis=2)
    assert_equals_arviz(_core.diagnose(draws), draws)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_posterior_describes_its_draws(sampler):
    posterior = sampled(sampler=sampler, chains=3, draws=700).posterior_
    assert posterior.draws.shape == (3, 700, 4)
    assert_equals_arviz(vars(posterior), posterior.draws)
    pooled = posterior.draws.reshape(-1, 4)
    assert_allclose(posterior.mean, pooled.mean(axis=0))
    assert_allclose(posterior.cov, np.cov(pooled.T))
    assert_allclose(posterior.std**2, np.diag(posterior.cov))
    assert_allclose(posterior.interval(0.9), np.quantile(pooled, [0.05, 0.95], axis=0).T)
    assert np.isin(posterior.sample(50, 0), pooled).all()
    assert {"r_hat", "ess_bulk", sampler} <= set(str(posterior.summary()).split())


@SHORT_RUNS
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_seeds_thinning_and_acceptance(sampler):
    settings = {"sampler": sampler, "warmup": 200, "thin": 1, "draws": 600}
    posterior = sampled(**settings).posterior_
    draws = posterior.draws
    assert_array_equal(sampled(np.random.default_rng(0), **settings).posterior_.draws, draws)
    assert not np.isin(sampled(1, **settings).posterior_.draws, draws).any()
    assert not np.isin(draws[0], draws[1:]).any()
    moved = np.any(np.diff(draws, axis=1) != 0, axis=2).mean()
    assert_allclose(posterior.acceptance_rate, moved, atol=2 / 600)
    thinned = sampled(**settings | {"thin": 3, "draws": 200}).posterior_
    assert_allclose(thinned.draws, draws[:, 2::3], atol=1e-9)


@SHORT_RUNS
@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
@pytest.mark.parametrize("warmup", [0, 1, None])
def test_the_shortest_run(sampler, warmup):
    model = sampled(sampler=sampler, chains=1, draws=1, warmup=warmup)
    assert model.posterior_.draws.shape == (1, 1, 4)
    assert np.isfinite(model.predict_interval(np.ones((2, 3)))).all()


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"draws": 20}, "more draws"),
        ({"step_size": 1e-4, "thin": 1}, "step_size"),
        ({"step_size": 1e4, "thin": 1}, "step_size"),
        ({"sampler": "random_walk", "draws": 200, "thin": 1}, "thin"),
    ],
)
def test_an_unconverged_run_says_what_to_do(settings, remedy):
    with pytest.warns(ConvergenceWarning, match=f"R-hat.*{remedy}") as caught:
        sampled(**settings)
    assert caught[0].filename == __file__


def test_draws_that_cannot_fit_in_memory_are_refused():
    with pytest.raises(MemoryError, match="draws"):
        sampled(draws=2**47)


@pytest.mark.parametrize("progress", [True, False, None])
def test_the_progress_bar(progress, capsys):
    draws = sampled(progress=progress).posterior_.draws
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "sampling" in printed.err if progress else printed.err == ""
    assert_array_equal(draws, sampled(progress=False).posterior_.draws)


@SHORT_RUNS
@pytest.mark.parametrize("form", ["read-only", "fortran", "polars", "csr"])
@pytest.mark.parametrize(("rows", "draws"), [(1, 1_000), (33, 7), (1_025, 129)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_predictions_average_over_the_draws(form, rows, draws, fit_intercept):
    X, y = classification(1_100, 30)
    X, formed, offset = X * (X > 1.5), make.FORMS[form], np.linspace(-2, 2, len(y))
    method = bf.MCMC(draws=draws, chains=3, thin=1, warmup=50, sampler="independence")
    model = bf.BayesianLogisticRegression(
        method=method, fit_intercept=fit_intercept, random_state=0
    ).fit(formed(X), y, offset=offset)
    dense = bf.BayesianLogisticRegression(**model.get_params()).fit(X, y, offset=offset)
    assert_allclose(model.posterior_.draws, dense.posterior_.draws, atol=1e-6)

    X, y, offset = 3 * X[:rows], y[:rows], offset[:rows]
    pooled, new = np.vstack(model.posterior_.draws), formed(X)
    log_odds = (with_ones(X) if fit_intercept else X) @ pooled.T + offset[:, None]
    chance, against = expit(log_odds).mean(axis=1), expit(-log_odds).mean(axis=1)
    assert_allclose(model.predict_proba(new, offset=offset).T, [against, chance], rtol=1e-10)
    plugin = model.predict_proba(new, "plugin", offset)[:, 1]
    assert_allclose(plugin, expit(log_odds.mean(axis=1)), rtol=1e-10)
    assert_allclose(model.decision_function(new, offset), logit(chance), atol=1e-7)
    assert_array_equal(model.predict(new, offset), chance > 0.5)
    density = np.log(np.where(y, chance, against))
    assert_allclose(model.log_predictive_density(new, y, offset), density, atol=1e-10)
    ends = expit(np.quantile(log_odds, [0.1, 0.9], axis=1).T)
    assert_allclose(model.predict_interval(new, 0.8, offset), ends, rtol=1e-10)


def test_sampled_labels_follow_the_predictive():
    model, (X, _) = sampled(), classification(20)
    chance = model.predict_proba(X)[:, 1]
    allowed = support.SIGMAS * np.sqrt(chance * (1 - chance) / 3_000)
    support.assert_within(model.sample_y(X, 3_000, 0).mean(axis=1), chance, allowed)


def test_python_builds_no_array_of_rows_by_draws():
    model, (X, _) = sampled(), classification(2_000)
    tracemalloc.start()
    try:
        model.predict_proba(X), model.predict_interval(X)
        assert tracemalloc.get_traced_memory()[1] < len(X) * 4_000 * 8 / 50
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("estimator", [bf.BayesianLogisticRegression, bf.BayesianProbitRegression])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csc_array])
def test_labels_follow_the_mean_probability_over_skewed_draws(estimator, form):
    rng = np.random.default_rng(0)
    X, new = (rng.normal(size=(n, 30)) * (rng.random((n, 30)) < 0.05) for n in (40, 4_000))
    model = estimator(method="mcmc", random_state=0).fit(X, np.arange(40) < 8)
    new, offset = form(new * np.geomspace(0.01, 30, len(new))[:, None]), rng.normal(2, 2, len(new))
    expected = model.predict_proba(new, offset=offset)[:, 1] > 0.5
    assert np.sum(expected != (model.predict_proba(new, "plugin", offset)[:, 1] > 0.5)) > 10
    assert np.array_equal(model.predict(new, offset), expected)
