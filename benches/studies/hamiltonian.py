"""Our lock-step Hamiltonian sampler against the nuts-rs crate, which nutpie wraps.

Both would call the same gradient, so they are compared by gradients for each effective draw, and
nuts-rs is handed the same Laplace whitening. Warm-up is left out on both sides.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer

import bayesfast as bf
from benches.case import Data
from benches.data import classification
from benches.draws import summarise
from benches.markdown import number
from benches.priors import nuts_design

TITLE = "Gradients for each effective draw: our Hamiltonian sampler and nuts-rs"


def table() -> list[list[str]]:
    X, y = load_breast_cancer(return_X_y=True)
    data_sets = {
        "breast cancer 569×30": Data(X, y.astype(np.float64)),
        "100×20": classification(100, 20),
        "1,000×25": classification(1_000, 25),
        "500×100": classification(500, 100),
    }
    lines = [["Data", "bayesfast", "nuts-rs", "Ratio"]]
    for name, data in data_sets.items():
        ours, theirs = _our_cost(data), _cost_of_nuts(data)
        lines.append([name, number(ours), number(theirs), f"{number(theirs / ours)}×"])
    return lines


def _our_cost(data: Data) -> float:
    model = bf.BayesianLogisticRegression(method=bf.MCMC(sampler="hamiltonian"), random_state=0)
    posterior = model.fit(data.X, data.y).posterior_
    steps = posterior.draws[..., 0].size * posterior.thin
    return steps * posterior.rows_per_step / len(data.y) / summarise(posterior.draws).least_ess


def _cost_of_nuts(data: Data) -> float:
    from benches.adapters.nutpie import log_density, sampler

    design = nuts_design(data.X, unit_prior=False)
    laplace = bf.BayesianLogisticRegression(method="laplace").fit(data.X, data.y).posterior_
    from_user = np.linalg.inv(design.to_user).T
    mode, root = from_user @ laplace.mean, from_user @ np.linalg.cholesky(laplace.cov)
    arguments = (np.asfortranarray(design.X), data.y, design.precision)

    def whitened(point):
        value, gradient = log_density(mode + root @ point, *arguments)
        return value, gradient @ root

    trace = sampler(whitened, len(mode), low_rank=False)()
    draws = (mode + trace.posterior["point"].values @ root.T) @ design.to_user
    return float(trace.sample_stats["n_steps"].sum()) / summarise(draws).least_ess
