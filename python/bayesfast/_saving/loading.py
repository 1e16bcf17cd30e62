"""From a file to an estimator. The file picks one of the exported estimators, and nothing else."""

from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator

from .._state import NewerModelError
from .archive import FilePath, read_state


def load(path: FilePath) -> Any:
    """The model that ``model.save(path)`` wrote, in this release or in any earlier one.

    Nothing in the file is imported, unpickled or run.

    Parameters
    ----------
    path : str or path

    Raises
    ------
    ValueError
        If the file is truncated or damaged, is not a saved model, or needs a later release.
    MemoryError
        If the model is too large for the memory that is free.
    """
    with read_state(path) as state:
        name, arguments = state["estimator"], state["attributes"]
        kind = exported_estimators().get(name)
        unknown = [name] if kind is None else sorted({*arguments} - {*signature(kind).parameters})
        if kind is None or unknown:
            raise NewerModelError(
                f"This model was saved by bayesfast {state['version']} and uses {unknown[0]!r}, "
                "which this release does not have. Upgrade bayesfast."
            )
        model = kind.__new__(kind)
        model.__setstate__(state)
        return model


def exported_estimators() -> dict[str, Any]:
    import bayesfast  # which imports this module

    exports = {name: getattr(bayesfast, name) for name in bayesfast.__all__}
    return {
        name: kind
        for name, kind in exports.items()
        if isinstance(kind, type) and issubclass(kind, BaseEstimator)
    }
