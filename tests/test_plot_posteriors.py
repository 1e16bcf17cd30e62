"""The pictures of posteriors and priors hold the right numbers, and users' names stay text."""

import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.contour import ContourSet
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler

import bayesfast as bf
from bayesfast import plot
from tests.support import SIGMAS, run_python

pytestmark = pytest.mark.usefixtures("workspace")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 4)) + RNG.normal(size=(80, 1)), columns=list("abcd"))
Y = (1 + 2 * X.a - X.c + RNG.normal(size=80)).to_numpy()
LABELS = RNG.logistic(size=80) < X.a.to_numpy()
THREE = np.array(["low", "mid", "top"])[np.digitize(Y, [0, 2])]
MODELS = [
    bf.BayesianLinearRegression(),
    bf.BayesianRidge(),
    bf.ARDRegression(min_gain=3.0),
    bf.ShrinkageRegression(random_state=0),
    bf.ShrinkageRegression(prior="laplace", method="variational"),
    bf.SpikeSlabRegression(random_state=0),
    bf.RelevanceVectorRegressor(),
    bf.RelevanceVectorClassifier(),
    bf.BayesianLogisticRegression(method="mcmc", random_state=0),
    bf.BayesianProbitRegression(),
]


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def rendered_text(ax):
    """What a reader sees. Mathematics would be split into glyphs, or fail to parse."""
    picture = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    return set(re.findall(r">([^<>]+)</text>", picture.getvalue()))


def test_importing_bayesfast_does_not_import_matplotlib():
    code = "import sys, bayesfast; bayesfast.plot.prior; print('matplotlib' in sys.modules)"
    assert run_python(code).strip() == "False"


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        plot.prior()


def test_the_levels_of_a_column_stay_together_across_models():
    rows = pd.DataFrame({"size": THREE, "a": X.a})
    models = {"flat": bf.BayesianLinearRegression(), "ridge": bf.BayesianRidge()}
    ax = plot.coefficients({name: model.fit(rows, Y) for name, model in models.items()})
    assert row_names(ax) == ["size[mid]", "size[top]", "size[low]", "a"]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_forest_holds_means_and_intervals(model):
    posterior = model.fit(X, LABELS if is_classifier(model) else Y).posterior_
    ax = pyplot.subplots()[1]
    assert plot.coefficients(model, level=0.9, ax=ax) is ax
    assert row_names(ax) == list(posterior.names[1:])
    for bars, level in zip(ax.collections, (0.9, 0.5), strict=True):
        assert_allclose(np.array(bars.get_segments())[..., 0], posterior.interval(level)[1:])
    means, rows = np.concatenate([line.get_xydata() for line in ax.lines[1:]]).T
    assert_allclose(means[np.argsort(rows)], posterior.mean[1:])


def test_pruned_coefficients_are_marked_and_models_are_matched_by_name():
    pruned, fewer = bf.ARDRegression(min_gain=3.0).fit(X, Y), bf.BayesianRidge().fit(X[["c"]], Y)
    ax = plot.coefficients({"few": fewer.posterior_, "ARD": pruned})
    assert row_names(ax) == ["c", "a", "b", "d"]
    assert [np.rint(line.get_ydata()).tolist() for line in ax.lines[1:]] == [[0], [0, 1], [2, 3]]
    assert {"few", "ARD", "ARD, pruned"} <= rendered_text(ax)


def test_rows_are_chosen_by_name_or_by_strength():
    model = bf.BayesianRidge().fit(X, Y)
    assert row_names(plot.coefficients(model, names=["d", "intercept", 1])) == [
        "d",
        "intercept",
        "a",
    ]
    ax = plot.coefficients(model, top=2)
    assert row_names(ax) == ["a", "c"]
    assert "2 of 4" in ax.get_xlabel()


def test_pipelines_lend_their_names():
    inner = make_pipeline(PolynomialFeatures(include_bias=False), bf.BayesianLogisticRegression())
    model = make_pipeline(StandardScaler(), "passthrough", inner).fit(X[["a"]], THREE)
    expected = [f"{label}:{name}" for label in ("low", "mid", "top") for name in ("a", "a^2")]
    assert row_names(plot.coefficients(model)) == expected
    nameless = make_pipeline(FunctionTransformer(np.asarray), bf.BayesianRidge()).fit(X, Y)
    assert row_names(plot.coefficients(nameless)) == ["x0", "x1", "x2", "x3"]


def test_names_stay_text():
    names = ["$x_$", "_hidden", r"a\$b", "from $5 to $9"]
    frame = X.set_axis(names, axis=1)
    model = bf.SpikeSlabRegression(random_state=0).fit(frame, Y)
    labelled = {"_$one$": model, "_two": model}
    assert {*names, *labelled} <= rendered_text(plot.coefficients(labelled))
    assert {*names} <= rendered_text(plot.inclusion(model))
    assert {*names[::2], *labelled} <= rendered_text(plot.joint(labelled, *names[::2]))
    one, target = frame.iloc[:, :1], pd.Series(Y, name="$^$")
    ax = plot.predictive(bf.BayesianRidge().fit(one, Y), one, target)
    assert {names[0], "$^$"} <= rendered_text(ax)
    two, labels = frame.iloc[:, :2], np.where(LABELS, "_$yes$", "_$no$")
    ax = plot.decision(bf.BayesianLogisticRegression().fit(two, labels), two, labels)
    assert {*names[:2], *labels, "probability of _$yes$"} <= rendered_text(ax)


def test_inclusion_is_sorted():
    model = make_pipeline(StandardScaler(), bf.SpikeSlabRegression(random_state=0)).fit(X, Y)
    shares = pd.Series(model[-1].inclusion_probability_, X.columns).nlargest(3)
    ax = plot.inclusion(model, top=3)
    assert row_names(ax) == list(shares.index)
    assert_array_equal([bar.get_width() for bar in ax.patches], shares)


@pytest.mark.parametrize(
    ("model", "rows"), [(bf.BayesianRidge(), 80), (bf.BayesianLinearRegression(), 7)]
)
def test_ellipses_hold_their_probability(model, rows):
    """With 7 rows there are 2 degrees of freedom, and no covariance."""
    posterior, levels = model.fit(X[:rows] * [1, 1, 1e6, 1], Y[:rows]).posterior_, (0.5, 0.9)
    ax = plot.joint(model, "c", "intercept", levels=levels, draws=30)
    draws = posterior.sample(20_000, 1)[:, [3, 0]]
    for line, level in zip(ax.lines, levels, strict=False):
        inside = line.get_path().contains_points(draws).mean()
        assert abs(inside - level) < SIGMAS * np.sqrt(level * (1 - level) / len(draws))
    assert_allclose(ax.lines[-1].get_xydata()[0], posterior.mean[[3, 0]])
    assert len(ax.collections[0].get_offsets()) == 30
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("c", "intercept")


def test_contours_of_draws_hold_their_share():
    model = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X[["a", "b"]], LABELS)
    dots, contours = plot.joint(model, levels=(0.9, 0.5)).collections
    draws = model.posterior_.draws.reshape(-1, 3)[:, 1:]
    inside = [path.contains_points(draws).mean() for path in contours.get_paths()]
    assert_allclose(inside, [0.9, 0.5], atol=0.015)
    assert np.isin(dots.get_offsets(), draws).all()


def test_a_spike_gets_no_contours():
    ax = plot.joint(bf.SpikeSlabRegression(random_state=0).fit(X, Y), "a", "b")
    assert not any(isinstance(each, ContourSet) for each in ax.collections)
    assert np.mean(ax.collections[0].get_offsets()[:, 1] == 0) > 0.3


def test_priors_are_their_scale_mixtures():
    student = bf.ShrinkageRegression(prior="student_t", hyperprior=(2.5, 1.0))
    variances = [
        lambda w: stats.halfcauchy.pdf(np.sqrt(w)) / (2 * np.sqrt(w)),
        stats.expon(scale=2).pdf,
        stats.invgamma(1).pdf,
        stats.invgamma(2.5).pdf,
    ]
    gaussian, *lines = plot.prior(["horseshoe", "laplace", "student_t", student], log=True).lines
    assert_allclose(gaussian.get_ydata(), stats.norm.pdf(gaussian.get_xdata()))
    logs = np.linspace(-25, 25, 2001)
    for line, density in zip(lines, variances, strict=True):
        at, drawn = line.get_xydata()[::37].T
        terms = stats.norm.pdf(at[:, None], 0, np.exp(logs / 2)) * density(np.exp(logs))
        assert_allclose(drawn, integrate.trapezoid(terms * np.exp(logs), logs), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (bf.BayesianRidge(prior_precision="evidence"), Y),
        (bf.BayesianRidge(standardize=False), Y),
        (bf.BayesianProbitRegression(prior_precision="evidence", method="laplace"), LABELS),
    ],
)
def test_the_evidence_peaks_at_the_learned_prior(model, y):
    weights = 1 + np.arange(80) % 3
    model.fit(X, y, weights)
    curve, peak, own = plot.evidence(model, X, y, sample_weight=weights).lines
    place = 1.0 if model.standardize else model.prior_precision_
    assert own.get_xdata()[0] == place
    assert_allclose(np.interp(place, *curve.get_data()), model.log_evidence_, atol=1e-4)
    if is_classifier(model):
        # Its fixed point leaves out how the curvature moves with the mode, so it is only near.
        assert 0 < peak.get_ydata()[0] - model.log_evidence_ < 0.05
    else:
        assert_allclose(peak.get_xdata(), place, rtol=1e-3)
    assert peak.get_ydata() == curve.get_ydata().max()


def test_the_evidence_range_grows_to_hold_the_maximum():
    model = make_pipeline(StandardScaler(), bf.BayesianLinearRegression(prior_strength=1e-5))
    curve, peak, _ = plot.evidence(model.fit(X, Y), X, Y).lines
    assert model[-1].prior_strength == 1e-5
    assert 1e-2 < peak.get_xdata()[0] < curve.get_xdata()[-1] / 50
    for strength, height in curve.get_xydata()[::20]:
        model[-1].set_params(prior_strength=strength)
        assert_allclose(height, model.fit(X, Y)[-1].log_evidence_)


def test_the_evidence_chooses_a_degree():
    x, y = X[["a"]], X.a**3 - 2 * X.a + X.b - X.c
    model = make_pipeline(PolynomialFeatures(include_bias=False), bf.BayesianRidge()).fit(x, y)
    ax = plot.evidence(
        model,
        x,
        y,
        parameter="polynomialfeatures__degree",
        values=range(1, 7),
        sample_weight=x.a * 0 + 1,
    )
    curve, peak, own = ax.lines
    assert (peak.get_xdata()[0], own.get_xdata()[0], ax.get_xlabel()) == (3, 2, "degree")
    assert_allclose(curve.get_ydata()[1], model[-1].log_evidence_)


def test_what_cannot_be_drawn_is_refused_before_a_figure_opens():
    flat, ridge = bf.BayesianLinearRegression().fit(X, Y), bf.BayesianRidge().fit(X, Y)
    pruned = bf.ARDRegression(min_gain=3.0).fit(X, Y)
    sampled = bf.ShrinkageRegression(random_state=0).fit(X, Y)
    for error, words, call in [
        (NotFittedError, "not fitted", lambda: plot.coefficients(bf.BayesianRidge())),
        (TypeError, "not Ridge", lambda: plot.coefficients(Ridge().fit(X, Y))),
        (TypeError, "ax must be", lambda: plot.coefficients(ridge, ax=[])),
        (ValueError, "empty", lambda: plot.coefficients({})),
        (ValueError, "no parameter 'e'", lambda: plot.coefficients(ridge, names=["e"])),
        (ValueError, "names must be", lambda: plot.coefficients(ridge, names="a")),
        (ValueError, "level", lambda: plot.coefficients(ridge, level=95)),
        (TypeError, "SpikeSlabRegression", lambda: plot.inclusion(pruned)),
        (ValueError, "name two", lambda: plot.joint(ridge)),
        (ValueError, "both 'a'", lambda: plot.joint(ridge, "a", 1)),
        (ValueError, "'b' was pruned", lambda: plot.joint(pruned, "a", "b")),
        (ValueError, "level", lambda: plot.joint(ridge, "a", "b", levels=[50])),
        (ValueError, "flat prior", lambda: plot.evidence(flat, X, Y)),
        (TypeError, "no one prior", lambda: plot.evidence(pruned, X, Y)),
        (ValueError, "values=", lambda: plot.evidence(pruned, X, Y, parameter="min_gain")),
        (
            TypeError,
            "no log_ev",
            lambda: plot.evidence(sampled, X, Y, parameter="tol", values=[1, 2]),
        ),
        (ValueError, "priors must be one of", lambda: plot.prior("lasso")),
        (TypeError, "not BayesianRidge", lambda: plot.prior(ridge)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert not pyplot.get_fignums()
