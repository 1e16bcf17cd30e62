"""What all regressors share."""

from .base import Regressor, RegressorFit
from .predictive import ClosedFormPredictive, Predictive
from .sampled import SampledFit
from .summarised import SummaryRegressor

__all__ = [
    "ClosedFormPredictive",
    "Predictive",
    "Regressor",
    "RegressorFit",
    "SampledFit",
    "SummaryRegressor",
]
