"""Every kind of posterior as a table, in linear combinations, and as ArviZ sees it."""

import pickle
from functools import cache, partial
from xml.etree import ElementTree

import arviz
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesfast as bf
from bayesfast import _core
from tests.support import (
    SIGMAS,
    Laplace,
    assert_independent_draws,
    assert_within,
    data_for,
    regression,
    run_python,
    scales_of,
)

Linear, Logistic = bf.BayesianLinearRegression, bf.BayesianLogisticRegression
HYPERPRIORS = {"prior_hyperprior": (1, 2), "noise_hyperprior": (3, 4)}
# Each model, and words that its summary must hold.
MODELS = {
    "linear": (Linear(), "noise sd", "Prior: flat"),
    "conjugate": (Linear(prior_strength=4, noise_prior=(2, 1)), "0.5 times the", "gamma(2, 1)"),
    "wide linear": (Linear(), "noise sd", "integrated out"),
    "ridge": (bf.BayesianRidge(), "noise sd", "standardised columns, learned by the evidence"),
    "given ridge": (
        bf.BayesianRidge(prior_mean=1, prior_precision=[0, 1, 4], noise_precision=0.25),
        "noise sd 2\n",
        "mean 1 and sd 0.5 to 1 (flat on 1 of the columns); noise precision given",
    ),
    "wide ridge": (bf.BayesianRidge(prior_precision=100), "noise sd", "mean 0 and sd 0.1;"),
    "sampled ridge": (
        bf.BayesianRidge(method="mcmc", random_state=0, **HYPERPRIORS),
        "noise sd",
        "sampled under gamma(1, 2); noise precision sampled under gamma(3, 4)",
    ),
    "ard": (bf.ARDRegression(), "noise sd", "one precision for each column"),
    "machine": (bf.RelevanceVectorRegressor(), "noise sd", "each training row"),
    "horseshoe": (bf.ShrinkageRegression(random_state=0), "noise sd", "Prior: horseshoe"),
    "lasso": (bf.ShrinkageRegression(prior="laplace", method="em"), "noise sd", "Prior: Laplace"),
    "spike": (bf.SpikeSlabRegression(inclusion_prior=0.2, random_state=0), "noise sd", "ty 0.2"),
    "laplace": (Laplace(), "sd 2.5 on standardised columns; flat on the intercept"),
    "wide laplace": (Laplace(prior_precision=4), "mean 0 and sd 0.5;"),
    "matrix": (Laplace(prior_precision=np.eye(3) + 1), "the given precision matrix"),
    "variational": (Logistic(method="variational", prior_precision="evidence"), "the evidence"),
    "probit": (bf.BayesianProbitRegression(standardize=False), "2.5/1.6 on the columns as given"),
    "softmax": (Logistic(), "sd 2.5/sqrt(2)"),
    "sampled": (Logistic(method="mcmc", random_state=0), "4 chains", "sd 2.5"),
    "classifying machine": (bf.RelevanceVectorClassifier(), "each training row"),
}
ODD_NAMES = ["intercept", "draw", "a/b", '<b>&"it\'s"', "noise_sd", "é [1]\n\x1b[2J", "coef"]


@cache
def posterior_of(kind):
    model = MODELS[kind][0]
    X, y = data_for(model, *((20, 140) if "wide" in kind else (80, 3)))
    return model.fit(X + 3, y + (X[:, 0] > 1) * (kind == "softmax")).posterior_


def oddly_named(model):
    X, y = regression(40, len(ODD_NAMES))
    return model.fit(pd.DataFrame(X, columns=ODD_NAMES), y).posterior_


@pytest.mark.parametrize("kind", MODELS)
def test_the_summary_holds_the_posterior_its_noise_and_its_prior(kind):
    posterior = posterior_of(kind)
    summary, spread = posterior.summary(0.9), posterior.std > 0
    frame = summary.to_pandas()
    assert tuple(frame.index) == posterior.names
    expected = np.column_stack([posterior.mean, posterior.std, posterior.interval(0.9)])
    assert_array_equal(frame[["mean", "sd", "90% low", "90% high"]], expected)
    if hasattr(posterior, "draws"):
        assert_allclose(frame["P(>0)"], (posterior.draws > 0).mean(axis=(0, 1)))
        assert_array_equal(frame[["r_hat", "ess_bulk"]].T, [posterior.r_hat, posterior.ess_bulk])
    else:
        scores = posterior.mean[spread] / scales_of(posterior)[spread]
        assert_allclose(
            frame["P(>0)"][spread], stats.t.cdf(scores, getattr(posterior, "df", np.inf))
        )
    assert summary.to_polars().to_dict(as_series=False) == frame.reset_index().to_dict("list")
    assert all(words in str(summary) for words in MODELS[kind][1:]), summary
    assert str(pickle.loads(pickle.dumps(posterior)).summary(0.9)) == str(summary)


def test_the_prior_is_that_of_the_fit_and_not_of_later_arguments():
    X, y = regression()
    model = bf.BayesianRidge(prior_precision=4.0).fit(X, y).set_params(prior_precision=100.0)
    before = model.posterior_
    assert "sd 0.1;" in str(model.partial_fit(X, y).posterior_.summary())
    assert "sd 0.5;" in str(before.summary())
    stream = Laplace(prior_precision=4.0).partial_fit(X, y > 1, classes=[False, True])
    stream.set_params(prior_precision=100.0).partial_fit(X, y > 1)
    assert "sd 0.5; sd 10 in log-odds on the intercept" in str(stream.posterior_.summary())


def test_columns_that_are_left_out_raise_no_alarm():
    X, y = regression(200, 2)
    X = np.column_stack([X, np.zeros(200)])
    pruned = bf.ARDRegression().fit(X, y).posterior_
    assert str(pruned.summary()).splitlines()[4].split() == ["x2", "pruned"]
    assert "<td>pruned</td>" in pruned.summary()._repr_html_()
    assert pruned.summary().to_pandas()["pruned"].tolist()[::3] == [False, True]
    assert "pruned" in str(pruned.contrast({"x2": 1}).summary())
    spike = bf.SpikeSlabRegression(inclusion_prior=1e-9, random_state=0).fit(X, y).posterior_
    assert not spike.draws[..., 3].any()
    for posterior in (spike, spike.contrast({"x2": 1}), pruned):
        assert not posterior.summary().to_pandas().isna().any(axis=None)
    assert spike.summary().columns["r_hat"][3] == 1


def test_names_stay_text():
    summary = oddly_named(Linear()).summary()
    page = ElementTree.fromstring(summary._repr_html_())
    assert [cell.text for cell in page.findall(".//tbody//th")][1:6] == ODD_NAMES[:5]
    assert page.find(".//b") is None
    assert "\x1b" not in str(summary)
    assert len(str(summary).splitlines()) == 2 + len(ODD_NAMES) + len(summary.notes)
    assert summary.to_polars()["name"].to_list()[1:] == ODD_NAMES


def test_a_narrow_interval_gets_the_digits_that_show_it():
    X, y = regression()
    cells = str(Linear().fit(X, y + 1.7e9).posterior_.summary()).splitlines()[1].split()
    assert float(cells[3]) < float(cells[1]) < float(cells[4])


@pytest.mark.parametrize("count", [1, 3, 15])
@pytest.mark.parametrize("kind", MODELS)
def test_contrasts_match_numpy(kind, count):
    posterior = posterior_of(kind)
    weights = np.random.default_rng(0).normal(size=(count, len(posterior.mean)))
    found, cov = posterior.contrast(weights), weights @ posterior.cov @ weights.T
    scale = np.sqrt(cov.diagonal())
    assert_within(found.mean, weights @ posterior.mean, 1e-9 * scale)
    assert_within(found.cov, cov, 1e-8 * np.outer(scale, scale))
    assert_allclose(found.std, scale, rtol=1e-8)
    assert getattr(found, "df", None) == getattr(posterior, "df", None)
    assert str(pickle.loads(pickle.dumps(found)).summary()) == str(found.summary())
    if hasattr(posterior, "draws"):
        assert_allclose(found.r_hat, _core.diagnose(posterior.draws @ weights.T)["r_hat"])
    elif count == 3:
        assert_independent_draws(found.sample(4000, 0), found.mean, found.cov)


@pytest.mark.parametrize("columns", [3, 140])
def test_a_contrast_near_shifted_columns_is_the_prediction_there(columns):
    X, y = regression(30, columns)
    X = X.round(2) * 100 + 1.7e12
    model = Linear().fit(X, y)
    found = model.posterior_.contrast(np.column_stack([np.ones(2), X[:2]]))
    assert_allclose(found.interval(), model.predict_interval(X[:2], kind="mean"), rtol=1e-9)


def test_wide_data_need_no_covariance_matrix():
    X = scipy.sparse.random_array((30, 300_000), density=1e-3, rng=0).tocsr() * 1e12
    column = int(X.indices[0])
    posterior = bf.BayesianRidge().fit(X, regression(30)[1]).posterior_
    found = posterior.contrast([{f"x{column}": 1}, {"intercept": 1}])
    assert_allclose(found.std, posterior.std[[column + 1, 0]], rtol=1e-8)


def test_every_form_of_weights():
    posterior = posterior_of("linear")
    expected = posterior.mean[2] - 2 * posterior.mean[1]
    named, vector = {"x0": -2, "x1": 1}, [0, -2, 1, 0]
    for weights in (named, pd.Series(named)[::-1], [named], vector, [vector], np.array([vector])):
        found = posterior.contrast(weights)
        assert found.names == ("x1 - 2*x0",)
        assert_allclose(found.mean, [expected])
    several = posterior.contrast({"gap": named, "base": {"intercept": 1}})
    assert several.names == ("gap", "base")
    assert_allclose(several.contrast({"gap": 2}).mean, [2 * expected])
    assert posterior.contrast([0, 0, 0, 0]).summary().to_pandas().to_numpy().tolist() == [[0] * 5]


@pytest.mark.parametrize("kind", ["linear", "sampled"])
@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        ({"age": 1}, ValueError, "names 'age', but the parameters are 'intercept', 'x0'"),
        ({"x0": np.nan}, ValueError, "weight of 'x0' must be finite"),
        ({"x0": "1"}, TypeError, "must be a number"),
        ({"x0": 1e300}, ValueError, "overflowed"),
        ({}, ValueError, "names no parameter"),
        ([], ValueError, "no contrast"),
        ([1, -1, 0], ValueError, "one for each of the 4 parameters"),
        ([0, 1, np.inf, 0], ValueError, "infinity"),
        ("x0 - x1", TypeError, "must be a dict"),
        (np.ones((2, 2, 4)), TypeError, "must be a dict"),
    ],
)
def test_bad_weights(kind, weights, error, message):
    with pytest.raises(error, match=message):
        posterior_of(kind).contrast(weights)


def test_a_name_that_two_parameters_share_is_refused():
    with pytest.raises(ValueError, match="2 parameters are named 'intercept'"):
        oddly_named(Linear()).contrast({"intercept": 1})


@pytest.mark.parametrize("kind", ["linear", "wide ridge", "ard", "softmax", "spike", "sampled"])
def test_arviz_gets_the_draws_by_name(kind):
    posterior = posterior_of(kind)
    draws = posterior.to_arviz(random_state=0).posterior["coef"]
    assert draws.dims == ("chain", "draw", "term")
    assert tuple(draws["term"].values) == posterior.names
    if hasattr(posterior, "draws"):
        assert_array_equal(draws, posterior.draws)
    allowed = SIGMAS * posterior.std / np.sqrt(4000) + 1e-300
    assert_within(draws.values.mean(axis=(0, 1)), posterior.mean, allowed)


def test_exported_noise_goes_with_its_coefficients():
    posterior = Linear().fit(*regression(9)).posterior_
    draws = posterior.to_arviz(random_state=0).posterior
    noise = draws["noise_sd"].values.ravel()
    assert stats.kstest(noise**2, posterior.noise_variance.cdf).pvalue > 1e-5
    scores = (draws["coef"].values[..., 1].ravel() - posterior.mean[1]) / posterior.scale[1]
    scores /= noise * posterior.noise_precision.mean() ** 0.5
    assert stats.kstest(scores, "norm").pvalue > 1e-5


@pytest.mark.parametrize(
    "make", [Linear, bf.ARDRegression, partial(bf.ShrinkageRegression, random_state=0)]
)
def test_arviz_summarises_and_plots_odd_names(make, workspace):
    data = oddly_named(make()).to_arviz(draws=100, random_state=0)
    labels = [f"coef[{name}]" for name in ["intercept", "intercept (2)", *ODD_NAMES[1:]]]
    assert list(arviz.summary(data, var_names="coef", kind="stats").index) == labels
    assert arviz.plot_trace(data) is not None


def test_importing_the_package_and_reading_a_fit_load_no_extra():
    code = """
import sys, sklearn.base
before = set(sys.modules)
import numpy as np, bayesfast as bf
X, y = np.arange(9.0)[:, None], np.arange(9.0) % 3
model = bf.BayesianRidge().fit(X, y)
repr(model.posterior_.contrast([0, 1]).summary()), repr(bf.compare({"a": model.loo(X, y)}))
print(*{name.split(".")[0] for name in set(sys.modules) - before})
"""
    extras = {"arviz", "arviz_stats", "xarray", "matplotlib", "dask", "pandas", "polars", "pyarrow"}
    assert not extras & set(run_python(code).split())
