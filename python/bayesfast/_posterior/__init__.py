"""Posteriors: one interface, whatever the method."""

from .background import Background, Tally
from .base import Posterior, read_only
from .gaussian import GaussianPosterior, NormalGammaPosterior
from .pruned import PrunedPosterior
from .sampled import SampledPosterior
from .softmax import SoftmaxPosterior

__all__ = [
    "Background",
    "GaussianPosterior",
    "NormalGammaPosterior",
    "Posterior",
    "PrunedPosterior",
    "SampledPosterior",
    "SoftmaxPosterior",
    "Tally",
    "read_only",
]
