"""Seeded data sets.

Columns are mildly correlated, with non-zero means and an sd of exactly 1. At that sd our default
prior on standardised columns is the isotropic penalty that the peers offer, so every contender
solves the same problem.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from benches.case import Array, Data, Unavailable

GERMAN_CREDIT = Path(__file__).resolve().parents[2] / "shared" / "data" / "german_credit.json"


def regression(rows: int, columns: int, entries: int | None = None) -> Data:
    """Half of the variance of y is signal. With `entries` a row, X is sparse."""
    rng = np.random.default_rng(0)
    X = _design(rng, rows, columns, entries)
    return Data(X, 3.0 + _signal(rng, X) + rng.standard_normal(rows))


def classification(rows: int, columns: int, entries: int | None = None) -> Data:
    """About 40% of the rows are events. With `entries` a row, X is sparse."""
    rng = np.random.default_rng(1)
    X = _design(rng, rows, columns, entries)
    return Data(X, (rng.random(rows) < expit(_signal(rng, X) - 0.5)).astype(np.float64))


def german_credit() -> Data:
    """Standardised columns and a last column of ones."""
    if not GERMAN_CREDIT.exists():
        raise Unavailable("../shared/data/german_credit.json is absent")
    content = json.loads(GERMAN_CREDIT.read_text())
    return Data(np.array(content["X"]), np.array(content["y"], dtype=np.float64))


def _design(rng: np.random.Generator, rows: int, columns: int, entries: int | None) -> Any:
    return _dense(rng, rows, columns) if entries is None else _sparse(rng, rows, columns, entries)


def _dense(rng: np.random.Generator, rows: int, columns: int) -> Array:
    X = rng.standard_normal((rows, columns))
    X += 0.3 * rng.standard_normal((rows, 1))
    X -= X.mean(axis=0)
    X /= np.sqrt(np.einsum("ij,ij->j", X, X) / rows)
    X += rng.uniform(-1.0, 1.0, columns)
    return X


def _sparse(rng: np.random.Generator, rows: int, columns: int, entries: int) -> sparse.csr_array:
    # Offsetting sorted draws by their rank makes a row's columns distinct.
    draws = rng.integers(columns - entries + 1, size=(rows, entries), dtype=np.int32)
    indices = (np.sort(draws, axis=1) + np.arange(entries, dtype=np.int32)).ravel()
    values = rng.uniform(0.5, 1.5, indices.size)
    mean = np.bincount(indices, values) / rows
    values /= np.sqrt(np.bincount(indices, values**2) / rows - mean**2)[indices]
    starts = np.arange(0, indices.size + 1, entries, dtype=np.int32)
    return sparse.csr_array((values, indices, starts), shape=(rows, columns))


def _signal(rng: np.random.Generator, X: Any) -> Array:
    signal = X @ rng.standard_normal(X.shape[1])
    return (signal - signal.mean()) / signal.std()
