"""Leave-one-out cross-validation without refitting, and the comparison of models by it."""

from .result import LooResult

__all__ = ["LooResult"]
