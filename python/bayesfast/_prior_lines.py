"""The prior in force, in words, for the last line of a summary.

Arguments have been checked. A tuple of them is in the order of the estimator's ``_get_arguments``.
"""

from typing import Any

import numpy as np

from ._arguments import Floats

LEARNED = "learned by the evidence"


def normal_gamma(arguments: tuple[Any, ...], has_evidence: bool) -> str:
    mean, strength, noise_prior = arguments[:3]
    if not isinstance(strength, str):
        slopes = _normal(mean, strength, " times the noise sd")
    elif has_evidence:
        slopes = (
            f"normal with {_mean(mean)} and one sd on standardised columns, which is integrated "
            "out because the rows are too few for a flat prior"
        )
    else:
        slopes = "flat (weak along any redundant columns)"
    if noise_prior is None:
        return f"{slopes}; flat on the log of the noise sd"
    return f"{slopes}; {_gamma(noise_prior)} on the noise precision"


def ridge(arguments: tuple[Any, ...], learned: Floats | None = None) -> str:
    """``learned`` is the prior precision of each column, or None if the fit is sampled."""
    precision, standardize, mean, noise_precision, *hyperpriors = arguments[:6]
    verb = "sampled" if learned is None else LEARNED
    how, noise_how = (verb + _under(hyperprior) for hyperprior in hyperpriors)
    if isinstance(precision, str):
        slopes = _one_scale(mean, standardize, how, learned)
    else:
        slopes = _normal(mean, precision)
    return f"{slopes}; noise precision {noise_how if isinstance(noise_precision, str) else 'given'}"


def classifier(mean: Any, precision: Any, standardize: bool, link: str, chosen: Floats) -> str:
    """``link`` is "logit", "probit" or "softmax"."""
    if not isinstance(precision, str):
        return _normal(mean, precision)
    if precision == "evidence":
        return _one_scale(mean, standardize, LEARNED, chosen)
    scale = {"logit": "2.5", "probit": "2.5/1.6", "softmax": "2.5/sqrt(2)"}[link]
    return f"normal with {_mean(mean)} and sd {scale} on {_columns(standardize)}"


def relevance(what: str, kept: int, hyperprior: Any = None) -> str:
    how = LEARNED + _under(hyperprior)
    return f"normal with mean 0 and one precision for each {what}, {how} ({kept} kept)"


def shrinkage(family: str, hyperprior: Any, standardize: bool) -> str:
    if family == "horseshoe":
        law = "horseshoe with a half-Cauchy global scale"
    elif family == "laplace" and hyperprior is None:
        law = "Laplace with a learned scale"
    elif family == "laplace":
        law = f"Laplace with {_gamma(hyperprior)} on its squared rate"
    elif hyperprior is None:
        law = "Student-t with 2 degrees of freedom and a learned scale"
    else:
        law = f"Student-t with {_gamma(hyperprior)} on each precision"
    return f"{law}, on {_columns(standardize)} in units of the noise sd"


def spike_slab(share: float | None, variance: float | None, standardize: bool) -> str:
    inclusion = "learned under beta(1, columns)" if share is None else f"{share:g}"
    slab = "learned under inverse-gamma(1, 1)" if variance is None else f"{variance:g}"
    return (
        f"spike and slab on {_columns(standardize)}, with inclusion probability {inclusion} and "
        f"slab variance {slab}, in units of the noise variance"
    )


def _one_scale(mean: Any, standardize: bool, how: str, precisions: Floats | None) -> str:
    found = "" if precisions is None else f" ({_span(precisions**-0.5)} in the units of X)"
    return f"normal with {_mean(mean)} and one sd on {_columns(standardize)}, {how}{found}"


def _normal(mean: Any, precision: Any, unit: str = "") -> str:
    values = np.asarray(precision, np.float64)
    if not values.any():
        return "flat"
    if values.ndim == 2:
        return f"normal with {_mean(mean)} and the given precision matrix"
    flat = "" if values.all() else f" (flat on {np.sum(values == 0)} of the columns)"
    return f"normal with {_mean(mean)} and sd {_span(values[values > 0] ** -0.5)}{unit}{flat}"


def _mean(mean: Any) -> str:
    return f"mean {mean:g}" if type(mean) is float else f"mean {_span(np.asarray(mean))}"


def _span(values: Floats) -> str:
    least, greatest = f"{values.min():.4g}", f"{values.max():.4g}"
    return least if least == greatest else f"{least} to {greatest}"


def _columns(standardize: bool) -> str:
    return "standardised columns" if standardize else "the columns as given"


def _gamma(pair: Any) -> str:
    return f"gamma({pair[0]:g}, {pair[1]:g})"


def _under(hyperprior: Any) -> str:
    return "" if hyperprior is None else f" under {_gamma(hyperprior)}"
