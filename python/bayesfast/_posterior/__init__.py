"""Posteriors: one interface, whatever the method."""

from .base import Posterior
from .gaussian import GaussianPosterior, NormalGammaPosterior
from .pruned import PrunedPosterior
from .sampled import SampledPosterior
from .softmax import SoftmaxPosterior

__all__ = [
    "GaussianPosterior",
    "NormalGammaPosterior",
    "Posterior",
    "PrunedPosterior",
    "SampledPosterior",
    "SoftmaxPosterior",
]
