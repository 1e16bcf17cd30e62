"""The pictures of predictions hold what the model predicts, whatever form X has."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from matplotlib import pyplot
from matplotlib.contour import ContourSet
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit, ndtri, softmax
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, SplineTransformer

import bayesfast as bf
from bayesfast import plot
from tests.support import SIGMAS

pytestmark = pytest.mark.usefixtures("workspace")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(81, 2))
ONE = X[:, :1]
Y = np.sin(X[:, 0]) + X[:, 0] + 0.3 * RNG.normal(size=81)
SCORES = 2 * X[:, 0] - X[:, 1] + RNG.logistic(size=81)
LABELS = np.where(SCORES > 0, "yes", "no")
THREE = np.digitize(SCORES, [-1, 1])
COLUMNS = {
    "group": ["u", "v", "v"] * 27,
    "x": X[:, 0],
    "count": np.arange(81) ** 2,
    "flag": np.arange(81) % 4 > 0,
}
REGRESSORS = [
    bf.BayesianLinearRegression(),
    bf.ARDRegression(),
    bf.SpikeSlabRegression(random_state=0),
    bf.RelevanceVectorRegressor(),
    make_pipeline(PolynomialFeatures(3), bf.ShrinkageRegression(random_state=0)),
    make_pipeline(SplineTransformer(), bf.BayesianRidge()),
    make_pipeline(Nystroem(n_components=8, random_state=0), bf.BayesianRidge()),
]
CLASSIFIERS = [
    bf.BayesianLogisticRegression(),
    bf.BayesianProbitRegression(method="mcmc", random_state=0),
    bf.RelevanceVectorClassifier(),
    make_pipeline(PolynomialFeatures(include_bias=False), bf.BayesianLogisticRegression()),
]


def intervals(model, rows, *arguments):
    if hasattr(model, "steps"):
        model, rows = model[-1], model[:-1].transform(rows)
    return model.predict_interval(rows, *arguments)


def band_ends(band, along):
    corners = band.get_paths()[0].vertices
    heights = [corners[corners[:, 0] == place, 1] for place in along]
    return np.array([(each.min(), each.max()) for each in heights])


def assert_curves_fill_the_band(model, lines, ends, link=np.asarray):
    """Half of them should lie in the 50% band; draws with noise in them would not."""
    curves, ends = link(np.array([line.get_ydata() for line in lines])), link(ends)
    # A pruned model's band also allows for the choice of columns, which its draws take as known.
    choice = getattr(getattr(model, "_fitted", None), "selection_variance", 0.0)
    reach = np.sqrt(np.diff(ends)[:, 0] ** 2 / 4 - ndtri(0.75) ** 2 * choice)
    inside = np.mean(np.abs(curves - ends.mean(axis=1)) <= reach, axis=0)
    assert_allclose(inside, 0.5, atol=SIGMAS * 0.5 / np.sqrt(len(curves)))


def pixels(ax):
    """The place and the value of each pixel of the surface."""
    image = ax.images[0]
    values, (left, right, bottom, top) = np.asarray(image.get_array()), image.get_extent()
    assert image.origin == "lower"
    centres = (np.arange(len(values)) + 0.5) / len(values)
    mesh = np.meshgrid(left + (right - left) * centres, bottom + (top - bottom) * centres)
    return np.reshape(mesh, (2, -1)).T, values.reshape(len(values) ** 2, -1)


def outlines(ax):
    sets = [each for each in ax.collections if isinstance(each, ContourSet)]
    return [each.get_paths()[0].vertices for each in sets]


@pytest.mark.parametrize("model", REGRESSORS, ids=range(len(REGRESSORS)))
def test_a_regressor_has_its_mean_bands_curves_and_data(model):
    ax = pyplot.subplots()[1]
    assert plot.predictive(model.fit(ONE, Y), ONE, Y, level=0.5, curves=200, ax=ax) is ax
    along, mean = ax.lines[0].get_data()
    inner, outer, dots = ax.collections
    assert (along[0], along[-1]) == (ONE.min(), ONE.max())
    assert_allclose(mean, model.predict(along[:, None]))
    assert_allclose(band_ends(inner, along), intervals(model, along[:, None], 0.5, "mean"))
    assert_allclose(band_ends(outer, along), intervals(model, along[:, None], 0.5))
    assert_curves_fill_the_band(model, ax.lines[1:], band_ends(inner, along))
    assert_array_equal(dots.get_offsets(), np.column_stack([ONE, Y]))


@pytest.mark.parametrize("model", CLASSIFIERS, ids=range(len(CLASSIFIERS)))
def test_a_classifier_has_its_probability_band_curves_and_data(model):
    ax = plot.predictive(model.fit(ONE, LABELS), ONE, LABELS, level=0.5, curves=200, span=(-2, 2))
    along, mean = ax.lines[0].get_data()
    band, dots = ax.collections
    assert (along[0], along[-1]) == ax.get_xlim() == (-2, 2)
    assert_allclose(mean, model.predict_proba(along[:, None])[:, 1])
    assert_allclose(band_ends(band, along), intervals(model, along[:, None], 0.5))
    assert_curves_fill_the_band(model, ax.lines[1:], band_ends(band, along), logit)
    assert_array_equal(dots.get_offsets()[:, 1], LABELS == "yes")


def test_a_kernel_model_has_curves_that_spread_away_from_the_data():
    model = bf.RelevanceVectorRegressor().fit(ONE, Y)
    ax = plot.predictive(model, ONE, Y, level=0.5, curves=200, span=(-9, 9))
    band = band_ends(ax.collections[0], ax.lines[0].get_xdata())
    assert_curves_fill_the_band(model, ax.lines[1:], band)


def test_each_of_several_classes_has_a_line_and_a_band():
    model = bf.BayesianLogisticRegression().fit(ONE, THREE)
    ax = plot.predictive(model, ONE, THREE, level=0.5)
    along = ax.lines[0].get_xdata()
    lines = np.transpose([line.get_ydata() for line in ax.lines])
    assert_allclose(lines, model.predict_proba(along[:, None]))
    draws = model.posterior_.sample(4000, 1).reshape(-1, 3, 2)
    shares = softmax(draws[..., :1] + draws[..., 1:] * along, axis=1)
    for code, band in enumerate(ax.collections[:3]):
        low, high = band_ends(band, along).T
        inside = np.mean((low <= shares[:, code]) & (shares[:, code] <= high), axis=0)
        assert_allclose(inside, 0.5, atol=SIGMAS * 0.5 * np.sqrt(1 / 500 + 1 / 4000))


def test_an_offset_is_asked_for_and_used():
    model = bf.BayesianLogisticRegression().fit(ONE, LABELS, offset=X[:, 1])
    with pytest.raises(ValueError, match="offset="):
        plot.predictive(model, ONE)
    ax = plot.predictive(model, ONE, offset=2.0, level=0.5, curves=200)
    along, mean = ax.lines[0].get_data()
    assert_allclose(mean, model.predict_proba(along[:, None], offset=np.full(200, 2.0))[:, 1])
    assert_curves_fill_the_band(model, ax.lines[1:], band_ends(ax.collections[0], along), logit)


def indexed_categories(columns):
    frame = pd.DataFrame(columns, index=np.arange(81) // 2 + 7)
    return frame.astype({"group": "category", "count": "Int64"})


@pytest.mark.parametrize("form", [pd.DataFrame, indexed_categories, pl.DataFrame, pa.table])
@pytest.mark.parametrize("at", [{}, {"group": "u", "count": 2.5, "flag": False}])
def test_other_columns_of_a_frame_are_held_still(form, at):
    frame = form(COLUMNS)
    model = bf.BayesianRidge().fit(frame, Y)
    along, mean = plot.predictive(model, frame, Y, column="x", at=at).lines[0].get_data()
    held = {"group": "v", "x": along, "count": 1600, "flag": True} | at
    assert_allclose(mean, model.predict(pd.DataFrame(held)))


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, scipy.sparse.csr_matrix, pd.DataFrame]
)
def test_other_columns_of_a_matrix_are_held_still(form):
    dense = np.column_stack([X, X[:, 1] > 1, X[:, 0] ** 2])
    model = bf.BayesianRidge().fit(dense, Y)
    along, mean = plot.predictive(model, form(dense), column=0, at={3: 7}).lines[0].get_data()
    rows = np.tile([0, np.median(X[:, 1]), 0, 7], (len(along), 1))
    rows[:, 0] = along
    assert_allclose(mean, model.predict(rows))


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_pipeline_may_take_text_and_missing_values(form):
    frame = pd.DataFrame(COLUMNS).iloc[:, :3].astype({"count": float})
    frame.iloc[-2:, 1:] = np.nan
    columns = make_column_transformer((OneHotEncoder(), [0]), (SimpleImputer(), [1, 2]))
    model = make_pipeline(columns, bf.BayesianRidge()).fit(form(frame), Y)
    along, mean = plot.predictive(model, form(frame), Y, column=1).lines[0].get_data()
    held = pd.DataFrame({"group": "v", "x": along, "count": 39.0**2})
    assert_allclose(mean, model.predict(form(held)))


def test_many_rows_are_thinned_and_the_legend_says_so():
    x = np.arange(5000.0)[:, None]
    y = x[:, 0] % 7
    ax = plot.predictive(bf.BayesianRidge().fit(x, y), x, y)
    places, heights = ax.collections[-1].get_offsets().T
    assert_array_equal(places % 7, heights)
    assert len(set(places)) == 3000
    assert ax.get_legend().get_texts()[-1].get_text() == "3,000 of 5,000 rows"


@pytest.mark.parametrize("model", CLASSIFIERS, ids=range(len(CLASSIFIERS)))
def test_the_surface_is_the_probability_and_the_lines_are_where_it_is_a_half(model):
    ax = plot.decision(model.fit(X, LABELS), X, LABELS, level=0.8)
    places, values = (each[::53] for each in pixels(ax))
    assert_allclose(values[:, 0], model.predict_proba(places)[:, 1], atol=1e-9)
    _, boundary, surely_no, surely_yes = (each[::9] for each in outlines(ax))
    assert_allclose(model.predict_proba(boundary), 0.5, atol=0.01)
    assert_allclose(intervals(model, surely_no, 0.8)[:, 1], 0.5, atol=0.01)
    assert_allclose(intervals(model, surely_yes, 0.8)[:, 0], 0.5, atol=0.01)
    assert_array_equal(ax.collections[-1].get_offsets(), X[LABELS == "no"])


def test_the_uncertainty_is_the_width_of_the_interval():
    frame = pl.DataFrame(COLUMNS)
    model = bf.BayesianLogisticRegression().fit(frame, LABELS)
    ax = plot.decision(model, frame, columns=["count", "x"], show="uncertainty", level=0.8)
    places, widths = pixels(ax)
    rows = pd.DataFrame({"group": "v", "x": places[:, 1], "count": places[:, 0], "flag": True})
    assert_allclose(widths, np.diff(model.predict_interval(rows, 0.8)), atol=1e-9)


def test_several_classes_shade_the_surface_in_their_colours():
    model = bf.BayesianLogisticRegression().fit(X, THREE)
    ax = plot.decision(model, X, THREE)
    places, colours = pixels(ax)
    inks = 1 - np.array([dots.get_facecolor()[0, :3] for dots in ax.collections[:-4:-1]])
    nearest = ((1 - colours) @ inks.T / np.linalg.norm(inks, axis=1)).argmax(axis=1)
    assert_array_equal(nearest, model.predict(places))
    assert len(outlines(ax)) >= 5


def test_discriminant_analysis_has_bands_for_two_classes():
    model = bf.BayesianDiscriminantAnalysis().fit(X, LABELS)
    ax = plot.predictive(model, X, column=0, at={1: 0.0}, level=0.8)
    along, mean = ax.lines[0].get_data()
    rows = np.column_stack([along, 0 * along])
    assert_allclose(mean, model.predict_proba(rows)[:, 1])
    assert_allclose(band_ends(ax.collections[0], along), model.predict_interval(rows, 0.8))
    ax = plot.decision(model, X, show="uncertainty", level=0.8)
    places, widths = (each[::53] for each in pixels(ax))
    assert_allclose(widths, np.diff(model.predict_interval(places, 0.8)), atol=1e-9)
    surely_no, surely_yes = outlines(ax)[-2:]
    assert_allclose(model.predict_interval(surely_no, 0.8)[:, 1], 0.5, atol=0.01)
    assert_allclose(model.predict_interval(surely_yes, 0.8)[:, 0], 0.5, atol=0.01)


def test_discriminant_analysis_has_no_bands_for_more_classes():
    model = bf.BayesianDiscriminantAnalysis().fit(X, THREE)
    ax = plot.predictive(model, X, column=0, at={1: 0.0})
    along, last = ax.lines[-1].get_data()
    assert_allclose(last, model.predict_proba(np.column_stack([along, 0 * along]))[:, -1])
    assert not ax.collections
    boundaries = outlines(plot.decision(model, X, THREE))
    assert len(boundaries) == len(model.classes_)
    leading = np.sort(model.predict_proba(np.concatenate(boundaries)))[:, -2:]
    assert_allclose(leading[:, 0], leading[:, 1], atol=0.01)
    with pytest.raises(ValueError, match="no intervals"):
        plot.decision(model, X, show="uncertainty")
    with pytest.raises(TypeError, match="no coefficients"):
        plot.coefficients(model)


def test_what_cannot_be_drawn_is_refused_before_a_figure_opens():
    frame = pd.DataFrame(COLUMNS)
    ridge = bf.BayesianRidge().fit(frame, Y)
    logistic = bf.BayesianLogisticRegression().fit(frame, LABELS)
    gram = X @ X.T
    precomputed = bf.RelevanceVectorRegressor(kernel="precomputed").fit(gram, Y)

    def along(rows=frame, y=None, model=ridge, **arguments):
        return lambda: plot.predictive(model, rows, y, **{"column": "x"} | arguments)

    for error, words, call in [
        (ValueError, "column=", along(column=None)),
        (ValueError, "no column 'z'", along(column="z")),
        (ValueError, "'group' does not hold numbers", along(column="group")),
        (ValueError, "does not vary", along(frame[:1])),
        (ValueError, "rows and columns", along(frame.x)),
        (TypeError, "lazy", along(pl.LazyFrame(COLUMNS))),
        (ValueError, "y has 80", along(y=Y[1:])),
        (ValueError, "No row of X has 'w'", along(at={"group": "w"})),
        (ValueError, "is an axis", along(at={"x": 1})),
        (TypeError, "must be a number", along(at={"count": "many"})),
        (ValueError, "span", along(span=(1, 0))),
        (ValueError, "takes no offset", along(offset=1)),
        (ValueError, "maybe", along(y=["maybe"] * 81, model=logistic)),
        (ValueError, "precomputed", along(gram, model=precomputed, column=0)),
        (TypeError, "not a classifier", lambda: plot.decision(ridge, frame)),
        (ValueError, "two different columns", lambda: plot.decision(logistic, frame)),
        (ValueError, "two different", lambda: plot.decision(logistic, frame, columns=["x", 1])),
        (ValueError, "show", lambda: plot.decision(logistic, frame, show="sd")),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert not pyplot.get_fignums()
