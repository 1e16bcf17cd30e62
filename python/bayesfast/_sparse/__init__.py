"""Models that learn one prior precision for each coefficient, and prune most of them.

The package imports `ard` by itself, when it is first asked for.
"""

from .classifier import RelevanceVectorClassifier
from .regressor import RelevanceVectorRegressor

__all__ = ["RelevanceVectorClassifier", "RelevanceVectorRegressor"]
