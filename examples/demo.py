"""Fit two real data sets, check the uncertainty on held-out rows, then time two large jobs."""

from collections.abc import Callable
from time import perf_counter

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import bayesfast as bf
from bayesfast import reference


def diabetes() -> None:
    print("Diabetes: progression after a year, by Bayesian linear regression\n")
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    model = bf.BayesianLinearRegression().fit(X_train, y_train)
    print(model.posterior_.summary(level=0.95), end="\n\n")
    for level in (0.5, 0.8, 0.95):
        low, high = model.predict_interval(X_test, level=level).T
        covered = np.mean((low <= y_test) & (y_test <= high))
        print(f"{level:.0%} intervals cover {covered:.0%} of {len(y_test)} held-out patients")


def breast_cancer() -> None:
    print("\nBreast cancer: is the tumour benign? Logistic regression by MCMC\n")
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X_train, y_train)
    print(model.posterior_.summary(level=0.95), end="\n\n")
    loss, accuracy = log_loss(y_test, model.predict_proba(X_test)), model.score(X_test, y_test)
    print(f"{len(y_test)} held-out tumours: log loss {loss:.3f}, accuracy {accuracy:.1%}")
    low, high = model.predict_interval(X_test).T
    print(f"Undecided, with ½ inside the 95% interval: {np.sum((low < 0.5) & (high > 0.5))}")


def million_rows() -> None:
    print("\nA linear fit to 1,000,000×50 simulated values, covariance included")
    rng = np.random.default_rng(0)
    X = rng.normal(1.0, 1.0, (1_000_000, 50))
    y = X @ rng.standard_normal(50) + rng.standard_normal(len(X))
    ours, plain = bf.BayesianLinearRegression(), reference.BayesianLinearRegression()
    compare(
        seconds(lambda: ours.fit(X, y).posterior_.cov, repeats=3),
        seconds(lambda: plain.fit(X, y).posterior_.cov, repeats=3),
    )
    gap = np.abs(ours.posterior_.mean - plain.posterior_.mean) / plain.posterior_.std
    print(f"  The means agree to {gap.max():.0e} posterior sds")


def million_steps() -> None:
    print("\nA Metropolis-Hastings chain of 1,000,000 steps, logistic on 1,000×25 simulated values")
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_000, 25))
    y = (rng.logistic(size=len(X)) < X @ rng.normal(0.0, 0.3, 25)).astype(np.float64)
    model = bf.BayesianLogisticRegression(
        prior_precision=1.0,
        fit_intercept=False,
        method=bf.MCMC(sampler="random_walk", chains=1, draws=10_000, thin=100),
        random_state=0,
    )
    density = reference.logistic_log_posterior(X, y, prior_precision=1.0)
    compare(
        seconds(lambda: model.fit(X, y)),
        10 * seconds(lambda: reference.random_walk(density, np.zeros(25), 100_000, 0.035, rng)),
    )
    print("  The reference's time is ten times that of 100,000 steps")


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def compare(ours: float, plain: float) -> None:
    print(f"  bayesfast {ours:.3f} s, NumPy reference {plain:.3f} s: {plain / ours:.1f}× as fast")


if __name__ == "__main__":
    diabetes()
    breast_cancer()
    million_rows()
    million_steps()
