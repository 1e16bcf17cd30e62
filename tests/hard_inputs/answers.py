"""What a model says of some rows, in one form for every kind of fit."""

import numpy as np
import pytest

import bayesfast as bf
from tests.estimators import KINDS, Kind
from tests.support import assert_within

# A joint mode needs more rows than columns, so these join only the tests that ask for them.
MODES = [
    Kind(f"{prior}-em", bf.ShrinkageRegression(prior=prior, method="em"))
    for prior in ("laplace", "student_t")
]
SHORT_RUNS = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
# Two runs of a sampler differ by about a hundredth of an interval's width, or in a probability.
SAMPLING_ERROR = 0.05


def each_tall_kind(condition=lambda kind: True):
    kinds = [kind for kind in KINDS + MODES if condition(kind)]
    return pytest.mark.parametrize("kind", kinds, ids=[kind.name for kind in kinds])


def is_regressor(kind):
    return not kind.is_classifier


def is_unitless_regressor(kind):
    """The sampled ridge has no default hyperpriors, and those given are in the units of y."""
    return is_regressor(kind) and kind.name != "ridge-mcmc"


def is_discriminant(kind):
    return kind.takes("covariance")


def brief(kind):
    """A model whose chains, if it has any, are short."""
    run = bf.MCMC(draws=200, chains=2, warmup=200, thin=1)
    return kind.make(method=run) if kind.is_sampled else kind.make()


def answers(model, X):
    """Class probabilities, or the intervals for new observations."""
    return (getattr(model, "predict_proba", None) or model.predict_interval)(X)


def assert_same_answers(kind, actual, expected, error):
    """The error is in probability, or a share of each interval's width."""
    unit = 1.0 if kind.is_classifier else np.ptp(expected, axis=1, keepdims=True)
    assert_within(actual, expected, error * unit)


def tolerance(kind):
    """How far two fits of equivalent data may differ: by their stopping rule, or their draws."""
    if kind.is_sampled:
        return SAMPLING_ERROR
    return 1e-7 if kind.name.startswith(("linear", "ridge", "discriminant")) else 1e-3


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return (low < y) & (y < high)


def noise_sd(model):
    if isinstance(model, bf.BayesianLinearRegression):
        return model.posterior_.noise_variance.median() ** 0.5
    return model.noise_precision_**-0.5


def few_effects(rows, columns, effects, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, 3 * X[:, :effects].sum(axis=1) + rng.normal(size=rows)
