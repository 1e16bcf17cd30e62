"""τ²·u(x)ᵖ: the variance of the signal that radial kernels miss where training rows are scarce.

τ²·u(x) is the posterior variance of a Gaussian process with the model's kernel, in the FITC
approximation on a few anchors. p ≥ 1 holds nine rows in ten, each left out in turn, to the noise.
"""

import numpy as np

from .arrays import Array, as_vector


def missed_variance(
    new: Array,
    K: Array,
    signal: Array,
    noise: float,
    vectors: int,
    sample_weight: Array | None = None,
    widest_signal: float = np.inf,
) -> Array:
    """Return the variance at rows whose kernel values against the training rows are `new`.

    `K` is the kernel among the training rows, which must differ. `signal` is the fit there, less
    its intercept, `noise` is a variance, and `vectors` is the number of rows kept.
    """
    if vectors == 0:
        return np.zeros(len(new))
    weights = as_vector(1.0 if sample_weight is None else sample_weight, len(K))
    counted = weights > 0
    new, K, signal, weights = (
        new[:, counted],
        K[np.ix_(counted, counted)],
        signal[counted],
        weights[counted],
    )
    mean = np.average(signal, weights=weights)
    size = mean**2 + min(np.average((signal - mean) ** 2, weights=weights), widest_signal)
    precisions = np.minimum(weights * size / noise, 1e8)
    tolerance = float(np.clip(1 / precisions.sum(), 1e-9, 1e-3))
    anchors = _anchors(K, weights @ K, tolerance, vectors + 32)

    lower = np.linalg.cholesky(K[np.ix_(anchors, anchors)])
    known, fresh = (np.linalg.solve(lower, each[:, anchors].T).T for each in (K, new))
    shared = known @ known.T
    inverse = np.linalg.inv(shared + np.diag(1 - np.diag(shared) + 1 / precisions))
    overlaps = fresh @ known.T
    shares = np.maximum(1 - np.sum(overlaps @ inverse * overlaps, axis=1), 0)
    left_out = np.sort(1 / np.diag(inverse) - 1 / precisions)
    typical = min(left_out[int(0.9 * (len(K) - 1) + 0.5)], 1)
    power = max(np.log(noise / size) / np.log(min(typical, 0.9)), 1)
    return np.asarray(min(size, noise / typical**power) * shares**power)


def _anchors(K: Array, density: Array, tolerance: float, most: int) -> list[int]:
    """Cholesky's pivots, each the row with the highest density × unexplained variance."""
    anchors: list[int] = []
    while len(anchors) < most and (rest := np.diag(K)).max() > tolerance:
        anchors.append(row := int(np.argmax(density * rest * (rest > tolerance))))
        K = K - np.outer(K[row], K[row]) / rest[row]
    return anchors
