"""A = LLᵀ gives A⁻¹b and log|A| = 2·Σ log Lᵢᵢ: the matrix helpers that every model uses."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_factor, cho_solve

Array: TypeAlias = NDArray[np.float64]

EPSILON = float(np.finfo(np.float64).eps)
# Rounding leaves a zero eigenvalue of a unit-diagonal matrix at a few ε of the largest.
RANK_TOLERANCE = 1e-13


def as_vector(value: ArrayLike, size: int) -> Array:
    """Expand a number to a vector."""
    return np.broadcast_to(np.asarray(value, dtype=np.float64), size)


def as_matrix(value: ArrayLike, size: int) -> Array:
    """Expand a number or a vector to a diagonal matrix."""
    array = np.asarray(value, dtype=np.float64)
    return array if array.ndim == 2 else np.diag(as_vector(array, size))


def solve(matrix: Array, vector: Array) -> tuple[Array, Array, float]:
    """Return A⁻¹b, A⁻¹ and log|A| for a positive definite A."""
    factor = cho_factor(matrix)
    log_determinant = 2 * float(np.log(np.diag(factor[0])).sum())
    return cho_solve(factor, vector), cho_solve(factor, np.eye(len(vector))), log_determinant


def flat_directions(precision: Array) -> int:
    """Count the directions in which a prior says nothing, whatever the columns' units."""
    root = np.sqrt(np.diag(precision))
    root[root == 0] = 1
    eigenvalues = np.linalg.eigvalsh(precision / np.outer(root, root))
    return int(np.sum(eigenvalues <= RANK_TOLERANCE * eigenvalues[-1]))


def prior_log_determinant(precision: Array) -> float:
    """Return log|P|, or nan if P has a flat direction, since the evidence is then undefined."""
    return np.nan if flat_directions(precision) else float(np.linalg.slogdet(precision)[1])


def row_variances(rows: Array, cov: Array) -> Array:
    """Return xᵀSx for each row x."""
    variances: Array = np.einsum("ij,ij->i", rows @ cov, rows)
    return variances


def is_constant(mean: Array, spread: Array) -> NDArray[np.bool_]:
    """Mark the columns that vary by no more than the rounding of their mean."""
    return spread <= 8 * EPSILON * np.abs(mean)


def column_scales(mean: Array, spread: Array) -> Array:
    """Return each column's spread; for a constant column |mean|, and for a zero column 1."""
    scales = np.where(is_constant(mean, spread), np.abs(mean), spread)
    return np.where(scales > 0, scales, 1.0)


def centre(rows: Array, weights: Array) -> Array:
    """Subtract the weighted mean from `rows`, in place, and return it."""
    # Taking a real row off first keeps the rounding of a large mean out of the deviations.
    origin: Array = rows[np.argmax(weights)].copy()
    rows -= origin
    remainder = weights @ rows / float(weights.sum())
    rows -= remainder
    return origin + remainder
