"""Fits from Parquet and on a Dask cluster, beside the least that the data alone would cost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import bayesfast as bf
from benches.data import regression
from benches.markdown import duration, verdict
from benches.timing import timed

TITLE = "Linear fits from Parquet and on Dask"
ROWS, COLUMNS, PARTS = 8_000_000, 20, 16
RUNS = 5


def table() -> list[list[str]]:
    header = ["Job", "bayesfast", "Peer", "Its time", "Ours over its", "Error in the means"]
    data = regression(ROWS, COLUMNS)
    expected = bf.BayesianLinearRegression().fit(data.X, data.y).posterior_
    return [header, _parquet(data.X, data.y, expected), _dask(data.X, data.y, expected)]


def _parquet(X: Any, y: Any, expected: Any) -> list[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{part:02}.parquet") for part in range(PARTS)]
        for path, rows, targets in zip(paths, np.split(X, PARTS), np.split(y, PARTS), strict=True):
            columns = {f"x{j}": column for j, column in enumerate(rows.T)}
            pq.write_table(pa.table(columns | {"y": targets}), path)
        batches = bf.parquet_batches(folder, "y")
        size = len(next(iter(batches))[1])

        def read() -> None:
            for path in paths:
                for _ in pq.ParquetFile(path, pre_buffer=False).iter_batches(size):
                    pass

        fit = partial(bf.BayesianLinearRegression().fit_batches, batches)
        return _compare("Parquet", fit, "pyarrow, reading alone", read, 1.3, expected)


def _dask(X: Any, y: Any, expected: Any) -> list[str]:
    import dask.array as da
    from dask.distributed import Client, LocalCluster

    def spread(values: Any) -> Any:
        parts = np.split(values, PARTS)
        futures = zip(client.scatter(parts), parts, strict=True)
        blocks = [da.from_delayed(future, part.shape, float) for future, part in futures]
        return da.concatenate(blocks).persist()

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        X, y = spread(X), spread(y)
        fit, peer = partial(bf.BayesianLinearRegression().fit, X, y), "`(X.T @ X).compute()`"
        return _compare("Dask", fit, peer, lambda: (X.T @ X).compute(), 1.0, expected)


def _compare(
    job: str, fit: Callable[[], Any], name: str, peer: Callable[[], Any], most: float, expected: Any
) -> list[str]:
    ours, theirs = np.min([[timed(fit)[0], timed(peer)[0]] for _ in range(RUNS)], axis=0)
    error = np.abs((fit().posterior_.mean - expected.mean) / expected.std).max()
    ratio = f"{ours / theirs:.2f} ({verdict(f'at most {most:g}', ours <= most * theirs)})"
    title = f"{job}, {ROWS:,}×{COLUMNS}"
    return [title, duration(ours), name, duration(theirs), ratio, f"{error:.0e} sd"]
