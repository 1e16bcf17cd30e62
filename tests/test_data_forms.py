"""Every form of X gives the result of the dense float64 array in C order."""

import tracemalloc

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.exceptions import DataConversionWarning

import bayesfast as bf
from bayesfast import reference
from tests import strategies as make
from tests import support
from tests.support import ESTIMATORS, NEWTON_ERROR, REGRESSORS, assert_same_model, data_for

LIBRARIES = pytest.mark.parametrize(
    "library",
    [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas],
    ids=["pandas", "polars", "pyarrow"],
)
MODELS = {
    "BayesianLinearRegression": (bf.BayesianLinearRegression, make.normal_gamma_arguments),
    "BayesianRidge": (bf.BayesianRidge, make.ridge_arguments),
    "BayesianLogisticRegression": (support.Laplace, make.logistic_arguments),
}


def check_form(data, name, form, shapes, **options):
    estimator, priors = MODELS[name]
    binary = is_classifier(estimator())
    problem = data.draw(make.problems(shapes, binary=binary, **options))
    arguments = data.draw(priors(problem, make.PROPER))
    dtype = data.draw(st.sampled_from([np.float64, np.float32]))
    X, new = (rows.astype(dtype).astype(float) for rows in (problem.X, problem.new[0]))

    def formed(rows):
        return make.FORMS[form](rows.astype(dtype))

    expected = getattr(reference, name)(**arguments).fit(X, *problem.data[1:])
    model = estimator(**arguments).fit(formed(X), *problem.data[1:])
    error = NEWTON_ERROR if binary else support.EVIDENCE_ERROR
    error += support.rounding_error(expected.posterior_)
    assert_same_model(model, expected, new, problem.new[1], error, formed)


@pytest.mark.parametrize("form", make.FORMS)
@settings(max_examples=settings().max_examples // 8)
@given(st.sampled_from(list(MODELS)), st.data())
def test_tall_data_in_any_form(form, name, data):
    check_form(data, name, form, make.TALL)


@given(st.sampled_from(list(MODELS)), st.sampled_from(list(make.FORMS)), st.data())
def test_wide_data_in_any_form(name, form, data):
    check_form(data, name, form, st.just((20, 130)), weighted=False)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("wide", [False, True])
@settings(max_examples=settings().max_examples // 3)
@given(st.sampled_from(list(make.SPARSE_FORMS)), st.data())
def test_few_entries_a_row(name, wide, form, data):
    # The sparse loops take over beyond 6·entries + 16 columns.
    shapes = [(20, 130), (33, 150)] if wide else [(257, 27), (300, 33), (1025, 65), (900, 130)]
    entries = 12 if wide else 2
    check_form(data, name, form, st.sampled_from(shapes), entries=entries, weighted=not wide)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("shape", [(40_000, 60), (400, 60), (40, 200)])
def test_a_timestamp_among_sparse_columns(estimator, shape):
    model = estimator()
    X, y = data_for(model, *shape)
    keep = np.random.default_rng(1).random(shape) < 0.06
    X = np.column_stack([1.7e9 + 100 * X[:, 0], (X * keep)[:, 1:]])
    sparse = clone(model).fit(scipy.sparse.csr_array(X), y)
    assert_same_model(sparse, model.fit(X, y), X[:20], y[:20], NEWTON_ERROR, scipy.sparse.csr_array)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int32, np.int64, np.float16])
@pytest.mark.parametrize("form", ["read-only", "fortran", "pandas by column"])
def test_other_dtypes(estimator, dtype, form):
    model = estimator()
    X, y = data_for(model)
    X = np.abs(3 * X).round().astype(dtype)
    rows, expected = make.FORMS[form](X), clone(model).fit(X.astype(float), y)
    assert_allclose(model.fit(rows, y).predict_interval(rows), expected.predict_interval(X * 1.0))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.int32, np.uint8, bool])
@pytest.mark.parametrize("shape", [(1, 5), (19, 1), (40, 3), (2_100, 13), (30_000, 21)])
def test_predictions_have_the_same_bits_in_every_dense_layout(dtype, shape):
    model = bf.BayesianRidge()
    model.fit(*data_for(model, 60, shape[1]))
    X = np.random.default_rng(0).integers(0, 4, shape).astype(dtype)
    padded = np.full((2 * shape[0], shape[1] + 3), np.nan if X.dtype.kind == "f" else 1, dtype)
    padded[::2, 1:-2] = X
    expected = model.predict(X.astype(float), return_std=True)
    assert_allclose(expected[0], X @ model.coef_ + model.intercept_, atol=1e-12)
    for rows in (X, np.asfortranarray(X), padded[::2, 1:-2], pd.DataFrame(X + 0)):
        assert np.array_equal(model.predict(rows, return_std=True), expected)
        assert np.array_equal(model.predict(rows), model.predict(X.astype(float)))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray])
def test_any_byte_but_zero_is_true(form):
    rng = np.random.default_rng(0)
    X, y = rng.random((50, 9)) < 0.5, rng.normal(size=50)
    as_in_an_image = form((X * np.uint8(255)).view(bool))
    expected = bf.BayesianRidge().fit(X * 1.0, y).predict(X * 1.0)
    assert_allclose(bf.BayesianRidge().fit(as_in_an_image, y).predict(as_in_an_image), expected)


@LIBRARIES
@pytest.mark.parametrize("rows", [50, 10_000])
def test_frames_of_mixed_numbers_keep_their_digits_and_names(library, rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "time": 1_700_000_000 + rng.integers(0, 50, rows, np.int32),
            "size": rng.normal(size=rows).astype(np.float32),
            "count": rng.integers(0, 9, rows, np.uint8),
        }
    )
    X = frame.to_numpy(float)
    y = X.sum(axis=1) + rng.normal(size=rows)
    model = bf.BayesianLinearRegression().fit(library(frame), y)
    assert_allclose(model.coef_, bf.BayesianLinearRegression().fit(X, y).coef_, rtol=1e-12)
    frame.loc[7, "size"] = np.nan
    with pytest.raises(ValueError, match=r"(?=.*column 'size')(?=.*row 7)(?=.*NaN)"):
        model.predict(library(frame))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_memory_maps_and_vector_forms(estimator, tmp_path):
    model = estimator()
    X, y = data_for(model)
    y, weights = y.round(), np.arange(len(y)) % 3
    np.save(tmp_path / "X.npy", X)
    mapped, expected = np.load(tmp_path / "X.npy", mmap_mode="r"), clone(model).fit(X, y, weights)
    for form in (list, pd.Series, pl.Series, pa.array, np.float32, lambda v: v[::-1].copy()[::-1]):
        assert_same_model(model.fit(mapped, form(y), form(weights)), expected, X, y, 1e-11)
    with pytest.warns(DataConversionWarning):
        model.fit(X, y[:, None], weights)
    assert_same_model(model, expected, X, y, 1e-11)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("form", ["read-only", "fortran", "pandas by column", "csr"])
def test_python_makes_no_copy_of_x(estimator, form):
    model = estimator()
    X, y = data_for(model, 10_000, 40)
    rows = make.FORMS[form](X.astype(np.float32))
    model.fit(rows, y)  # the first call may import modules
    tracemalloc.start()
    try:
        model.fit(rows, y)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 10
    finally:
        tracemalloc.stop()


def firms(rows=300, sectors=3):
    rng = np.random.default_rng(0)
    sector = rng.permutation(rows) % sectors
    frame = pd.DataFrame(
        {
            "size": rng.normal(50, 10, rows),
            "sector": [f"s{level:03}" for level in sector],
            "listed": rng.random(rows) < 0.4,
            "region": pd.Categorical(rng.choice(["west", "east"], rows), ["west", "east"]),
        }
    )
    y = 0.1 * frame["size"] + np.cos(sector) + frame["listed"] + rng.normal(size=rows)
    return frame, y.to_numpy()


@LIBRARIES
@pytest.mark.parametrize("sectors", [3, 70])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_categories_equal_formula_least_squares(library, sectors, fit_intercept):
    frame, y = firms(400, sectors)
    frame["region"] = frame["region"].astype(str)
    formula = "y ~ size + sector + listed + region" + " - 1" * (not fit_intercept)
    peer = smf.ols(formula, frame.assign(y=y)).fit()
    model = bf.BayesianLinearRegression(fit_intercept=fit_intercept).fit(library(frame), y)
    names = [name.replace("T.", "").replace("Intercept", "intercept") for name in peer.params.index]
    order = [model.posterior_.names.index(name) for name in names]
    assert len(order) == len(model.posterior_.names)
    assert_allclose(model.posterior_.interval()[order], peer.conf_int(), atol=1e-10)
    expected = peer.get_prediction(frame).conf_int(obs=True)
    assert_allclose(model.predict_interval(library(frame)), expected, atol=1e-10)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("rows", "sectors"), [(300, 3), (1_000, 70), (40_000, 45)])
def test_categories_equal_their_dummies(name, rows, sectors):
    frame, y = firms(rows, sectors)
    model, weights = MODELS[name][0](), 1.0 + np.arange(rows) % 3
    y = y > 5.5 if is_classifier(model) else y
    dummies = pd.get_dummies(frame, columns=frame.columns[1:], drop_first=name != "BayesianRidge")
    X = dummies.to_numpy(float)
    expected = getattr(reference, name)().fit(X, y, weights)
    model.fit(frame, y, weights)
    assert_same_model(model, expected, X[:40], y[:40], NEWTON_ERROR, lambda _: frame[:40])


def test_shrinkage_ignores_the_order_of_levels():
    frame, y = firms()
    turned = frame.assign(sector=pd.Categorical(frame["sector"], ["s002", "s000", "s001"]))
    ends = [bf.BayesianRidge().fit(rows, y).predict_interval(rows) for rows in (frame, turned)]
    assert_allclose(*ends, rtol=support.EVIDENCE_ERROR)


@LIBRARIES
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_later_frames_are_matched_by_name_or_refused(library, estimator):
    frame, y = firms()
    model = estimator().fit(library(frame), y > 5.5)
    assert list(model.feature_names_in_) == list(frame.columns)
    one_level = (frame["sector"] == "s002").to_numpy()
    later = frame.loc[one_level, frame.columns[::-1]].reset_index(drop=True)
    assert_allclose(
        model.predict_interval(library(later)), model.predict_interval(frame)[one_level]
    )
    for column, value in [("sector", "unseen"), ("sector", None), ("size", np.nan)]:
        spoiled = frame.copy()
        spoiled.loc[17, column] = value
        with pytest.raises(ValueError, match=column):
            model.predict(library(spoiled))


@pytest.mark.parametrize("estimator", REGRESSORS)
def test_batches_that_each_lack_a_level(estimator):
    frame, y = firms()
    declared, model = frame.astype({"sector": "category"}), estimator()
    for _, batch in declared.groupby("sector"):
        model.partial_fit(batch, y[batch.index])
    expected = estimator().fit(frame, y).posterior_
    support.assert_same_posterior(model.posterior_, expected, support.EVIDENCE_ERROR)
    seen = (frame["sector"] != "s000").to_numpy()
    with pytest.raises(ValueError, match="sector"):
        estimator().partial_fit(frame[seen], y[seen]).partial_fit(frame[~seen], y[~seen])


@pytest.mark.parametrize("output", ["pandas", "numpy", "sparse"])
def test_formulaic_design_matrices(output):
    frame, y = firms()
    frame, formula = frame.assign(y=y), "y ~ size * sector + I(size**2)"
    target, design = formulaic.model_matrix(formula, frame, output=output)
    model = bf.BayesianLinearRegression(fit_intercept=False).fit(design, target)
    peer = smf.ols(formula, frame).fit()
    assert model.posterior_.names == tuple(design.model_spec.column_names)
    later = design.model_spec.get_model_matrix(frame[:9])
    expected = peer.get_prediction(frame[:9]).conf_int(obs=True)
    assert_allclose(model.predict_interval(later), expected, rtol=1e-9)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("rows", [0, 1, 7, 200_000])
def test_sparse_columns_predict_the_bits_that_sparse_rows_do(estimator, rows):
    rng, model = np.random.default_rng(0), estimator()
    X, y = data_for(model, 400, 12)
    new = rng.normal(size=(rows, 12)) * (rng.random((rows, 12)) < 0.15)
    X[:, 5], new[:, 5] = 1.7e9 + X[:, 5], 1.7e9 + rng.normal(size=rows)
    model.fit(X, y)
    calls = [model.predict, model.predict_interval]
    calls += [lambda X: model.predict_proba(X, "plugin")] * is_classifier(model)
    for call in calls:
        assert np.array_equal(call(scipy.sparse.csc_array(new)), call(scipy.sparse.csr_array(new)))


def test_untidy_sparse_columns_are_summed_and_left_as_they_were():
    X, y = support.regression(50, 2)
    model = bf.BayesianRidge().fit(X + 5, y)
    untidy = scipy.sparse.csc_array(([1.0, 2, 3, 4], [0, 0, 1, 0], [0, 2, 4]), shape=(2, 2))
    assert_allclose(model.predict(untidy), model.predict(np.array([[3.0, 4], [0, 3]])))
    assert untidy.indices.tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_faults_in_sparse_rows_to_predict_are_named(form):
    X, y = support.regression(50, 3)
    model = bf.BayesianRidge().fit(X, y)
    with pytest.raises(ValueError, match="NaN at row 1, column 2"):
        model.predict(form([[1.0, 0, 0], [0, 0, np.nan], [0, 1, 0]]))
    for index in (-1, 3):
        damaged = form(np.eye(3))
        damaged.indices[1] = index
        with pytest.raises(ValueError, match="damaged sparse matrix"):
            model.predict(damaged)


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_indices_that_scipy_wrongly_believes_sorted(form):
    rng = np.random.default_rng(0)
    X = form(scipy.sparse.random_array((100_000, 60), density=0.05, rng=rng))
    assert X.has_canonical_format
    X.indices = X.indices.max() - X.indices
    dense, y = X.toarray(), X @ np.arange(60) + rng.normal(size=100_000)
    model = bf.BayesianRidge().fit(X, y)
    assert_allclose(model.predict(X), bf.BayesianRidge().fit(dense, y).predict(dense), atol=1e-8)
