"""Leave-one-out cross-validation, and the comparison of models by it."""

from .compare import compare
from .refits import by_refits
from .result import LooResult
from .rows import read_training_weights
from .smoothing import by_importance_sampling

__all__ = [
    "LooResult",
    "by_importance_sampling",
    "by_refits",
    "compare",
    "read_training_weights",
]
