"""Normal equations by hand in SciPy. The sparse ones stand in for the dense-only reference."""

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from benches.case import Answer, Array, Data, Trial
from benches.priors import WEAK_PRIOR_SD


def known_precisions(data: Data) -> Trial:
    """The posterior mean and covariance at unit precisions, without an intercept."""
    X, y = data.X, data.y

    def run() -> tuple[Array, Array]:
        precision = linalg.blas.dsyrk(1.0, X.T)  # one BLAS throughout: NumPy's has its own threads
        precision[np.diag_indices_from(precision)] += 1.0
        factor = linalg.cho_factor(precision, overwrite_a=True, check_finite=False)
        mean = linalg.cho_solve(factor, linalg.blas.dgemv(1.0, X.T, y), check_finite=False)
        return mean, linalg.lapack.dpotri(factor[0], overwrite_c=True)[0]

    return Trial(run, lambda pair: Answer(pair[0], np.sqrt(np.diag(pair[1]))))


def sparse_least_squares(data: Data) -> Trial:
    """`X.T @ X` and a Cholesky solve are timed; the covariance is not."""
    X, y = _with_ones(data), data.y

    def run() -> tuple[Array, Array]:
        # The column of ones is cheaper as a border than inside the sparse product.
        sums = data.X.sum(axis=0)[None]
        gram = np.block([[len(y), sums], [sums.T, (data.X.T @ data.X).toarray()]])
        factor = linalg.cho_factor(gram, check_finite=False)
        return linalg.cho_solve(factor, X.T @ y, check_finite=False), gram

    def read(result: tuple[Array, Array]) -> Answer:
        mean, gram = result
        noise_variance = np.sum((y - X @ mean) ** 2) / (len(y) - len(mean) - 2)
        return Answer(mean, np.sqrt(noise_variance * np.diag(linalg.inv(gram))))

    return Trial(run, read)


def sparse_laplace(data: Data) -> Trial:
    """Newton's method, with the costly Hessian renewed only after the cheap steps have settled."""
    X, y = _with_ones(data), data.y
    prior = np.append(0.0, np.full(data.X.shape[1], WEAK_PRIOR_SD**-2))

    def run() -> Answer:
        mode = np.zeros(len(prior))
        for _ in range(2):
            probability = expit(X @ mode)
            weighted = sparse.diags_array(probability * (1 - probability)) @ X
            covariance = linalg.inv((X.T @ weighted).toarray() + np.diag(prior))
            for _ in range(20):
                mode += covariance @ (X.T @ (y - expit(X @ mode)) - prior * mode)
        return Answer(mode, np.sqrt(np.diag(covariance)))

    return Trial(run, lambda answer: answer)


def _with_ones(data: Data) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array(np.ones((len(data.y), 1))), data.X], format="csr")
