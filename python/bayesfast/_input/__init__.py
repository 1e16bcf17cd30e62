"""The input path of all estimators: from what users hold to buffers that the core borrows.

Nothing here looks for NaN or infinity in X, since the core finds them in the pass that it makes
anyway. pandas, polars and pyarrow are imported only once one of their objects turns up.
"""

from .frames import is_dask, unwrap_model_matrix
from .labels import join_classes, learn_labels, read_labels, read_stream_classes
from .layout import Layout, learn_layout, learn_schema
from .matrix import Array, Columns, Csr, Matrix, count_rows
from .rows import as_public, by_rows, ensure_usable, numbers_in_a_row, slice_rows, take_rows
from .schema import Schema
from .sparse import as_csr
from .vectors import read_finite_vector, read_offset, read_vector, read_weights

__all__ = [
    "Array",
    "Columns",
    "Csr",
    "Layout",
    "Matrix",
    "Schema",
    "as_csr",
    "as_public",
    "by_rows",
    "count_rows",
    "ensure_usable",
    "is_dask",
    "join_classes",
    "learn_labels",
    "learn_layout",
    "learn_schema",
    "numbers_in_a_row",
    "read_finite_vector",
    "read_labels",
    "read_offset",
    "read_stream_classes",
    "read_vector",
    "read_weights",
    "slice_rows",
    "take_rows",
    "unwrap_model_matrix",
]
