"""Classifiers."""

from .logistic import BayesianLogisticRegression

__all__ = ["BayesianLogisticRegression"]
