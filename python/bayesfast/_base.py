"""What all estimators share: one fitted record, replaced whole, and the attributes read from it."""

import os
from collections.abc import Callable
from threading import Lock
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from . import _core
from ._arguments import Floats
from ._input import Array, Matrix, Schema
from ._saving import FilePath, exported_estimators, write_state
from ._state import State, stamp, unstamp


class Fitted(Protocol):
    @property
    def schema(self) -> Schema: ...

    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...


FittedT = TypeVar("FittedT", bound=Fitted)

_storing = Lock()
if hasattr(os, "register_at_fork"):  # so that no child inherits it locked
    os.register_at_fork(
        before=_storing.acquire, after_in_parent=_storing.release, after_in_child=_storing.release
    )


class Estimator(BaseEstimator, Generic[FittedT]):  # type: ignore[misc]
    """A fit is stored in one assignment, so a failed call leaves the model as it was."""

    _fitted_type: ClassVar[type[Fitted]]
    _fitted: FittedT | None = None

    @property
    def _fit(self) -> FittedT:
        if self._fitted is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def n_features_in_(self) -> int:
        """The number of columns of X, before categories are expanded."""
        return self._fit.schema.n_features_in

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns of X, if it had any."""
        names = self._fit.schema.feature_names_in
        if names is None:
            raise AttributeError("feature_names_in_ is defined only when X has column names.")
        return names

    def save(self, path: FilePath) -> None:
        """Write the arguments and the fit to a file that `bayesfast.load` opens.

        The file holds plain arrays and JSON, and no code. It replaces any file at ``path`` whole,
        or not at all. A model that is loaded from it takes more rows exactly as this one would.

        Parameters
        ----------
        path : str or path

        Raises
        ------
        TypeError
            If an argument is a function, or the model is of a subclass. Pickle such models.
        """
        name = type(self).__name__
        if exported_estimators().get(name) is not type(self):
            raise TypeError(
                f"save cannot write a {name}, which is not one of bayesfast's own estimators: a "
                "saved model holds only data, never code. Pickle it instead."
            )
        arguments = self.get_params(deep=False)
        write_state({"estimator": name} | self.__getstate__() | {"attributes": arguments}, path)

    def _read(self, X: object, fit: FittedT, once: bool = False) -> Matrix:
        return fit.schema.read(X, type(self).__name__, once)

    def _predictors_under(self, draws: Floats, X: object, rng: np.random.Generator) -> Floats:
        """Each row's linear predictor for each draw of the coefficients."""
        return _core.predict_draws(draws, self._read(X, self._fit))

    def _update(self, step: Callable[[FittedT | None], FittedT]) -> None:
        """Replaces the fit by a function of it, starting again if another thread got in first."""
        earlier = self._fitted
        while not self._replace(earlier, step(earlier)):
            earlier = self._fitted

    def _replace(self, earlier: FittedT | None, later: FittedT) -> bool:
        """Stores a fit, unless another thread has replaced the one that it was made from."""
        with _storing:
            if is_current := self._fitted is earlier:
                self._fitted = later
        return is_current

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> State:
        attributes = dict(self.__dict__)
        fitted = attributes.pop("_fitted", None)
        return stamp({"attributes": attributes, "fitted": fitted and fitted.to_state()})

    def __setstate__(self, state: State) -> None:
        state = unstamp(state)
        # An argument that was added after the model was saved takes its default.
        defaults = getattr(type(self).__init__, "__kwdefaults__", None) or {}
        self.__dict__.update(defaults | state["attributes"])
        if state["fitted"] is not None:
            self._fitted = self._fit_from_state(state["fitted"])

    @classmethod
    def _fit_from_state(cls, state: State) -> Any:
        return cls._fitted_type.from_state(state)
