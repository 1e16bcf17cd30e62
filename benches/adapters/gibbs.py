"""bayesfast's Gibbs samplers, their NumPy twins, and predictions from draws."""

import warnings
from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from bayesfast import reference
from benches.case import Array, Data, Trial
from benches.draws import summarise


def sample(data: Data, estimator: str, **options: Any) -> Trial:
    model = getattr(bf, estimator)(method="mcmc", random_state=0, **options)
    return Trial(lambda: model.fit(data.X, data.y), lambda fit: summarise(fit.posterior_.draws))


def sample_reference(data: Data, estimator: str, **options: Any) -> Trial:
    twin = getattr(reference, "SampledRidge" if estimator == "BayesianRidge" else estimator)
    model = twin(steps=3_000, random_state=0, **options)
    return Trial(lambda: model.fit(data.X, data.y), lambda fit: summarise(fit.draws_[None]))


def sweeps(data: Data) -> Trial:
    """One chain, so one core; the summary and the diagnostics are on the clock."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    method = bf.MCMC(chains=1, draws=500, thin=4, warmup=0)
    model = bf.SpikeSlabRegression(method=method, random_state=0)
    return Trial(lambda: model.fit(data.X, data.y), units=2_000)


def reference_sweeps(data: Data) -> Trial:
    model = reference.SpikeSlabRegression(steps=50, random_state=0)
    return Trial(lambda: model.fit(data.X, data.y), units=50)


def predict(data: Data, what: str, rows: int) -> Trial:
    model, X = _fitted(data, rows)
    calls = {
        "mean": lambda: model.predict(X),
        "std": lambda: model.predict(X, return_std=True),
        "interval": lambda: model.predict_interval(X),
    }
    return Trial(calls[what], units=rows)


def predict_by_numpy(data: Data, what: str, rows: int) -> Trial:
    """From the same draws, with their moments ready and no checks of X."""
    model, X = _fitted(data, rows)
    posterior, X = model.posterior_, np.column_stack([np.ones(rows), X])
    draws, noise = np.vstack(posterior.draws), posterior.hyper_draws["noise_sd"].ravel()
    mean, cov, variance = posterior.mean, posterior.cov, np.mean(noise**2)

    def moments() -> tuple[Array, Array]:
        return X @ mean, np.sqrt(np.einsum("ij,ij->i", X @ cov, X) + variance)

    def interval() -> Array:
        """Two of Newton's steps from the Gaussian's quantiles."""
        (centre, std), means = moments(), X @ draws.T
        ends = centre + np.array([[-1.96], [1.96]]) * std
        for _ in range(2):
            scores = (ends[..., None] - means) / noise
            density = np.mean(np.exp(-(scores**2) / 2) / noise, axis=2) / np.sqrt(2 * np.pi)
            ends -= (ndtr(scores).mean(axis=2) - [[0.025], [0.975]]) / density
        return ends.T

    return Trial({"mean": lambda: X @ mean, "std": moments, "interval": interval}[what], units=rows)


def _fitted(data: Data, rows: int) -> tuple[Any, Array]:
    model = bf.ShrinkageRegression(random_state=0).fit(data.X, data.y)
    return model, np.random.default_rng(1).standard_normal((rows, data.X.shape[1]))
