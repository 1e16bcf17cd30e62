"""A fitted estimator, alone or at the end of a pipeline, and the names of its parameters."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

from sklearn.utils.validation import check_is_fitted

from .._arguments import listing
from .._base import Estimator
from .._posterior import Posterior


class Model(NamedTuple):
    """``transformers`` are the steps before the estimator, in order."""

    estimator: Any
    transformers: tuple[Any, ...]

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    def transform(self, X: object) -> object:
        for step in self.transformers:
            X = step.transform(X)
        return X

    def parameter_names(self) -> tuple[str, ...]:
        """The posterior's names, with the transformers' own in place of x0, x1 and so on."""
        names: tuple[str, ...] = self.estimator.posterior_.names
        if not self.transformers or hasattr(self.estimator, "feature_names_in_"):
            return names
        columns = None
        try:
            for step in self.transformers:
                columns = step.get_feature_names_out(columns)
        except AttributeError:  # a step that does not name its output
            return names
        renamed = {f"x{j}": str(column) for j, column in enumerate(columns)}  # type: ignore[arg-type]
        parts = (name.rpartition(":") for name in names)
        return tuple(label + colon + renamed.get(name, name) for label, colon, name in parts)


class Parameters(NamedTuple):
    posterior: Posterior
    names: tuple[str, ...]

    def position(self, key: object) -> int:
        """Of a parameter given by its name, or by its place in ``names``."""
        if isinstance(key, Integral) and 0 <= int(key) < len(self.names):
            return int(key)
        if self.names.count(key) > 1:
            raise ValueError(f"Several parameters are named {key!r}. Give a position instead.")
        if key not in self.names:
            raise ValueError(f"There is no parameter {key!r}. They are {listing(self.names, 12)}.")
        return self.names.index(key)

    def slopes(self) -> list[int]:
        """The positions of all but the intercepts."""
        width = len(self.names) // self.posterior._predictors
        return [j for j in range(len(self.names)) if j % width >= self.posterior._has_intercept]


def open_model(model: Any) -> Model:
    transformers: list[Any] = []
    while hasattr(model, "steps"):
        *earlier, model = (step for _, step in model.steps)
        transformers += [step for step in earlier if step not in (None, "passthrough")]
    if not isinstance(model, Estimator):
        hint = " Pass its best_estimator_." if hasattr(model, "best_estimator_") else ""
        raise TypeError(
            "model must be a bayesfast estimator, or a pipeline that ends in one, "
            f"not {type(model).__name__}.{hint}"
        )
    check_is_fitted(model)
    return Model(model, tuple(transformers))


def open_parameters(models: object) -> dict[str, Parameters]:
    """Those of each model or posterior in a mapping; a single one gets the label ""."""
    if not isinstance(models, Mapping):
        return {"": _parameters(models)}
    if not models:
        raise ValueError("model is an empty mapping, so there is nothing to draw.")
    return {str(label): _parameters(model) for label, model in models.items()}


def _parameters(source: object) -> Parameters:
    if isinstance(source, Posterior):
        return Parameters(source, source.names)
    model = open_model(source)
    if not hasattr(type(model.estimator), "posterior_"):
        raise TypeError(f"{model.name} has no coefficients to draw. Try plot.decision.")
    return Parameters(model.estimator.posterior_, model.parameter_names())
