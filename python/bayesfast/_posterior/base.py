"""The interface of every posterior."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

from .._arguments import Floats, RandomState
from .._cached import cached_property
from .._input import Schema
from .._input.arrays import aligned
from .._state import State, check_shape, stamp, unstamp
from . import export
from .background import Background, Tally
from .summary import Summary
from .weights import read_contrasts


def read_only(array: Floats) -> Floats:
    array = aligned(array)
    array.setflags(write=False)
    return array


class Posterior(ABC):
    """A distribution over the intercept (first, if there is one) and the coefficients.

    It is immutable: fitting the model again, or adding rows, makes a new one.
    """

    _kinds: ClassVar[dict[str, type["Posterior"]]] = {}
    _kind: ClassVar[str]
    _schema: Schema
    _recall: Callable[[], Background] = Background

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
        """Central credible intervals, of shape (p, 2).

        Parameters
        ----------
        level : float, default 0.95
            The probability within each interval.
        """

    @abstractmethod
    def sample(self, size: int, random_state: RandomState = None) -> Floats:
        """Draws, of shape (size, p).

        Parameters
        ----------
        size : int
        random_state : int, Generator or None
        """

    def summary(self, level: float = 0.95) -> Summary:
        """A table with a row for each parameter, above the noise sd and the prior in force.

        Parameters
        ----------
        level : float, default 0.95
            The probability within each central interval.
        """
        low, high = self.interval(level).T
        columns = {
            "mean": self.mean,
            "sd": self.std,
            f"{100 * level:.12g}% low": low,
            f"{100 * level:.12g}% high": high,
            "P(>0)": self._chance_positive(),
        }
        notes = self._notes()
        if prior := self._background.prior:
            intercept = f"; {self._background.intercept} on the intercept" * self._has_intercept
            notes += (f"Prior: {prior}{intercept}",)
        return Summary(self.names, columns | self._diagnostic_columns(), notes)

    def contrast(self, weights: object) -> "Posterior":
        """The joint posterior of linear combinations of the parameters, of the same kind as this.

        Parameters
        ----------
        weights : dict, array-like of shape (p,) or (k, p), list of dicts, or dict of dicts
            ``{"a": 1, "b": -1}`` is a − b. A vector follows `names`, so it starts with the
            intercept. The other forms give k combinations, which a dict of dicts also names.
        """
        labels, matrix = read_contrasts(weights, self.names)
        combined = self._combined(Schema(len(labels), labels), matrix)
        combined._remember(self._background)
        return combined

    def to_arviz(self, draws: int = 1000, chains: int = 4, random_state: RandomState = None) -> Any:
        """Draws as ArviZ holds them: an ``InferenceData`` for 0.23, or a ``DataTree`` for 1.x.

        The parameters are the variable "coef", along a dimension "term" that holds their names.
        The noise sd and hyperparameters, where they are uncertain, are variables beside it.

        Parameters
        ----------
        draws, chains, random_state
            The independent draws to make. A sampled posterior gives its own chains instead.
        """
        return export.to_arviz(self.names, *self._chains(draws, chains, random_state))

    @abstractmethod
    def _chance_positive(self) -> Floats: ...

    @abstractmethod
    def _combined(self, schema: Schema, weights: Floats) -> "Posterior": ...

    @abstractmethod
    def _chains(
        self, draws: int, chains: int, random_state: RandomState
    ) -> tuple[Floats, dict[str, Floats]]:
        """Draws of the parameters and of anything else, each starting (chain, draw)."""

    @cached_property
    def _background(self) -> Background:
        return self._recall()

    def _describe(
        self, prior: str, tally: Tally | None = None, noise_scale: float | None = None
    ) -> None:
        """Records the coefficients' prior, in words, before the fit hands the posterior out."""
        self._remember(Background(prior, noise_scale, tally))

    def _remember(self, background: Background) -> None:
        self.__dict__["_background"] = background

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
        shared = {"schema": self._schema.to_state(), "background": self._background.to_state()}
        return {"kind": self._kind, **shared, **self._own_state()}

    @abstractmethod
    def _own_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def _from_own_state(cls, schema: Schema, state: State) -> Self: ...

    @staticmethod
    def _from_state(state: State) -> "Posterior":
        schema = Schema.from_state(state["schema"])
        posterior = Posterior._kinds[state["kind"]]._from_own_state(schema, state)
        sizes = [(posterior._predictors * (schema.n_columns + first),) for first in (0, 1)]
        check_shape(posterior.mean, "the mean", *sizes)
        posterior._remember(Background.from_state(state["background"]))
        return posterior

    def __getstate__(self) -> State:
        return stamp(self._to_state())

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(self._from_state(unstamp(state)).__dict__)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A posterior is immutable.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.mean)} parameters; see .summary()>"
