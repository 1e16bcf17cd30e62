"""Leave-one-out cross-validation without refitting, and the comparison of models by it."""

from .compare import Comparison, compare
from .result import LooResult
from .rows import read_training_weights
from .smoothing import by_importance_sampling

__all__ = ["Comparison", "LooResult", "by_importance_sampling", "compare", "read_training_weights"]
