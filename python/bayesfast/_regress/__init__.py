"""What all regressors share."""

from .base import Regressor
from .no_evidence import WithoutEvidence, missing_evidence
from .predictive import ClosedFormPredictive, Predictive
from .sampled import SampledFit
from .summarised import SummaryRegressor

__all__ = [
    "ClosedFormPredictive",
    "Predictive",
    "Regressor",
    "SampledFit",
    "SummaryRegressor",
    "WithoutEvidence",
    "missing_evidence",
]
