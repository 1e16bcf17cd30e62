"""Logistic regression."""

from .link import LinkClassifier


class BayesianLogisticRegression(LinkClassifier):
    """Logistic regression with a Gaussian prior: P(y = 1) = 1/(1 + exp(−η)).

    With more than two classes it is softmax regression, with one coefficient vector for each.

    Parameters
    ----------
    prior_mean : float or array of shape (d,), default 0
    prior_precision : {"weak", "evidence"}, float, or array of shape (d,) or (d, d), default "weak"
        Numbers are a precision on the coefficients of the columns as given; 0 is flat, which gives
        maximum likelihood. "weak" is N(0, 2.5²) on standardised columns, or half that variance for
        each of several classes. "evidence" learns the variance.
    standardize : bool, default True
        Whether a weak or learned prior is placed on standardised columns, so that units do not
        matter. A column with two values is scaled by its range, and any other by its sd.
    method : {"auto", "laplace", "variational", "mcmc"} or MCMC, default "auto"
        "laplace" is the Gaussian at the mode, and "variational" the one that maximises the evidence
        bound. "auto" is the first where the two agree or the prior is flat, and otherwise the
        second. MCMC is exact, and takes two classes.
    fit_intercept : bool, default True
        Whether to add an intercept, which has a flat prior.
    tol : float, default 1e-5
        The Hessian is taken once a Newton step would change no linear predictor by more than this
        through any column. That step is then made too, so the mode is good to about tol². A
        variational fit stops at steps of 100·tol posterior sds a parameter, or of about tol with
        two classes and 75 parameters or more.
    max_iter : int, default 200
    random_state : int, numpy.random.Generator or None
        Fixes the draws.
    progress : bool, optional
        Whether to show a progress bar. By default, after two seconds in a terminal or notebook.

    Attributes
    ----------
    posterior_ : GaussianPosterior, SoftmaxPosterior or SampledPosterior
    classes_ : ndarray of shape (classes,)
    coef_ : ndarray of shape (1, d) for two classes, or else (classes, d)
    intercept_ : ndarray of shape (1,) or (classes,)
    prior_precision_ : float or ndarray
    log_evidence_, elbo_ : float
    method_ : str
    n_iter_ : int
    """
