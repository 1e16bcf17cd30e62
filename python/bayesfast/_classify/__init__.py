"""Classifiers."""

from .logistic import BayesianLogisticRegression
from .probit import BayesianProbitRegression

__all__ = ["BayesianLogisticRegression", "BayesianProbitRegression"]
