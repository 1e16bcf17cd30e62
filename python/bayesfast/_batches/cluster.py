"""Dask arrays and frames as a source: each partition is read where it lies, and sums form a tree.

Every task is a pure function of its inputs, so Dask can run it again if a worker is lost.
"""

from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any, cast
from uuid import uuid4

import numpy as np

from .._cached import cached_property
from .._extras import require
from .._input import is_dask
from .source import Batch, Source, Total, add_up, located, some_rows

_BRANCHES = 8


class Partitions:
    """The rows of X in blocks, and vectors with one value a row, cut in the same places."""

    def __init__(self, X: Any, vectors: dict[str, Any]) -> None:
        if getattr(X, "ndim", None) != 2 or not hasattr(X, "to_delayed"):
            raise ValueError(f"X must be a Dask data frame or a 2D Dask array, not {X!r}.")
        self.X = _whole_rows(X)
        self.constants = {name: value for name, value in vectors.items() if np.ndim(value) == 0}
        self._blocks = {"X": _blocks(self.X)}
        for name, values in vectors.items():
            if name not in self.constants:
                self._blocks[name] = self._aligned(values, name)

    def tasks(self, name: str, work: Callable[..., Any], *shared_keys: str) -> dict[Any, Any]:
        """For each block, ``work(*shared, X=..., **vectors)``."""
        call = partial(_call, work, list(self._blocks), self.constants)
        return {
            (name, index): (partial(call, index), *shared_keys, *(block.key for block in blocks))
            for index, blocks in enumerate(zip(*self._blocks.values(), strict=True))
        }

    def graph(self, name: str, tasks: dict[Any, Any]) -> Any:
        inputs = [blocks[0] for blocks in self._blocks.values()]  # each carries its whole graph
        graphs = require("dask.highlevelgraph", "dask").HighLevelGraph
        return graphs.from_collections(name, tasks, dependencies=inputs)

    @property
    def chunks(self) -> tuple[float, ...]:
        """The rows in each block, or NaN where only computing would tell."""
        return tuple(self.X.chunks[0] if _is_array(self.X) else [np.nan] * len(self._blocks["X"]))

    @cached_property
    def _lengths(self) -> tuple[float, ...]:
        if not isnan(sum(self.chunks)):
            return self.chunks
        lengths = [block.shape[0] for block in self._blocks["X"]]
        return tuple(require("dask", "dask").compute(*lengths))

    def _aligned(self, values: Any, name: str) -> list[Any]:
        arrays = require("dask.array", "dask")
        if not is_dask(values):
            values = arrays.from_array(np.asanyarray(values), chunks=-1, name=False)
        elif not _is_array(values) or isnan(values.shape[0] + sum(self.chunks)):
            blocks = _blocks(values := _whole_rows(values))
            if len(blocks) == len(self.chunks):
                return blocks  # if two lengths differ after all, reading them says so
            values = values.copy() if _is_array(values) else values.map_partitions(np.asarray)
            values.compute_chunk_sizes()
        if len(values) != sum(self._lengths):
            raise ValueError(f"X has {sum(self._lengths)} rows, but {name} has {len(values)}.")
        return _blocks(values.rechunk((self._lengths, *values.shape[1:])))


def open_dask(X: object, y: object, sample_weight: object = None, offset: object = None) -> Source:
    """The rows of a Dask X. The vectors may be Dask collections too, or be in memory."""
    return _Cluster(Partitions(X, {"y": y, "sample_weight": sample_weight, "offset": offset}))


class _Cluster:
    def __init__(self, partitions: Partitions) -> None:
        self._partitions = partitions

    def reduce(self, step: Callable[[Batch], Total]) -> Total:
        name = unique_name("add")
        tasks = self._partitions.tasks(unique_name("summarise"), partial(_apply, step))
        keys = list(tasks)
        while len(keys) > 1:
            groups = [keys[start : start + _BRANCHES] for start in range(0, len(keys), _BRANCHES)]
            sums = {(name, len(tasks) + at): (add_up, group) for at, group in enumerate(groups)}
            tasks, keys = tasks | sums, list(sums)
        graph = self._partitions.graph(name, tasks)
        total = require("dask.delayed", "dask").Delayed(keys[0], graph, layer=name).compute()
        return some_rows(cast(Total | None, total))


def compute_together(vectors: tuple[Any, ...]) -> tuple[Any, ...]:
    """The vectors in memory. Arrays and series are computed in one graph, so their rows pair up."""
    lazy = {place: _blocks(vector) for place, vector in enumerate(vectors) if is_dask(vector)}
    (blocks,) = require("dask", "dask").compute(lazy)
    return tuple(
        np.concatenate(list(map(np.asarray, blocks[place]))) if place in lazy else vector
        for place, vector in enumerate(vectors)
    )


def unique_name(verb: str) -> str:
    return f"bayesfast-{verb}-{uuid4().hex}"


def _call(
    work: Callable[..., Any], names: list[str], constants: dict[str, Any], index: int, *values: Any
) -> Any:
    shared, blocks = values[: -len(names)], values[-len(names) :]
    with located("partition", index):
        return work(*shared, **dict(zip(names, blocks, strict=True)), **constants)


def _apply(step: Callable[[Batch], Total], **parts: Any) -> Total | None:
    batch = Batch(**parts)
    return None if batch.n_rows == 0 else step(batch)


def _is_array(values: Any) -> bool:
    return isinstance(values, require("dask.array", "dask").Array)


def _whole_rows(values: Any) -> Any:
    return values.rechunk({1: -1}) if _is_array(values) and values.numblocks[1:] > (1,) else values


def _blocks(values: Any) -> list[Any]:
    # Optimised one at a time, X and y would each redo the work that they share, and after a
    # shuffle their rows could then come in different orders.
    blocks = values.to_delayed(optimize_graph=False)
    return list(blocks.ravel() if _is_array(values) else blocks)
