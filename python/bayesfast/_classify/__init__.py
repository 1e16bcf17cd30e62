"""Logistic and probit regression, and what all classifiers share."""

from .base import Classifier, check_classes, read_codes, require_offset
from .link import LinkClassifier
from .logistic import BayesianLogisticRegression
from .predictive import LINKS, MONTE_CARLO_DRAWS, BinaryPredictive, SoftmaxPredictive
from .probit import BayesianProbitRegression

__all__ = [
    "LINKS",
    "MONTE_CARLO_DRAWS",
    "BayesianLogisticRegression",
    "BayesianProbitRegression",
    "BinaryPredictive",
    "Classifier",
    "LinkClassifier",
    "SoftmaxPredictive",
    "check_classes",
    "read_codes",
    "require_offset",
]
