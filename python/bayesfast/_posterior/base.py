"""The interface of every posterior."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, Self

from .._arguments import Floats, RandomState
from .._input import Schema
from .._state import State, stamp, unstamp
from .summary import Summary


def read_only(array: Floats) -> Floats:
    array.setflags(write=False)
    return array


class Posterior(ABC):
    """A distribution over the intercept (first, if there is one) and the coefficients.

    It is immutable: fitting the model again, or adding rows, makes a new one.
    """

    _kinds: ClassVar[dict[str, type["Posterior"]]] = {}
    _kind: ClassVar[str]
    _schema: Schema

    def __init_subclass__(cls, kind: str) -> None:
        cls._kind, Posterior._kinds[kind] = kind, cls

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters' names."""
        return ("intercept",) * self._has_intercept + self._schema.names

    @property
    @abstractmethod
    def mean(self) -> Floats:
        """The means, of shape (p,)."""

    @property
    @abstractmethod
    def std(self) -> Floats:
        """The standard deviations, of shape (p,)."""

    @property
    @abstractmethod
    def cov(self) -> Floats:
        """The covariance matrix, of shape (p, p), built when first asked for."""

    @abstractmethod
    def interval(self, level: float = 0.95) -> Floats:
        """Central credible intervals, of shape (p, 2)."""

    @abstractmethod
    def sample(self, size: int, random_state: RandomState = None) -> Floats:
        """Draws, of shape (size, p)."""

    def summary(self, level: float = 0.95) -> Summary:
        """A table with a row for each parameter and intervals at the given level."""
        low, high = self.interval(level).T
        percent = 50 * (1 - level)
        columns = {
            "mean": self.mean,
            "sd": self.std,
            f"{percent:g}%": low,
            f"{100 - percent:g}%": high,
        }
        return Summary(self.names, columns | self._diagnostic_columns(), self._notes())

    def _diagnostic_columns(self) -> dict[str, Floats]:
        return {}

    def _notes(self) -> tuple[str, ...]:
        return ()

    @property
    def _predictors(self) -> int:
        """How many linear predictors the parameters make up."""
        return 1

    @cached_property
    def _has_intercept(self) -> bool:
        return len(self.mean) > self._predictors * self._schema.n_columns

    def _to_state(self) -> State:
        return {"kind": self._kind, "schema": self._schema.to_state(), **self._own_state()}

    @abstractmethod
    def _own_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self: ...

    @staticmethod
    def _from_state(state: State) -> "Posterior":
        return Posterior._kinds[state["kind"]]._from_own_state(
            Schema.from_state(state["schema"]), state
        )

    def __getstate__(self) -> State:
        return stamp(self._to_state())

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(self._from_state(unstamp(state)).__dict__)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A posterior is immutable.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.mean)} parameters; see .summary()>"
