"""Short fits of any kind, and their results in a form that can be compared bit for bit."""

import numpy as np

import bayesfast as bf


def quick(kind):
    """A model whose fit is brief, and may not have converged."""
    if kind.is_sampled:
        return kind.make(method=bf.MCMC(draws=20, chains=3, warmup=20, thin=1))
    return kind.make(max_iter=30) if kind.takes("max_iter") else kind.make()


def answers(model, X, y):
    parts = [model.predict(X), model.log_predictive_density(X, y), model.sample_y(X, 2, 0)]
    if hasattr(model, "posterior_"):
        parts += [model.posterior_.mean, model.posterior_.std, model.posterior_.sample(3, 0)]
    return np.concatenate([np.ravel(part) for part in parts])
