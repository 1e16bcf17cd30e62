"""The input path: every form of data must expand to the matrix that the user meant."""

import datetime
import json
import subprocess
import sys
from decimal import Decimal

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import estimator_checks

from bayesfast._input import (
    Columns,
    Csr,
    Schema,
    learn_labels,
    learn_schema,
    read_labels,
    read_vector,
    read_weights,
)
from bayesfast._input.matrix import CORE_DTYPES

VALUES = np.arange(12.0).reshape(4, 3)
MIXED = {"size": [1.5, 2, 3, 4], "sector": list("cabc"), "flag": [True, False, False, True]}
LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas-object": lambda data: pd.DataFrame(data, dtype=object),
    "pandas-nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas-arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow-batch": pa.record_batch,
}


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


def learn(X, drop_first=True, fit_intercept=True, **options):
    return learn_schema(X, drop_first=drop_first, fit_intercept=fit_intercept, **options)


def readable(array):
    assert type(array) is np.ndarray
    assert array.dtype in CORE_DTYPES
    assert array.flags.aligned
    return array


def dense(matrix):
    """Expand a matrix as the core would, and check what the core relies on."""
    if isinstance(matrix, Csr):
        assert matrix.indptr.dtype == matrix.indices.dtype
        assert matrix.data.dtype in (np.float32, np.float64)
        shape = (len(matrix.indptr) - 1, matrix.n_columns)
        rows = scipy.sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), shape=shape)
        assert rows.has_canonical_format
        return rows.toarray()
    if not isinstance(matrix, Columns):
        return readable(matrix).astype(float)
    if isinstance(matrix.columns, np.ndarray):
        assert matrix.columns.shape == (matrix.n_rows, len(matrix.names))
        return dense(matrix.columns)
    blocks = []
    for chunks, n_indicators in matrix.columns:
        values = np.concatenate([readable(chunk) for chunk in chunks])[:, None]
        blocks.append(values if n_indicators is None else values == np.arange(n_indicators))
    expanded = np.hstack(blocks).astype(float)
    assert expanded.shape == (matrix.n_rows, len(matrix.names))
    return expanded


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "X", [VALUES, np.asfortranarray(VALUES), VALUES[::-1, ::2], VALUES.astype("f4"), VALUES > 3]
)
def test_readable_arrays_are_borrowed(X):
    schema, matrix = learn(X)
    assert matrix is X
    assert schema.read(X, "Model") is X
    assert schema.feature_names_in is None
    assert schema.names[:2] == ("x0", "x1")


@pytest.mark.parametrize(
    "X",
    [
        *(VALUES.astype(dtype) for dtype in [">f8", ">i2", "f2", np.longdouble, object]),
        unaligned(VALUES),
        VALUES.tolist(),
        memoryview(VALUES),
        VALUES.view(np.matrix),
        np.ma.masked_array(VALUES),
        pd.DataFrame(VALUES),
    ],
)
def test_other_arrays_are_converted(X):
    schema, matrix = learn(X)
    assert schema == Schema(3)
    assert_array_equal(dense(matrix), VALUES)
    assert_array_equal(dense(schema.read(X, "Model")), VALUES)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (VALUES[0], "Reshape your data"),
        (VALUES[None], r"shape \(1, 4, 3\)"),
        (pd.Series([1.0]), "to_frame"),
        (None, "got NoneType"),
        ([[1, 2], [3]], "rectangular"),
        (VALUES[:, :0], r"0 feature\(s\)"),
        (pd.DataFrame(index=[1]), r"0 feature\(s\)"),
        (VALUES * 1j, "Complex data"),
        (scipy.sparse.csr_array(VALUES * 1j), "Complex data"),
        (pd.DataFrame({"z": [1j]}), "Complex data.*'z'"),
        ([["a", "b"]], "data frame"),
        (np.ma.masked_equal(VALUES, 7), "column 1 of X.*row 2"),
        (pd.DataFrame(VALUES, columns=list("aba")), "2 columns named 'a'"),
        (pd.DataFrame(VALUES, columns=["a", 1, "b"]), "string names"),
        (pl.LazyFrame(MIXED), "collect"),
        (pd.DataFrame({"a": [1, "N/A"]}), "'a'.*int and str"),
        (pd.DataFrame({"a": ["x", "x"]}), "single level"),
        (pd.DataFrame({"a": pd.arrays.SparseArray([1, np.nan])}), "'a'.*row 1.*fillna"),
        (pa.table({"a": pa.array(["x", None]).dictionary_encode("encode")}), "'a'.*row 1"),
    ],
)
def test_bad_input_is_explained(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        learn(X)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
def test_sparse_formats(layout, dtype):
    X = scipy.sparse.csr_matrix(VALUES.astype(dtype)).asformat(layout)
    assert_array_equal(dense(learn(X)[1]), VALUES)


def test_sparse_rows_are_borrowed_and_never_modified():
    X = scipy.sparse.csr_array(VALUES)
    assert np.shares_memory(learn(X)[1].data, X.data)
    untidy = scipy.sparse.csr_array(([1.0, 2, 3], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert_array_equal(dense(learn(untidy)[1]), [[2, 4]])
    assert_array_equal(untidy.indices, [1, 0, 1])


def test_a_frame_with_sparse_columns_stays_sparse():
    X = pd.DataFrame(MIXED).assign(
        rare=pd.arrays.SparseArray([0, 0, 5, 0]),
        mostly_one=pd.arrays.SparseArray([1, 1, 1, 2], fill_value=1),
    )
    matrix = learn(X)[1]
    assert isinstance(matrix, Csr)
    assert_array_equal(dense(matrix), dense(learn(X.apply(np.asarray))[1]))


@pytest.mark.parametrize("output", ["pandas", "numpy", "sparse"])
def test_formulaic_matrices_keep_their_names(output):
    data = pd.DataFrame(MIXED)
    y, X = formulaic.model_matrix("size ~ sector + size", data, output=output)
    schema, matrix = learn(X, fit_intercept=False)
    assert schema.names == ("Intercept", "sector[T.b]", "sector[T.c]", "size")
    reordered = formulaic.model_matrix("size + sector", data, output=output)
    assert_array_equal(dense(schema.read(reordered, "Model")), dense(matrix))
    assert_array_equal(read_vector(y, "y"), MIXED["size"])


def test_factors_lose_their_first_level(frame):
    schema, matrix = learn(frame(MIXED))
    assert schema.names == ("size", "sector[b]", "sector[c]", "flag[True]")
    assert_array_equal(schema.feature_names_in, list(MIXED))
    assert_array_equal(dense(matrix), [[1.5, 0, 1, 1], [2, 0, 0, 0], [3, 1, 0, 0], [4, 0, 1, 1]])


def test_factors_can_keep_every_level(frame):
    schema, matrix = learn(frame(MIXED), drop_first=False)
    assert schema.names[1:] == ("sector[a]", "sector[b]", "sector[c]", "flag[False]", "flag[True]")
    assert_array_equal(dense(matrix)[:2], [[1.5, 0, 0, 1, 0, 1], [2, 1, 0, 0, 1, 0]])


def test_the_first_factor_stands_in_for_a_missing_constant(frame):
    names = learn(frame(MIXED), fit_intercept=False)[0].names
    assert names == ("size", "sector[a]", "sector[b]", "sector[c]", "flag[True]")
    assert "sector[a]" not in learn(frame(MIXED | {"one": [1] * 4}), fit_intercept=False)[0].names
    dummies = frame({"a": [True, False], "b": [False, True]})
    assert learn(dummies, fit_intercept=False)[0].names == ("a[True]", "b[True]")


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"g": pd.Categorical(["high", "mid"], ["low", "mid", "high"])}),
        pl.DataFrame({"g": pl.Series(["high", "mid"], dtype=pl.Enum(["low", "mid", "high"]))}),
        pa.table({"g": pa.DictionaryArray.from_arrays([2, 1], ["low", "mid", "high"], ordered=1)}),
    ],
)
def test_declared_levels_are_kept_in_order(X):
    schema, matrix = learn(X)
    assert schema.names == ("g[mid]", "g[high]")
    assert_array_equal(dense(matrix), [[0, 1], [1, 0]])
    schema, matrix = learn(X, all_rows=True)
    assert schema.names == ("g[low]", "g[high]")
    assert_array_equal(dense(matrix), [[0, 1], [0, 0]])


def test_unordered_categories_are_sorted():
    chunks = [pa.array(values).dictionary_encode() for values in (["c", "b"], ["a", "c"])]
    for X in (
        pa.table({"g": pa.chunked_array(chunks)}),
        pl.DataFrame({"g": pl.Series(list("cbac"), dtype=pl.Categorical)}),
    ):
        assert_array_equal(dense(learn(X)[1]), [[0, 1], [1, 0], [0, 0], [0, 1]])


@pytest.mark.parametrize("n_levels", [127, 128, 129, 130, 257])
def test_codes_do_not_overflow(frame, n_levels):
    levels = [f"level {k:03}" for k in reversed(range(n_levels))]
    expected = np.eye(n_levels)[::-1, 1:]
    assert_array_equal(dense(learn(frame({"g": levels * 2}))[1])[:n_levels], expected)


def test_later_frames_are_matched_by_name_and_level(frame):
    schema, _ = learn(pd.DataFrame(MIXED))
    later = frame({"flag": [False], "sector": ["c"], "size": [7]})
    assert_array_equal(dense(schema.read(later, "Model")), [[7, 0, 1, 0]])


def test_an_unseen_level_that_no_row_holds_is_harmless():
    schema, _ = learn(pd.DataFrame({"g": ["a", "b"]}))
    later = pd.DataFrame({"g": pd.Categorical(["b"], ["z", "b"])})
    assert_array_equal(dense(schema.read(later, "Model")), [[1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sector": list("abza")}, "'sector'.*'z' in row 2"),
        ({"sector": [0, 1, 2, 0]}, "'sector'.*held categories"),
        ({"size": list("abca")}, "'size'.*held numbers"),
        ({"flag": [0, 1, 2, 0]}, "'flag'.*held booleans"),
        ({"sector": ["a", None, "b", "c"]}, "'sector'.*missing value in row 1"),
        ({"flag": [True, True, None, True]}, "'flag'.*missing value in row 2"),
        ({"extra": [1, 2, 3, 4]}, "unseen at fit time:\n- extra"),
    ],
)
def test_later_frames_that_differ_are_refused(frame, change, message):
    schema, _ = learn(frame(MIXED))
    with pytest.raises(ValueError, match=message):
        schema.read(frame(MIXED | change), "Model")


def test_missing_columns_and_arrays_in_place_of_frames(frame):
    schema, _ = learn(frame(MIXED))
    with pytest.raises(ValueError, match="now missing:\n- flag\n- sector"):
        schema.read(frame({"size": [1]}), "Model")
    with pytest.raises(ValueError, match="'sector' holds categories"):
        schema.read(VALUES, "Model")
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        learn(frame({"a": [1.0]}))[0].read(VALUES[:, :1], "Model")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        Schema(1).read(frame({"a": [1.0]}), "Model")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([datetime.date(2020, 1, 1)], "days since"),
        ([datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)], "days since"),
        ([datetime.timedelta(1)], "days since"),
        ([[1, 2], [3]], "one plain value"),
        (["1.5", "2.25", "N/A"], "stored as text"),
        (["$1,200", "$950", "$1,200"], "stored as text"),
        ([str(k) for k in range(30)] * 9 + ["N/A"], "stored as text"),
        ([f"user {k}" for k in range(30)], "identifier"),
        ([f"user {k}" for k in range(1001)] * 3, "identifier"),
    ],
)
def test_columns_that_need_converting(frame, values, message):
    with pytest.raises((ValueError, TypeError), match=f"'a'.*{message}"):
        learn(frame({"a": values}))


def test_honest_columns_are_accepted(frame):
    X = frame({"code": ["1", "2", "3"], "price": [Decimal("1.5"), Decimal(2), Decimal(3)]})
    assert_array_equal(dense(learn(X)[1]), [[0, 0, 1.5], [1, 0, 2], [0, 1, 3]])


def test_a_categorical_type_overrides_the_guards():
    X = pd.DataFrame({"a": pd.Categorical([f"{k}.5" for k in range(50)])})
    assert len(learn(X)[0].names) == 49


def test_zero_rows_pass_through(frame):
    schema, _ = learn(frame(MIXED))
    for empty in (frame(MIXED)[:0], frame({name: [] for name in MIXED})):
        assert dense(schema.read(empty, "Model")).shape == (0, 4)
        assert learn(empty)[1].n_rows == 0


def test_large_frames_are_not_copied():
    first, second = np.arange(10_000.0), np.arange(50.0)
    chunked = pa.table({"a": pa.chunked_array([first, second])})
    for X, buffers in [
        (pd.DataFrame({"a": first, "b": -first}, copy=False), [first]),
        (pd.DataFrame({"a": pd.arrays.FloatingArray(first, first < 0)}, copy=False), [first]),
        (chunked, [first, second]),
        (chunked.to_pandas(types_mapper=pd.ArrowDtype), [first, second]),
        (pl.from_arrow(chunked, rechunk=False), [first, second]),
    ]:
        chunks, _ = learn(X)[1].columns[0]
        assert all(np.shares_memory(*pair) for pair in zip(chunks, buffers, strict=True))
    block = np.ones((10_000, 3))
    assert np.shares_memory(learn(pd.DataFrame(block, copy=False))[1].columns, block)


def test_state_survives_json():
    X = pd.DataFrame(MIXED).assign(band=pd.cut([1, 2, 3, 4], 2), gear=pd.Categorical([3, 4, 3, 5]))
    for data in (X, VALUES):
        schema, matrix = learn(data)
        restored = Schema.from_state(json.loads(json.dumps(schema.to_state())))
        assert restored == schema
        assert_array_equal(dense(restored.read(data, "Model")), dense(matrix))


@pytest.mark.parametrize("wrap", [np.asarray, pl.Series, pa.array, pd.Series])
def test_vectors_are_borrowed(wrap):
    values = wrap(np.arange(5.0))
    assert np.shares_memory(read_vector(values, "y"), np.asarray(values))


def test_vector_forms(frame):
    for values in ([1, 2], pd.Series([1, 2], dtype="category"), pa.chunked_array([[1], [2]])):
        assert_array_equal(readable(read_vector(values, "y")), [1, 2])
    with pytest.warns(DataConversionWarning):
        assert_array_equal(read_vector(frame({"y": [1, 2]}), "y"), [1, 2])
    with pytest.raises(ValueError, match="y should be a 1d array"):
        read_vector(frame(MIXED), "y")
    with pytest.raises(ValueError, match="y must hold numbers"):
        read_vector(pl.Series(["a"]), "y")


def test_weights():
    for X in (VALUES, pd.DataFrame(MIXED), scipy.sparse.csr_array(VALUES)):
        matrix = learn(X)[1]
        assert read_weights(None, matrix) is None
        assert_array_equal(read_weights(2, matrix), [2, 2, 2, 2])
        assert_array_equal(read_weights([1, 0, 2, 3], matrix), [1, 0, 2, 3])


@pytest.mark.parametrize(
    "wrap",
    [
        *(list, np.array, pd.Series, pl.Series, pa.array, pd.Categorical),
        lambda labels: np.array(labels, object),
        lambda labels: pd.Series(labels, dtype="category"),
    ],
)
@pytest.mark.parametrize(
    "labels",
    [list("bab"), list("cabc"), [True, False], [1, -1], [1, 2], [0.0, 1.0], [5, 3, 9], [7, 7]],
)
def test_labels(wrap, labels):
    classes, codes = learn_labels(wrap(labels))
    assert repr(classes.tolist()) == repr(sorted(set(labels)))
    assert classes.take(readable(codes)).tolist() == labels
    assert classes.take(read_labels(wrap(labels[:1]), classes)).tolist() == labels[:1]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1.0], "Unknown label type: continuous"),
        (pd.Series([0.5, 1.0], dtype="category"), "continuous"),
        ([0, 1, np.nan], "NaN.*row 2"),
        ([np.nan], "NaN.*row 0"),
        ([0, np.inf], "infinity in row 1"),
        (["a", np.nan], "missing value in row 1"),
        (["a", None], "missing value in row 1"),
        (pl.Series([1, None]), "missing value in row 1"),
        (["a", 1], "Unknown label type"),
        (None, "requires y to be passed"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        learn_labels(y)


def test_only_labels_that_occur_are_classes():
    classes, codes = learn_labels(pd.Series(pd.Categorical(["b", "a"], ["z", "b", "a"])))
    assert (classes.tolist(), codes.tolist()) == (["a", "b"], [1, 0])
    with pytest.raises(ValueError, match="'z' in row 1"):
        read_labels(["a", "z"], classes)


class Reader(BaseEstimator):
    def fit(self, X, y):
        self.schema_, _ = learn(X)
        self.n_features_in_ = self.schema_.n_features_in
        self.read_target(y)
        return self

    def predict(self, X):
        return np.zeros(len(dense(self.schema_.read(X, type(self).__name__))))


class Regressor(RegressorMixin, Reader):
    def read_target(self, y):
        read_vector(y, "y")


class Classifier(ClassifierMixin, Reader):
    def read_target(self, y):
        learn_labels(y)


@pytest.mark.parametrize("estimator", [Regressor(), Classifier()])
@pytest.mark.parametrize(
    "check",
    [
        "check_complex_data",
        "check_dtype_object",
        "check_fit1d",
        "check_fit2d_predict1d",
        "check_n_features_in_after_fitting",
        "check_requires_y_none",
        "check_supervised_y_2d",
    ],
)
def test_scikit_learn_accepts_the_messages(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_frames_need_no_pyarrow():
    script = f"""
import sys
sys.modules["pyarrow"] = None
from bayesfast._input import learn_schema
assert not any(name.startswith("bayesfast._input.from_") for name in sys.modules)
import pandas, polars
for library in pandas, polars:
    learn_schema(library.DataFrame({MIXED}), drop_first=True, fit_intercept=True)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
