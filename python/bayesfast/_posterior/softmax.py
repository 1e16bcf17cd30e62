"""A Gaussian posterior over the coefficients of more than two classes."""

from typing import Self

from .. import _core
from .._cached import cached_property
from .._input import Schema
from .._state import State
from .gaussian import GaussianPosterior


class SoftmaxPosterior(GaussianPosterior, kind="softmax"):
    """The parameters run class by class, named ``class:column``. The intercepts sum to zero."""

    _classes: tuple[str, ...]

    def __init__(self, schema: Schema, gaussian: _core.Gaussian, classes: tuple[str, ...]) -> None:
        self.__dict__.update(_schema=schema, _gaussian=gaussian, _classes=classes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters' names."""
        columns = ("intercept",) * self._has_intercept + self._schema.names
        return tuple(f"{label}:{column}" for label in self._classes for column in columns)

    @property
    def _predictors(self) -> int:
        return len(self._classes)

    def _own_state(self) -> State:
        return super()._own_state() | {"classes": list(self._classes)}

    @classmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self:
        gaussian = _core.Gaussian.from_state(state["gaussian"], schema.n_columns)
        return cls(schema, gaussian, tuple(state["classes"]))
