"""Models in files of plain arrays and JSON. docs/saving.md describes the format."""

from .archive import FilePath, write_state
from .loading import exported_estimators, load

__all__ = ["FilePath", "exported_estimators", "load", "write_state"]
