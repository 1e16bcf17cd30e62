"""Parquet files as batches."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

from .. import _arguments as check
from .._extras import require

_BUFFER_BYTES = 1 << 16
_VALUES_IN_A_BATCH = 3_000_000


def parquet_batches(
    path: str | os.PathLike[str],
    target: str,
    columns: Sequence[str] | None = None,
    *,
    sample_weight: str | None = None,
    offset: str | None = None,
    batch_size: int | None = None,
) -> Iterable[tuple[Any, ...]]:
    """The rows of a Parquet file or folder, as batches for ``fit_batches``. Needs pyarrow.

    The result can be read any number of times, and holds only a few batches in memory.

    Parameters
    ----------
    path : str or path
        A file, or a folder that is searched at every depth. Folders named like ``town=Ely`` give
        a column of categories.
    target : str
        The column that holds y.
    columns : list of str, optional
        The columns of X. By default all the others, but for an index that pandas stored.
    sample_weight, offset : str, optional
        The columns that hold these.
    batch_size : int, optional
        The most rows in a batch. By default, enough for about three million values.

    Returns
    -------
    iterable of (X, y), or longer tuples with weights and offsets
        X is a ``pyarrow.RecordBatch``.
    """
    datasets = require("pyarrow.dataset", "parquet")
    folders = datasets.HivePartitioning.discover(infer_dictionary=True)
    dataset = datasets.dataset(os.fspath(path), format="parquet", partitioning=folders)
    if not dataset.files:
        raise ValueError(f"There are no Parquet files in {os.fspath(path)!r}.")
    vectors: list[str | None] = [target, sample_weight, offset]
    while len(vectors) > 1 and vectors[-1] is None:
        vectors.pop()
    features = _features(dataset.schema, columns, vectors)
    if batch_size is None:
        batch_size = max(256, _VALUES_IN_A_BATCH // (len(features) + len(vectors)))
    return _ParquetBatches(dataset, features, vectors, check.count(batch_size, "batch_size"))


@dataclass(frozen=True)
class _ParquetBatches:
    dataset: Any
    features: list[str]
    vectors: list[str | None]
    batch_size: int

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        # pyarrow's own scanner reads ahead without limit when its consumer is the slower.
        batches = chain.from_iterable(map(self._read_file, self.dataset.get_fragments()))
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(next, batches, None)
            while (batch := upcoming.result()) is not None:
                upcoming = reader.submit(next, batches, None)
                vectors = (None if name is None else batch[name] for name in self.vectors)
                yield batch.select(self.features), *vectors

    def _read_file(self, fragment: Any) -> Iterator[Any]:
        arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
        keys = require("pyarrow.dataset", "parquet").get_partition_keys
        in_path = keys(fragment.partition_expression)
        names = {name for name in self.features + self.vectors if name is not None}
        # Buffering ahead would keep all that was read of a file until its end.
        with parquet.ParquetFile(
            fragment.path,
            filesystem=fragment.filesystem,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES,
        ) as file:
            stored = names & set(file.schema_arrow.names)
            if missing := sorted(names - stored - set(in_path)):
                raise ValueError(f"The file {fragment.path!r} has no column {missing[0]!r}.")
            for batch in file.iter_batches(self.batch_size, columns=sorted(stored)):
                for name in names - stored:
                    level = arrow.repeat(in_path[name], batch.num_rows).dictionary_encode()
                    batch = batch.append_column(name, level)
                yield batch


def _features(schema: Any, columns: Sequence[str] | None, vectors: list[str | None]) -> list[str]:
    if isinstance(columns, str):
        raise TypeError(f"columns must be a list of names, such as [{columns!r}].")
    if columns is None:
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        columns = [name for name in schema.names if name not in vectors + index]
    features = list(columns)
    for name in [vectors[0], *filter(None, vectors[1:]), *features]:
        if name not in schema.names:
            known = check.listing(schema.names)
            raise ValueError(f"The Parquet data have no column {name!r}. They have {known}.")
    if vectors[0] in features:
        raise ValueError(f"The target {vectors[0]!r} cannot be among the columns of X too.")
    if not features:
        raise ValueError("There is no column for X beside the target.")
    return features
