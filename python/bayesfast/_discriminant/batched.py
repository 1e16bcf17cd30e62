"""The classes' summaries over batches, any of which may bring a new level or a new class."""

from dataclasses import dataclass

from .. import _core
from .._batches import Batch
from .._input import Array, Layout, Schema, join_classes, learn_labels, learn_layout, read_weights


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    layout: Layout
    classes: Array
    summaries: _core.ClassSummaries

    @staticmethod
    def of(factored: bool, batch: Batch) -> "ClassStatistics":
        if batch.offset is not None:
            raise ValueError("BayesianDiscriminantAnalysis takes no offset.")
        (layout, matrix), (classes, codes) = learn_layout(batch.X), learn_labels(batch.y)
        rows = matrix, codes, read_weights(batch.sample_weight, matrix)
        summaries = _core.ClassSummaries.from_rows(rows, len(classes), factored)
        return ClassStatistics(layout, classes, summaries)

    def __add__(self, later: "ClassStatistics") -> "ClassStatistics":
        layout, classes = self.layout + later.layout, join_classes(self.classes, later.classes)
        first, second = (part.restated(layout.full_schema, classes) for part in (self, later))
        return ClassStatistics(layout, classes, first.merged(second))

    def restated(self, schema: Schema, classes: Array) -> _core.ClassSummaries:
        place_of = {label: place for place, label in enumerate(self.classes.tolist())}
        summaries = self.summaries.relabelled(list(map(place_of.get, classes.tolist())))
        own = self.layout.full_schema
        return summaries if schema == own else summaries.rearranged(schema.sources_in(own))
