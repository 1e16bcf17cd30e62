"""Hypothesis strategies for data, priors and the forms in which X can arrive."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
from hypothesis import strategies as st

from tests.support import labels

# Around SIMD lanes (4 and 8), padded rows (32) and blocks (64 to 256 rows).
COLUMNS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 47, 49, 63, 64, 65]
ROWS = [7, 8, 9, 15, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 511, 513, 1025]
NEW_ROWS = [1, 3, 8, 33, 65]
# The dual forms start beyond max(rows, 128) columns.
WIDE_SHAPES = [(5, 4), (8, 9), (9, 40), (31, 128), (31, 129), (33, 200), (130, 129), (130, 131)]


def tall_shapes(rows_per_column=2):
    def with_rows(columns):
        enough = [rows for rows in ROWS if rows >= rows_per_column * columns + 5]
        return st.tuples(st.sampled_from(enough), st.just(columns))

    return st.sampled_from(COLUMNS).flatmap(with_rows)


TALL, WIDE = tall_shapes(), st.sampled_from(WIDE_SHAPES)


@dataclass
class Problem:
    """Rows to fit, rows to predict, and the units in which a prior is sensible."""

    description: dict
    X: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    weights: np.ndarray | None = field(repr=False)
    new: tuple[np.ndarray, np.ndarray] = field(repr=False)
    units: np.ndarray = field(repr=False)
    y_unit: float
    rng: np.random.Generator = field(repr=False)

    def _repr_pretty_(self, printer, cycle):
        printer.text(repr(self))  # or a failure would print every array

    @property
    def data(self):
        return self.X, self.y, self.weights


@st.composite
def problems(draw, shapes=TALL, *, binary=False, weighted=True, entries=None, decades=(0, 1, 6)):
    """`entries` is the mean number of non-zeros a row. Units differ by up to 10^±decades."""
    choices = {
        "shape": shapes,
        "seed": st.integers(0, 2**16),
        "decades": st.sampled_from(decades),
        "origin": st.sampled_from([0.0, 1.0, 10.0]),
        "signal": st.sampled_from([1.0, 0.0, 3.0]),
        "weights": st.sampled_from([None, "whole", "real"] if weighted else [None]),
    }
    chosen = draw(st.fixed_dictionaries(choices))
    (rows, columns), rng = chosen["shape"], np.random.default_rng(chosen["seed"])
    total = rows + draw(st.sampled_from(NEW_ROWS))
    X = rng.normal(size=(total, columns)) + 0.5 * rng.normal(size=(total, 1))
    if entries is not None:
        X = (X + 1) * (rng.random(X.shape) < entries / columns)
    signal = chosen["signal"] * X @ rng.normal(size=columns) / np.sqrt(entries or columns)
    if entries is None:
        X += chosen["origin"] * rng.normal(size=columns)
    units = 10 ** rng.uniform(-chosen["decades"], chosen["decades"], columns + 1)
    X *= units[1:]
    if binary:
        y, y_unit = labels(signal - 0.5, rng), 1.0
        y[1:3] = 0, 1
    else:
        y, y_unit = units[0] * (chosen["origin"] + signal + rng.normal(size=total)), units[0]
    weights = None
    if chosen["weights"] == "whole":
        weights = rng.integers(1, 4, rows) * (np.arange(rows) % 7 > 0) * 1.0
    elif chosen["weights"] == "real":
        weights = rng.uniform(0.5, 3.0, rows)
    return Problem(
        chosen, X[:rows], y[:rows], weights, (X[rows:], y[rows:]), units[1:], y_unit, rng
    )


PROPER = ("number", "vector", "matrix")
ANY_PRIOR = (*PROPER, "flat", "partly flat", "low rank")


@st.composite
def precisions(draw, problem, kinds=ANY_PRIOR):
    """A precision on the coefficients, for a response in units of one."""
    kind, size = draw(st.sampled_from(kinds)), draw(st.sampled_from([1.0, 0.1, 30.0]))
    units, rng, columns = problem.units, problem.rng, len(problem.units)
    if kind in ("number", "flat"):
        return size * units.max() ** 2 * (kind == "number")
    if kind in ("vector", "partly flat"):
        proper = np.arange(columns) % 2 if kind == "partly flat" else 1
        return size * units**2 * rng.uniform(0.5, 2, columns) * proper
    rank = 2 * columns + 2 if kind == "matrix" else (columns + 1) // 2
    root = rng.normal(size=(rank, columns)) * units
    return size * root.T @ root / rank


@st.composite
def common_arguments(draw, problem):
    unit = problem.y_unit / problem.units
    means = {"zero": 0.0, "number": 0.3 * unit.min()}
    means["vector"] = 0.3 * unit * problem.rng.normal(size=len(unit)) / np.sqrt(len(unit))
    mean = means[draw(st.sampled_from(list(means)))]
    return {"fit_intercept": draw(st.booleans()), "prior_mean": mean}


@st.composite
def normal_gamma_arguments(draw, problem, kinds=ANY_PRIOR, automatic=True):
    arguments = draw(common_arguments(problem))
    if not automatic or draw(st.integers(0, 2)):
        arguments["prior_strength"] = draw(precisions(problem, kinds))
    noise_priors = [None, (2.0, 3.0 * problem.y_unit**2)]
    if len(problem.y) - len(problem.units) not in (1, 2):
        noise_priors.append((-0.5, 0.0))  # it would use up a last residual degree of freedom
    return arguments | {"noise_prior": draw(st.sampled_from(noise_priors))}


@st.composite
def ridge_arguments(draw, problem, kinds=ANY_PRIOR, learned=True):
    arguments, variance = draw(common_arguments(problem)), problem.y_unit**2
    if learned and draw(st.booleans()):
        # One precision for raw columns makes sense only where their units are alike.
        arguments["standardize"] = problem.description["decades"] > 1 or draw(st.booleans())
        arguments["prior_hyperprior"] = draw(st.sampled_from([None, (1.5, 0.5 * variance)]))
    else:
        arguments["prior_precision"] = draw(precisions(problem, kinds)) / variance
    if learned and draw(st.booleans()):
        arguments["noise_hyperprior"] = draw(st.sampled_from([None, (2.0, 3.0 * variance)]))
    else:
        arguments["noise_precision"] = 0.7 / variance
    return arguments


@st.composite
def logistic_arguments(draw, problem, kinds=PROPER):
    arguments = draw(common_arguments(problem))
    if draw(st.booleans()):
        return arguments | {"prior_precision": draw(precisions(problem, kinds))}
    return arguments | {"standardize": problem.description["decades"] > 1 or draw(st.booleans())}


def _named(X):
    return {f"c{j}": np.ascontiguousarray(column) for j, column in enumerate(X.T)}


def _unaligned(X):
    moved = np.empty(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[...] = X
    return moved


def _read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def _chunked(X):
    """Each column is cut in a place of its own, and has an empty chunk."""
    cuts = {name: (7 * j + 1) % len(X) for j, name in enumerate(_named(X))}
    return pa.table(
        {
            name: pa.chunked_array([column[: cuts[name]], column[:0], column[cuts[name] :]])
            for name, column in _named(X).items()
        }
    )


def _wide_indices(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def _repeated_entries(X):
    """Every entry is stored as two halves, as SciPy allows."""
    matrix = scipy.sparse.csr_array(X)
    parts = np.repeat(matrix.data / 2, 2), np.repeat(matrix.indices, 2), 2 * matrix.indptr
    return scipy.sparse.csr_array(parts, shape=X.shape)


ARRAY_FORMS = {
    "fortran": np.asfortranarray,
    "row slice": lambda X: np.repeat(X, 2, axis=0)[::2],
    "column slice": lambda X: np.repeat(X, 3, axis=1)[:, 1::3],
    "inner block": lambda X: np.pad(X, 1, constant_values=np.nan)[1:-1, 1:-1],
    "fortran block": lambda X: np.asfortranarray(np.pad(X, 1, constant_values=np.nan))[1:-1, 1:-1],
    "negative strides": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": _read_only,
    "unaligned": _unaligned,
    "big-endian": lambda X: X.astype(X.dtype.newbyteorder(">")),
    "nested lists": lambda X: X.tolist(),
}
FRAME_FORMS = {
    "pandas": pd.DataFrame,
    "pandas by column": lambda X: pd.DataFrame(_named(X), copy=False),
    "pandas nullable": lambda X: pd.DataFrame(_named(X)).astype("Float64"),
    "pandas on arrow": lambda X: _chunked(X).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda X: pl.DataFrame(_named(X)),
    "polars chunked": lambda X: pl.from_arrow(_chunked(X), rechunk=False),
    "pyarrow": lambda X: pa.table(_named(X)),
    "pyarrow chunked": _chunked,
}
SPARSE_FORMS = {
    "csr": scipy.sparse.csr_array,
    "csc": scipy.sparse.csc_matrix,
    "coo": scipy.sparse.coo_array,
    "64-bit indices": _wide_indices,
    "repeated entries": _repeated_entries,
}
FORMS = ARRAY_FORMS | FRAME_FORMS | SPARSE_FORMS
