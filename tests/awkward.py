"""Strategies for arguments that are extreme, oddly shaped or of the wrong kind altogether."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse
from hypothesis import strategies as st

import bayesfast as bf

one_of = st.sampled_from
TINY, HUGE = np.finfo(np.float64).smallest_subnormal, np.finfo(np.float64).max
MAGNITUDES = [1e8, 1e-8, 1e30, 1e-30, 1e100, 1e-100, 1e139, 1e-139, 1e160, 1e-160, 1e300, 1e-300]
NUMBERS = one_of([0.5, 1.0, 3.0, 0.0, -1.0, 1 - 1e-16, *MAGNITUDES, TINY, HUGE])
ODDITIES = [None, True, "", "auto", b"1", (), [], {}, [[]], [[1], [1, 2]], [None], 1j, len, 0, -1]
ODDITIES += [np.nan, np.inf, -np.inf, 2**64, 10**400, [10**400], np.array(2.0), np.float32(2)]
ODDITIES += [np.ones((1, 1, 1)), np.array(["a"]), np.zeros(0), np.datetime64("2020"), range(2)]
ODDITIES += [{"a": 1}, Fraction(1, 3)]
JUNK = one_of(ODDITIES)


def mostly(usual, odd=JUNK):
    """So that most calls get past their first check."""
    return st.integers(0, 9).flatmap(lambda die: odd if die == 7 else usual)


def _spoil(values, how, size, rng):
    values = values.copy()
    part = values[..., -1:] if values.ndim == 2 else values
    match how:
        case "scaled":
            values *= size
        case "one column scaled":
            part *= size
        case "shifted":
            part += size
        case "one outlier":
            part[:1] = size
        case "constant":
            part[...] = size
        case "all constant":
            values[...] = size
        case "twin columns":
            values[...] = part
        case "twin rows":
            values[...] = values[rng.integers(min(len(values), 2) or 1, size=len(values))]
        case "mostly zero":
            values *= rng.random(values.shape) < 0.2
        case "rounded":
            values = values.round()
    return values


SPOILS = ["scaled", "one column scaled", "shifted", "one outlier", "constant", "all constant"]
SPOILS += ["twin columns", "twin rows", "mostly zero", "rounded"]


@st.composite
def spoiled(draw, values):
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for how, size in draw(st.lists(st.tuples(one_of(SPOILS), NUMBERS), max_size=2)):
            values = _spoil(values, how, size, rng)
    return values


def _misaligned(X):
    copy = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    copy[...] = X
    return copy


def _with_a_category(X):
    return pd.DataFrame(X).add_prefix("c").assign(kind=np.where(X[:, 0] > 0, "a", "b"))


FORMS = {
    "array": np.asarray,
    "sparse": scipy.sparse.csr_array,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "misaligned": _misaligned,
    "objects": lambda X: X.astype(object),
    "polars": lambda X: pl.DataFrame({f"c{j}": column for j, column in enumerate(X.T)}),
    "pandas": _with_a_category,
}


def weights(rows):
    ordinary = np.random.default_rng(1).integers(1, 4, rows).astype(np.float64)
    return mostly(st.none() | st.none() | NUMBERS | spoiled(ordinary))


def _matrices(columns):
    square = np.random.default_rng(2).normal(size=(columns, columns))
    proper, singular = square @ square.T + np.eye(columns), np.ones((columns, columns))
    shapes = [proper, singular, square, square + square.T, -proper, np.eye(columns + 1)]
    return st.builds(np.multiply, one_of(shapes), one_of([1.0, *MAGNITUDES]))


def constructor_arguments(columns):
    """A strategy for each argument of any estimator, but for the choice of its method."""
    vectors, pairs = spoiled(np.ones(columns)), st.tuples(NUMBERS, NUMBERS)
    precisions = NUMBERS | vectors | _matrices(columns) | st.just("evidence")
    by_names = {
        "prior_mean": NUMBERS | vectors,
        "prior_strength prior_precision": precisions,
        "noise_prior prior_hyperprior noise_hyperprior hyperprior": pairs,
        "noise_precision forgetting inclusion_prior slab_variance": NUMBERS,
        "tol min_gain gamma coef0": NUMBERS,
        "fit_intercept standardize": st.booleans(),
        "max_iter": one_of([1, 2, 50]),
        "degree": one_of([0, 1, 7, 1000]),
        "kernel": one_of(["linear", "poly", "sigmoid", "precomputed", lambda a, b: a @ b.T]),
        "random_state": one_of([0, 2**70]),
    }
    return {name: mostly(each) for names, each in by_names.items() for name in names.split()}


def short_runs(samplers):
    """A run that is left to thin itself may rightly take long on an absurd posterior."""
    return st.builds(
        bf.MCMC,
        draws=one_of([30, 1, 3, 100]),
        chains=one_of([2, 1]),
        warmup=one_of([60, 0, 1]),
        thin=one_of([1, 2]),
        sampler=one_of(samplers),
    )


LEVELS = mostly(one_of([0.9, 1e-300, 1 - 1e-16, 1e-17]))
SIZES = mostly(one_of([2, 1, 0, 2**47]))
