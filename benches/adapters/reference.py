"""Jobs for which the reference has the parts, but no estimator that makes the same call."""

import numpy as np

from bayesfast import reference
from bayesfast.reference.evidence import Evidence
from benches.case import Answer, Data, Trial
from benches.priors import nuts_design


def random_walk(data: Data, steps: int) -> Trial:
    """Too short a chain to give an answer; it only prices a step."""
    design = nuts_design(data.X, unit_prior=False)
    log_density = reference.logistic_log_posterior(design.X, data.y, design.precision)
    start, step_size = np.zeros(len(design.precision)), 2.38 * np.sqrt(4 / data.X.size)
    rng = np.random.default_rng(0)
    return Trial(
        lambda: reference.random_walk(log_density, start, steps, step_size, rng), units=steps
    )


def wide_ridge(data: Data) -> Trial:
    """The reference's evidence iteration on XXᵀ, since its estimator would decompose XᵀX."""

    def run() -> Answer:
        means, rows = data.X.mean(axis=0), len(data.y)
        X = data.X - means
        eigenvalues, left = np.linalg.eigh(X @ X.T)
        eigenvalues, left = eigenvalues[1:], left[:, 1:]  # centring leaves one zero
        axes = X.T @ left / np.sqrt(eigenvalues)
        least_squares = left.T @ data.y / np.sqrt(eigenvalues)
        evidence = Evidence(
            count=rows - 1,
            data=eigenvalues,
            prior=np.ones(rows - 1),
            least_squares=least_squares,
            least_residual_sum=0.0,
            prior_precision=None,
            noise_precision=None,
            prior_hyperprior=(0.0, 0.0),
            noise_hyperprior=(0.0, 0.0),
        )
        prior, noise, _ = evidence.maximise("mackay", tol=1e-10, max_iter=10_000)
        determined = noise * eigenvalues / (prior + noise * eigenvalues)
        slopes = axes @ (determined * least_squares)
        at_origin = (means @ means - (means @ axes) ** 2 @ determined) / prior + 1 / (noise * rows)
        variances = np.append(at_origin, (1 - axes**2 @ determined) / prior)
        return Answer(np.append(data.y.mean() - means @ slopes, slopes), np.sqrt(variances))

    return Trial(run, lambda answer: answer)
