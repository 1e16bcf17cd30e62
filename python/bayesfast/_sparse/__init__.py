"""Models that learn one prior precision for each coefficient, and prune most of them."""

from .ard import ARDRegression
from .classifier import RelevanceVectorClassifier
from .regressor import RelevanceVectorRegressor

__all__ = ["ARDRegression", "RelevanceVectorClassifier", "RelevanceVectorRegressor"]
