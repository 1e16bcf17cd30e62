"""Every case, with its rivals and its target. A module here adds its `GROUPS` to the run."""

from importlib import import_module
from pkgutil import iter_modules

GROUPS = tuple(
    group
    for module in iter_modules(__path__)
    for group in getattr(import_module(f"{__name__}.{module.name}"), "GROUPS", ())
)
