"""The classes' summaries, and their posteriors once those are asked for."""

from dataclasses import dataclass
from itertools import accumulate, compress, pairwise
from typing import Self

from .. import _core
from .._cached import cached_property
from .._input import Array, Schema
from .._posterior import read_only
from .._state import State, check_shape
from .posterior import ClassPosterior


@dataclass(frozen=True, eq=False)
class DiscriminantFit:
    schema: Schema
    classes: Array
    covariance: str
    summaries: _core.ClassSummaries

    @cached_property
    def model(self) -> _core.Discriminant:
        spans = compress(pairwise(accumulate(self.schema.widths, initial=0)), self.schema.factors)
        return _core.Discriminant(self.summaries, list(spans), self.covariance)

    @cached_property
    def log_evidence(self) -> float:
        return self.model.log_evidence()

    @cached_property
    def posteriors(self) -> tuple[ClassPosterior, ...]:
        names, posteriors = tuple(self.schema.names[column] for column in self.model.kept), []
        shape = (len(names),) * (1 if self.covariance == "diagonal" else 2)
        for index, label in enumerate(self.classes.tolist()):
            found = self.model.posterior(index)
            mean, scale = read_only(found.pop("mean")), read_only(found.pop("scale").reshape(shape))
            posteriors.append(ClassPosterior(label, names, mean=mean, scale=scale, **found))
        return tuple(posteriors)

    def to_state(self) -> State:
        return {
            "schema": self.schema.to_state(),
            "classes": self.classes,
            "covariance": self.covariance,
            "summaries": self.summaries.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        schema = Schema.from_state(state["schema"])
        summaries = _core.ClassSummaries.from_state(state["summaries"], schema.n_columns)
        check_shape(state["classes"], "classes", (len(summaries.weights),))
        return cls(schema, state["classes"], state["covariance"], summaries)
