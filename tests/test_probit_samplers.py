"""Every sampler under the probit link, and with offsets under both links."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_less

import bayesfast as bf
from bayesfast import reference
from tests import support
from tests.support import SAMPLERS, SEPARATED, SIGMAS, with_ones

LOGIT, PROBIT = "BayesianLogisticRegression", "BayesianProbitRegression"
# Each group is: x, offset, trials, events.
GROUPS = {
    "few rows": [(-1, 0.5, 6, 1), (0, -1.0, 5, 2), (2, 0.0, 4, 4)],
    "tall": [(0, -1.0, 700, 20), (0, 0.0, 500, 60), (1, -0.5, 500, 15)],
}


@cache
def problem(name, kind):
    """The rows, their offsets and the exact marginals under a precision of 0.3."""
    x, offset, trials, events = np.transpose(GROUPS[kind])
    X, offset, y = x.repeat(2)[:, None], offset.repeat(2), np.tile([0, 1], len(x))
    counts = np.column_stack([trials - events, events]).ravel().astype(int)
    guide = getattr(reference, name)(prior_precision=0.3).fit(X, y, counts, offset)

    def log_density(at):
        margins = (2 * y - 1) * (with_ones(X) @ at + offset)
        return counts @ guide.link.log_probability(margins) - 0.15 * at[1] ** 2

    box = guide.posterior_.mean[:, None] + 12 * guide.posterior_.std[:, None] * [-1, 1]
    exact = reference.quadrature(log_density, box, points=101)
    return X.repeat(counts, 0), y.repeat(counts), offset.repeat(counts), exact


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("kind", GROUPS)
@pytest.mark.parametrize("name", [LOGIT, PROBIT])
def test_posteriors_with_offsets_equal_quadrature(name, kind, sampler):
    X, y, offset, exact = problem(name, kind)
    method = bf.MCMC(sampler=sampler, draws=3_000, thin=3 if sampler == "random_walk" else 1)
    model = getattr(bf, name)(prior_precision=0.3, method=method, random_state=0)
    posterior = model.fit(X, y, offset=offset).posterior_
    assert_array_less(support.marginal_errors(posterior.draws, exact), SIGMAS)
    if sampler == "subsampling" and kind == "tall":
        assert 0 < posterior.rows_per_step < len(y) / 2
    predictors = posterior.draws.reshape(-1, 2) @ with_ones(X[:9]).T + offset[:9]
    expected = getattr(reference, name).link.probability(predictors).mean(axis=0)
    assert_allclose(model.predict_proba(X[:9], offset=offset[:9])[:, 1], expected, rtol=1e-10)


@pytest.mark.parametrize("sampler", ["auto", *SAMPLERS])
def test_separated_classes(sampler):
    method = bf.MCMC(sampler=sampler, draws=10_000, thin=2)
    model = bf.BayesianProbitRegression(
        prior_precision=0.16, fit_intercept=False, method=method, random_state=0
    )
    support.assert_moments(model.fit(*SEPARATED).posterior_.draws, 2.447, 1.449, slack=5e-4)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_german_credit(sampler):
    data = support.outside_data("german_credit")
    mean, sd, mcse = (np.array(data[key]["probit"]) for key in ("mean", "sd", "mcse_mean"))
    model = bf.BayesianProbitRegression(
        prior_precision=1, fit_intercept=False, method=bf.MCMC(sampler=sampler), random_state=0
    )
    support.assert_moments(model.fit(data["X"], data["y"]).posterior_.draws, mean, sd, mcse / sd)
