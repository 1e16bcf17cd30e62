"""Measurements with a table of their own shape.

Each module has a `TITLE` and a `table()`. One whose figures belong to another page of the manual
names that as its `PAGE`, and runs only when it is asked for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    table: Callable[[], list[list[str]]]  # the header, then the rows
    is_elsewhere: bool


def _study(name: str) -> Study:
    module = import_module(f"{__name__}.{name}")
    return Study(name.replace("_", "-"), module.TITLE, module.table, hasattr(module, "PAGE"))


STUDIES = tuple(_study(module.name) for module in iter_modules(__path__))
