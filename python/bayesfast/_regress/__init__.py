"""What all regressors share."""

from .base import Regressor
from .predictive import ClosedFormPredictive, Predictive
from .sampled import SampledFit
from .summarised import SummaryRegressor

__all__ = [
    "ClosedFormPredictive",
    "Predictive",
    "Regressor",
    "SampledFit",
    "SummaryRegressor",
]
