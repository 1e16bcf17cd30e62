"""Every case, with its rivals and its target. A module here adds its `GROUPS` to the run."""

from importlib import import_module
from pkgutil import iter_modules

FIRST = ("linear", "logistic", "mcmc", "smaller_machines", "forms", "classifiers")
MODULES = dict.fromkeys([*FIRST, *(module.name for module in iter_modules(__path__))])

GROUPS = tuple(
    group
    for name in MODULES
    for group in getattr(import_module(f"{__name__}.{name}"), "GROUPS", ())
)
