"""Simulation-based calibration (Talts et al. 2018).

Draw coefficients from the prior and data from them. If the sampler is exact, the rank of the true
value among independent posterior draws is uniform.
"""

import warnings
from time import perf_counter

import numpy as np
from scipy.special import expit
from scipy.stats import chisquare
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from benches.case import Array
from benches.markdown import duration, verdict

TITLE = "Simulation-based calibration of logistic MCMC"
# Few rows keep the posterior skewed; subsampling needs more before it reads only some of them.
# Thinning makes the kept draws nearly independent, which the test assumes.
ROWS_AND_THINNING = {
    "random_walk": (30, 60),
    "independence": (30, 15),
    "hamiltonian": (30, 5),
    "subsampling": (1_000, 15),
}
COLUMNS, PRIOR_SD = 3, 1.5
REPLICATIONS, CHAINS, DRAWS, BINS = 4_000, 3, 33, 20  # 99 draws give 100 ranks, five to a bin
LEVEL = 0.001


def table() -> list[list[str]]:
    warnings.simplefilter("ignore", ConvergenceWarning)  # the ESS of 99 draws is always short
    lines = [["Sampler", "Data", "Fits", "Time", "χ² p: coefficients, log likelihood", "Uniform"]]
    for sampler, (rows, _) in ROWS_AND_THINNING.items():
        start = perf_counter()
        p_values = uniformity(sampler, REPLICATIONS, BINS)
        lines.append(
            [
                *(sampler, f"{rows:,}×{COLUMNS}", f"{REPLICATIONS:,}"),
                duration(perf_counter() - start),
                ", ".join(f"{p:.2g}" for p in p_values),
                verdict(f"all above {LEVEL}", min(p_values) > LEVEL),
            ]
        )
    return lines


def uniformity(sampler: str, replications: int, bins: int) -> list[float]:
    """The χ² p-value of the ranks of each coefficient, and of the log likelihood."""
    (rows, thin), rng = ROWS_AND_THINNING[sampler], np.random.default_rng(0)
    method = bf.MCMC(sampler=sampler, chains=CHAINS, draws=DRAWS, thin=thin, warmup=300)
    ranks = np.array([_ranks(method, rows, rng) for _ in range(replications)])
    binned = ranks * bins // (CHAINS * DRAWS + 1)
    return [chisquare(np.bincount(column, minlength=bins)).pvalue for column in binned.T]


def _ranks(method: "bf.MCMC", rows: int, rng: np.random.Generator) -> Array:
    X = rng.normal(0.5, 1.0, (rows, COLUMNS))
    y = np.zeros(rows)
    # Redrawing until both classes occur selects on the data alone, so posteriors are unchanged.
    while y.min() == y.max():
        truth = rng.normal(0.0, PRIOR_SD, COLUMNS)
        y = (rng.random(rows) < expit(X @ truth)).astype(np.float64)
    model = bf.BayesianLogisticRegression(
        prior_precision=PRIOR_SD**-2, fit_intercept=False, method=method, random_state=rng
    )
    points = np.vstack([truth, *model.fit(X, y).posterior_.draws])
    # The coefficients' ranks alone would pass a sampler that returned the prior.
    scores = points @ X.T
    quantities = np.column_stack([points, scores @ y - np.logaddexp(0.0, scores).sum(axis=1)])
    return np.sum(quantities[1:] < quantities[0], axis=0)
