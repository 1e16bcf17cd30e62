"""Fit and predict on a Dask cluster. The rows stay on the workers."""

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import bayesfast as bf

ROWS, ROWS_IN_A_CHUNK = 1_000_000, 250_000
EFFECTS = np.array([1.0, -0.5, 0.0, 0.25])


def main() -> None:
    rng = da.random.default_rng(0)
    X = rng.standard_normal((ROWS, len(EFFECTS)), chunks=(ROWS_IN_A_CHUNK, -1))
    y = 2 + X @ EFFECTS + rng.logistic(size=ROWS, chunks=ROWS_IN_A_CHUNK)
    X, y = dask.persist(X, y)  # a classifier reads them several times

    linear = bf.BayesianLinearRegression().fit(X, y)
    print(linear.posterior_.summary())
    low, high = linear.predict_interval(X).T  # lazy: nothing has been computed yet
    print(f"\n95% intervals cover {((low <= y) & (y <= high)).mean().compute():.1%} of the rows\n")

    logistic = bf.BayesianLogisticRegression().fit(X, y > 2)
    print(logistic.posterior_.summary())


if __name__ == "__main__":
    # For a cluster elsewhere, pass its scheduler's address to Client; its workers need bayesfast.
    cluster = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster):
        main()
