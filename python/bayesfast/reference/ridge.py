"""y ~ N(Xβ, I/γ), β ~ N(m₀, P⁻¹): the Gaussian model, at given or learned precisions.

    A = P + γXᵀX,   m = m₀ + γA⁻¹Xᵀ(y − Xm₀),   β | y ~ N(m, A⁻¹)

A learned P is α·diag(scale²), or αI without standardising.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from .arrays import EPSILON, Array, as_matrix, prior_log_determinant, solve
from .evidence import Evidence
from .moments import Moments
from .regressor import Regressor, Solution


@dataclass(frozen=True)
class RidgeSolution(Solution):
    """The posterior, and the precisions that gave it."""

    prior_precision: float | Array
    noise_precision: float
    n_iter: int


@dataclass(kw_only=True, eq=False)
class BayesianRidge(Regressor[RidgeSolution]):
    """Linear regression with each precision given, or set to the maximum of the evidence."""

    prior_precision: ArrayLike = "evidence"
    noise_precision: float | Literal["evidence"] = "evidence"
    prior_hyperprior: tuple[float, float] | None = None
    noise_hyperprior: tuple[float, float] | None = None
    standardize: bool = True
    method: Literal["mackay", "em"] = "mackay"
    tol: float = 1e-12
    max_iter: int = 10_000

    @property
    def prior_precision_(self) -> float | Array:
        return self._solution.prior_precision

    @property
    def noise_precision_(self) -> float:
        return self._solution.noise_precision

    @property
    def n_iter_(self) -> int:
        return self._solution.n_iter

    @property
    def _lets_noise_vanish(self) -> bool:
        return isinstance(self.noise_precision, str) and (self.noise_hyperprior or (0, 0))[1] == 0

    def _solve(self, moments: Moments, prior_mean: Array) -> RidgeSolution:
        prior, noise, n_iter = self._precisions(moments, prior_mean)
        precision = as_matrix(prior, len(prior_mean))
        shift, cov, log_determinant = solve(
            precision + noise * moments.gram, noise * moments.score(prior_mean)
        )
        coef = prior_mean + shift
        misfit = noise * moments.residual_sum(coef) + shift @ precision @ shift
        volume = moments.count * np.log(noise) + prior_log_determinant(precision) - log_determinant
        log_evidence = moments.log_evidence_constant + float(volume - misfit) / 2
        widening = self._widening(moments, noise * np.sum(cov * moments.gram))
        prior, noise, cov = prior / widening, noise / widening, cov * widening
        return RidgeSolution(coef, cov, 1 / noise, np.inf, log_evidence, prior, noise, n_iter)

    def _widening(self, moments: Moments, effective: float) -> float:
        """8/ν, if the evidence alone chose both precisions from ν < 8 degrees of freedom."""
        is_learned = [isinstance(x, str) for x in (self.prior_precision, self.noise_precision)]
        hyperpriors = [*(self.prior_hyperprior or ()), *(self.noise_hyperprior or ())]
        if not all(is_learned) or any(hyperpriors):
            return 1.0
        return float(8 / np.clip(max(moments.count, moments.varying.sum()) - effective, 1, 8))

    def _precisions(self, moments: Moments, prior_mean: Array) -> tuple[float | Array, float, int]:
        """Return P, γ and the number of steps it took to learn them."""
        pattern: float | Array
        if isinstance(self.prior_precision, str):
            pattern = moments.scales**2 if self.standardize else 1.0
        else:
            given = np.asarray(self.prior_precision, dtype=np.float64)
            pattern = given if given.ndim else float(given)
            if not isinstance(self.noise_precision, str):
                return pattern, self.noise_precision, 0
        evidence = self._evidence(moments, prior_mean, as_matrix(pattern, len(prior_mean)))
        multiplier, noise, n_iter = evidence.maximise(self.method, self.tol, self.max_iter)
        return multiplier * pattern, noise, n_iter

    def _evidence(self, moments: Moments, prior_mean: Array, pattern: Array) -> Evidence:
        """Diagonalise XᵀX and the prior together."""
        gram, score = moments.gram, moments.score(prior_mean)
        learn_prior = isinstance(self.prior_precision, str)
        # The rank is judged on standardised columns, whatever the units of the prior.
        eigenvalues, axes, open_axes = moments.principal_axes()
        shift = axes @ (axes.T @ score / eigenvalues)
        if learn_prior:
            data, basis = eigh(gram, pattern)
            data[: open_axes.shape[1]] = 0
            least_squares = basis.T @ pattern @ shift
        else:
            # A given prior may be flat, but its sum with the data's precision is positive definite.
            metric = pattern + gram / moments.response_scale**2
            root = np.sqrt(eigenvalues)[:, None] * axes.T * moments.scales**2
            data, basis, least_squares = _diagonalise_root(root, metric, shift)
        return Evidence(
            count=moments.count,
            data=np.maximum(data, 0),
            prior=np.maximum(np.diag(basis.T @ pattern @ basis), 0),
            least_squares=least_squares,
            least_residual_sum=moments.residual_sum(prior_mean + shift),
            prior_precision=None if learn_prior else 1.0,
            noise_precision=None if isinstance(self.noise_precision, str) else self.noise_precision,
            prior_hyperprior=self.prior_hyperprior or (0.0, 0.0),
            noise_hyperprior=self.noise_hyperprior or (0.0, 0.0),
        )


def _diagonalise_root(root: Array, metric: Array, shift: Array) -> tuple[Array, Array, Array]:
    """As eigh(RᵀR, metric), with `shift` in that basis, but from the SVD of R.

    One prior for columns of unlike units gives eigenvalues far below ε of the largest. This way
    their share of ‖R·shift‖² stays right even where they themselves are rounding.
    """
    whitener = np.linalg.inv(np.linalg.cholesky(metric)).T
    left, singular, right = np.linalg.svd(root @ whitener)
    singular = np.maximum(singular, EPSILON**2 * singular.max(initial=0))
    padding = (0, len(metric) - len(singular))
    coordinates = left.T @ root @ shift / singular
    return np.pad(singular**2, padding), whitener @ right.T, np.pad(coordinates, padding)
