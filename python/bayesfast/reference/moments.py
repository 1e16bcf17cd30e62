"""n = Σw, z̄ = Σwz/n and C = Σw(z − z̄)(z − z̄)ᵀ for the rows z = [x y].

These are all that a Gaussian likelihood needs of the data. One more row, with δ = z − z̄:

    n′ = n + w,   z̄′ = z̄ + δ·w/n′,   C′ = C + δδᵀ·nw/n′.

Without an intercept z̄ stays 0 and C′ = C + w·zzᵀ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import EPSILON, RANK_TOLERANCE, Array, centre, column_scales, is_constant


def counted_weights(weights: Array, forgetting: float) -> Array:
    """Return 1 + ρ + … + ρ^(w−1): a row of weight w is w rows, and the first have faded."""
    if forgetting == 1:
        return weights
    counted: Array = -np.expm1(weights * np.log(forgetting)) / (1 - forgetting)
    return counted


@dataclass
class Moments:
    """The running summary of the rows."""

    fit_intercept: bool
    total: float
    mean: Array
    products: Array
    response: tuple[float, float] = (0.0, 0.0)  # the mean and variance of y, centred in any case
    # Residuals taken from C cancel when the fit is close, so a batch keeps its √w·(z − z̄).
    rows: Array | None = None

    @classmethod
    def empty(cls, columns: int, fit_intercept: bool) -> Self:
        return cls(fit_intercept, 0.0, np.zeros(columns + 1), np.zeros((columns + 1, columns + 1)))

    @classmethod
    def from_rows(cls, X: Array, y: Array, weights: Array, fit_intercept: bool) -> Self:
        rows = np.column_stack([X, y]).astype(np.float64, copy=False)
        mean = centre(rows, weights) if fit_intercept else np.zeros(rows.shape[1])
        if np.any(weights != 1):
            rows *= np.sqrt(weights)[:, None]
        total, deviations = float(weights.sum()), y.astype(np.float64)
        response = float(centre(deviations, weights)), float(weights @ deviations**2) / total
        return cls(fit_intercept, total, mean, rows.T @ rows, response, rows)

    def add_row(self, row: Array, weight: float, decay: float) -> None:
        """Multiply the earlier weights by `decay`, then add one row."""
        earlier = decay * self.total
        self.total = earlier + weight
        self.rows = None
        (level, variance), share = self.response, weight / self.total
        step = float(row[-1]) - level
        self.response = level + share * step, (1 - share) * (variance + share * step**2)
        deviation = row - self.mean
        if self.fit_intercept:
            self.mean = self.mean + deviation * (weight / self.total)
            weight *= earlier / self.total
        self.products = decay * self.products + weight * np.outer(deviation, deviation)

    @property
    def count(self) -> float:
        """The n of the formulas: integrating out the intercept uses up one row."""
        return self.total - self.fit_intercept

    @property
    def spread(self) -> Array:
        """The sd of each column of [X y]; its root mean square without an intercept."""
        return np.sqrt(np.diag(self.products) / (self.total or 1.0))

    @property
    def scales(self) -> Array:
        return column_scales(self.mean, self.spread)[:-1]

    @property
    def varying(self) -> Array:
        """1 for each column of X that varies, 0 for each that is constant."""
        return np.where(is_constant(self.mean, self.spread)[:-1], 0.0, 1.0)

    @property
    def gram(self) -> Array:
        varying = self.varying
        return self.products[:-1, :-1] * np.outer(varying, varying)

    @property
    def noise_floor(self) -> float:
        """The least noise sd, 4ε·rms(y), which keeps an exact fit finite."""
        return 4 * EPSILON * (float(np.hypot(self.mean[-1], self.spread[-1])) or 1.0)

    @property
    def response_scale(self) -> float:
        """The sd of y about its mean, with or without an intercept; |mean| if y is constant."""
        level, variance = self.response
        return float(column_scales(np.array(level), np.sqrt(np.array(variance))))

    @property
    def log_evidence_constant(self) -> float:
        """−(n/2)·log 2π, and the −½·log n that a flat intercept adds."""
        intercept = np.log(self.total) if self.fit_intercept else 0.0
        return -float(self.count * np.log(2 * np.pi) + intercept) / 2

    def score(self, coef: Array) -> Array:
        """Return Xᵀ(y − Xβ)."""
        return self.products[:-1, -1] * self.varying - self.gram @ coef

    def residual_sum(self, coef: Array) -> float:
        """Return ‖y − Xβ‖², floored."""
        combination = np.append(-coef * self.varying, 1.0)
        if self.rows is None:
            squares = combination @ self.products @ combination
        else:
            squares = np.sum((self.rows @ combination) ** 2)
        return max(float(squares), self.count * self.noise_floor**2)

    def principal_axes(self) -> tuple[Array, Array, Array]:
        """Diagonalise XᵀX on standardised columns.

        Returns the non-zero eigenvalues, their axes, and the axes that the data leave open. The
        axes are columns, orthonormal when standardised, and given in the user's units.
        """
        scales = self.scales
        eigenvalues, vectors = np.linalg.eigh(self.gram / np.outer(scales, scales))
        axes = vectors / scales[:, None]
        determined = eigenvalues > RANK_TOLERANCE * eigenvalues[-1]
        return eigenvalues[determined], axes[:, determined], axes[:, ~determined]
