"""Regressors with a Gaussian likelihood."""

from .regression import BayesianLinearRegression
from .ridge import BayesianRidge

__all__ = ["BayesianLinearRegression", "BayesianRidge"]
