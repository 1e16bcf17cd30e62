"""Simulation-based calibration (Talts et al. 2018) of the Gibbs samplers, and their coverage.

Draw everything from the prior, and data from that. If the sampler is exact, the rank of each true
value among independent posterior draws is uniform. The flat intercept and p(σ) ∝ 1/σ cannot be
drawn from, but they are the invariant prior, so ranks are uniform at any fixed values of the two.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import chisquare
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from benches.case import Array
from benches.markdown import verdict

TITLE = "Calibration of the Gibbs samplers, and default coverage, on data from each model"
PAGE = "docs/shrinkage.md"
MODELS: dict[str, Callable] = {
    "horseshoe": bf.ShrinkageRegression,
    "laplace": partial(bf.ShrinkageRegression, prior="laplace"),
    "student_t": partial(bf.ShrinkageRegression, prior="student_t"),
    "spike_slab": bf.SpikeSlabRegression,
    "ridge": partial(
        bf.BayesianRidge, method="mcmc", prior_hyperprior=(2, 1), noise_hyperprior=(3, 2)
    ),
}
SHAPES = {"tall": (14, 4), "wide": (8, 14)}
RANKED = bf.MCMC(chains=1, draws=19, thin=12, warmup=100)
BINS, LEVEL = 10, 1e-4
REPLICATIONS, DEFAULT_FITS, NEW_ROWS = 600, 40, 20


def table() -> list[list[str]]:
    lines = [["Model", "Data", "Least χ² p of the ranks", "95% coverage: coefficients", "new rows"]]
    for name in MODELS:
        for shape in SHAPES.values():
            least = min(uniformity(name, shape, REPLICATIONS))
            shares = coverage(name, shape, DEFAULT_FITS)
            lines.append(
                [
                    *(name, "{}×{}".format(*shape)),
                    f"{least:.2g} ({verdict(f'above {LEVEL}', least > LEVEL)})",
                    *(f"{share:.1%} ({verdict('85%', share >= 0.85)})" for share in shares),
                ]
            )
    return lines


def uniformity(name: str, shape: tuple[int, int], replications: int) -> list[float]:
    """χ² p-values for the intercept, two coefficients, the hyperparameters and the likelihood."""
    rng = np.random.default_rng(0)
    # The ESS of so few draws is always short.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        ranks = np.array([_ranks(name, shape, rng) for _ in range(replications)])
    binned = ranks * BINS // (RANKED.draws + 1)
    return [chisquare(np.bincount(column, minlength=BINS)).pvalue for column in binned.T]


def coverage(name: str, shape: tuple[int, int], fits: int, **options: object) -> Array:
    """The shares of coefficients, and of new observations, inside their 95% intervals."""
    rng, (rows, columns), shares = np.random.default_rng(0), shape, []
    for _ in range(fits):
        X, y, truth, _ = simulate(name, rows, columns, rng, NEW_ROWS)
        model = MODELS[name](random_state=rng, **options).fit(X[:rows], y[:rows])
        found = (model.posterior_.interval(), truth), (model.predict_interval(X[rows:]), y[rows:])
        shares.append([np.mean((ends[:, 0] <= x) & (x <= ends[:, 1])) for ends, x in found])
    return np.mean(shares, axis=0)


def simulate(
    name: str, rows: int, columns: int, rng: np.random.Generator, new_rows: int = 0
) -> tuple[Array, Array, Array, dict[str, float]]:
    """Correlated columns, y, the intercept and coefficients, and the hyperparameters."""
    X = rng.normal(0.5, 1.0, (rows + new_rows, columns))
    X += 1.5 * rng.normal(size=(len(X), 1))
    deviations, hyper = _draw_prior(name, rows, columns, rng)
    truth = np.append(1.0, rng.normal(0.0, deviations) / X[:rows].std(axis=0))
    return X, rng.normal(truth[0] + X @ truth[1:], hyper["noise_sd"]), truth, hyper


def _draw_prior(
    name: str, rows: int, columns: int, rng: np.random.Generator
) -> tuple[Array, dict[str, float]]:
    """The sd of each standardised coefficient, and the hyperparameters."""
    if name == "ridge":
        prior, noise = rng.gamma(2), rng.gamma(3) / 2
        return np.full(columns, prior**-0.5), {"noise_sd": noise**-0.5, "prior_precision": prior}
    if name == "spike_slab":
        share, variance = rng.beta(1, columns), 1 / rng.exponential()
        hyper = {"noise_sd": 1.0, "inclusion_prior": share, "slab_variance": variance}
        return np.sqrt(variance) * (rng.random(columns) < share), hyper
    odds, freedom = max(columns / 5 - 1, 1) ** -1, np.clip(columns / (rows - 1), 1, 5)
    is_student = name == "student_t"
    size = rng.standard_t(freedom) * odds**0.5 if is_student else rng.standard_cauchy() * odds
    sparse = abs(size) / np.sqrt(rows - 1)
    scale, own = {
        "horseshoe": (sparse, rng.standard_cauchy(columns) ** 2),
        "student_t": (sparse, 1 / rng.exponential(size=columns)),
        # If τ√(2d) is half-t with 2 degrees of freedom, log(1 + 1/(dτ²)) is exponential.
        "laplace": ((columns * np.expm1(rng.exponential(2))) ** -0.5, rng.exponential(2, columns)),
    }[name]
    return scale * np.sqrt(own), {"noise_sd": 1.0, "global_scale": scale}


def _ranks(name: str, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    X, y, truth, hyper = simulate(name, *shape, rng)
    posterior = MODELS[name](method=RANKED, random_state=rng).fit(X, y).posterior_
    points = np.vstack([truth, *posterior.draws])
    scales = {key: np.append(value, posterior.hyper_draws[key]) for key, value in hyper.items()}
    # The parameters' ranks alone would pass a sampler that returned the prior.
    errors = (y - points[:, :1] - points[:, 1:] @ X.T) / scales["noise_sd"][:, None]
    quantities = np.column_stack([points[:, :3], *scales.values(), np.sum(errors**2, axis=1)])
    below, tied = (np.sum(test(quantities[1:], quantities[0]), 0) for test in (np.less, np.equal))
    return below + rng.integers(tied + 1)
