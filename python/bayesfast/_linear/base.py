"""Regressors whose posterior has a closed form, and so can take rows one at a time."""

from abc import abstractmethod
from operator import attrgetter, is_
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _arguments as check
from .. import _core
from .._arguments import Floats
from .._input import Array, Matrix, Schema, read_vector, read_weights
from .._loo import LooResult
from .._regress import SummaryRegressor, missing_evidence
from .fitted import LinearFit
from .sampled import SampledRidgeFit


class LinearEstimator(SummaryRegressor[LinearFit | SampledRidgeFit]):
    _fitted_type = LinearFit
    _get_arguments: ClassVar["attrgetter[tuple[Any, ...]]"]

    forgetting: float
    prior_mean: ArrayLike

    @abstractmethod
    def _settings(
        self, common: tuple[int, bool, float, float | Floats]
    ) -> _core.LinearSettings: ...

    def partial_fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Add rows, at O(d²) each. The result equals that of `fit` on all rows so far.

        The posterior is worked out when it is next asked for. Under a proper prior that is given
        in full, X may have no rows, and the posterior is then the prior.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        """
        while not self._add_rows(X, y, sample_weight):
            pass
        return self

    @property
    def log_evidence_(self) -> float:
        """The log marginal likelihood; NaN if the prior on a coefficient is flat."""
        fit = self._fit
        if not isinstance(fit, LinearFit):
            raise missing_evidence(self)
        return fit.solve()[0].log_evidence

    def _add_rows(self, X: object, y: object, sample_weight: object) -> bool:
        """False, with nothing added, if another thread has started the stream in the meantime."""
        earlier = self._fitted
        if earlier is None:
            first = self._start(*self._summarise(X, y, sample_weight, all_rows=False))
            return self._replace(None, first)
        if not isinstance(earlier, LinearFit):
            raise ValueError("partial_fit cannot add rows to a sampled fit; call fit instead.")
        fit, arguments = earlier, self._get_arguments(self)
        if not all(map(is_, arguments, fit.given)):
            fit = self._with_arguments(fit, arguments)
        matrix = fit.schema.read(X, type(self).__name__)
        weights = None if sample_weight is None else read_weights(sample_weight, matrix)
        fit.model.update(matrix, read_vector(y, "y"), weights)
        return fit is earlier or self._replace(earlier, fit) or fit.model is earlier.model

    def _fit_summary(self, schema: Schema, summary: _core.Summary) -> LinearFit | SampledRidgeFit:
        fit = self._start(schema, summary)
        fit.solve()
        return fit

    def _closed_form_loo(
        self, fit: LinearFit | SampledRidgeFit, rows: Matrix, observed: Array, sample_weight: object
    ) -> LooResult | None:
        if isinstance(fit, LinearFit):
            return fit.leave_one_out(rows, observed, sample_weight)
        return None

    def _forgetting(self) -> float:
        return check.positive(self.forgetting, "forgetting", most=1)

    def _start(self, schema: Schema, summary: _core.Summary) -> LinearFit:
        model = _core.LinearModel(self._settings_for(schema), summary)
        return LinearFit(schema, model, self._get_arguments(self))

    def _with_arguments(self, fit: LinearFit, arguments: tuple[object, ...]) -> LinearFit:
        """The same rows under the arguments that `set_params` or unpickling has put in place."""
        unchanged = all(map(np.array_equal, arguments, fit.arguments))  # type: ignore[arg-type]
        model = fit.model if unchanged else fit.model.with_settings(self._settings_for(fit.schema))
        return LinearFit(fit.schema, model, arguments)

    def _settings_for(self, schema: Schema) -> _core.LinearSettings:
        intercept = check.flag(self.fit_intercept, "fit_intercept")
        mean = check.numbers(self.prior_mean, "prior_mean")
        return self._settings((schema.n_columns, intercept, self._forgetting(), mean))
