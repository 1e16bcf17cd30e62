"""The input path of all estimators: from what users hold to buffers that the core borrows.

Nothing here looks for NaN or infinity in X, since the core finds them in the pass that it makes
anyway. pandas, polars and pyarrow are imported only once one of their objects turns up.
"""

from .frames import is_dask
from .labels import join_classes, learn_labels, read_labels, read_stream_classes
from .layout import Layout, learn_layout, learn_schema
from .matrix import Columns, Csr, Matrix, count_rows
from .schema import Schema
from .vectors import read_finite_vector, read_vector, read_weights

__all__ = [
    "Columns",
    "Csr",
    "Layout",
    "Matrix",
    "Schema",
    "count_rows",
    "is_dask",
    "join_classes",
    "learn_labels",
    "learn_layout",
    "learn_schema",
    "read_finite_vector",
    "read_labels",
    "read_stream_classes",
    "read_vector",
    "read_weights",
]
