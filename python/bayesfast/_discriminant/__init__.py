"""The generative classifier."""

from .analysis import BayesianDiscriminantAnalysis

__all__ = ["BayesianDiscriminantAnalysis"]
