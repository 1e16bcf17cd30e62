"""Probit regression."""

from .link import LinkClassifier


class BayesianProbitRegression(LinkClassifier):
    """Probit regression with a Gaussian prior: P(y = 1) = Φ(η), for two classes.

    It has the parameters, methods and attributes of `BayesianLogisticRegression`. The "weak" prior
    is N(0, (2.5/1.6)²) on standardised columns, since a unit of η is about 1.6 units of log-odds.
    """

    _link = "probit"
