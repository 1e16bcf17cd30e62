"""Optional dependencies, imported when they are first needed."""

from importlib import import_module
from types import ModuleType


def require(module_name: str, extra: str) -> ModuleType:
    """The module, or an ImportError that names the extra which brings it."""
    try:
        return import_module(module_name)
    except ImportError as error:
        # The name bayesfast on PyPI belongs to another project, so the hint installs from a clone.
        raise ImportError(
            f"This needs {module_name}, which could not be imported ({error}). It comes with "
            f"bayesfast's {extra!r} extra: in a clone of bayesfast, run pip install '.[{extra}]'."
        ) from error
