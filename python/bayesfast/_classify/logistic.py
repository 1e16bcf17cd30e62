"""Logistic regression."""

from scipy import special

from .. import _core
from .._arguments import Floats
from .base import LinkClassifier


class BayesianLogisticRegression(LinkClassifier):
    """Logistic regression with a Gaussian prior: P(y = 1) = 1/(1 + exp(−η)).

    Parameters
    ----------
    prior_mean : float or array of shape (d,), default 0
    prior_precision : "weak", float, or array of shape (d,) or (d, d), default "weak"
        Numbers are a precision on the coefficients of the columns as given; 0 is flat, which gives
        maximum likelihood. "weak" is N(0, 2.5²) on standardised columns.
    standardize : bool, default True
        Whether the weak prior is placed on standardised columns, so that units do not matter. A
        column with two values is scaled by its range, and any other by its sd.
    method : {"auto", "laplace", "mcmc"} or MCMC, default "auto"
        "laplace" is the Gaussian at the mode, and so is "auto". MCMC is exact.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-5
        The Hessian is taken once a Newton step would change no linear predictor by more than this
        through any column. That step is then made too, so the mode is good to about tol².
    max_iter : int, default 200
    random_state : int, numpy.random.Generator or None
        Fixes the draws.
    progress : bool, optional
        Whether to show a progress bar. By default, after two seconds in a terminal or notebook.

    Attributes
    ----------
    posterior_ : GaussianPosterior or SampledPosterior
    classes_ : ndarray of shape (2,)
    coef_ : ndarray of shape (1, d)
    intercept_ : ndarray of shape (1,)
    prior_precision_ : float or ndarray
    log_evidence_ : float
    method_ : str
    n_iter_ : int
    """

    _link = _core.Link.Logit

    @staticmethod
    def _probability(predictor: Floats) -> Floats:
        return special.expit(predictor)
