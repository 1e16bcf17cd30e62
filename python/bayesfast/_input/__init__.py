"""The input path of all estimators: from what users hold to buffers that the core borrows.

Nothing here looks for NaN or infinity in X, since the core finds them in the pass that it makes
anyway. pandas, polars and pyarrow are imported only once one of their objects turns up.
"""

from .labels import learn_labels, read_labels, read_stream_classes
from .matrix import Columns, Csr, Matrix, count_rows
from .schema import Schema, learn_schema
from .vectors import read_finite_vector, read_vector, read_weights

__all__ = [
    "Columns",
    "Csr",
    "Matrix",
    "Schema",
    "count_rows",
    "learn_labels",
    "learn_schema",
    "read_finite_vector",
    "read_labels",
    "read_stream_classes",
    "read_vector",
    "read_weights",
]
