"""`metropolis_hastings` on targets whose moments are known."""

import ctypes
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import LowLevelCallable
from sklearn.exceptions import ConvergenceWarning

import bayesfast as bf
from tests.support import SIGMAS, assert_converged, assert_moments, chain_average


def normal(point):
    return -0.5 * point @ point


def gamma_three(point):
    return 2 * math.log(point[0]) - point[0] if point[0] > 0 else -math.inf


@pytest.mark.parametrize(
    ("std", "correlation"),
    [([1e-6], 0), ([1e6], 0), ([1e-4, 1, 1e4], 0), ([1, 1], 0.9999), ([0.01, 1, 5, 300], 0.95)],
)
def test_the_walk_learns_scales_and_correlations(std, correlation):
    std = np.array(std, dtype=np.float64)
    matrix = correlation + (1 - correlation) * np.eye(len(std))
    whitener, mean = np.linalg.inv(np.linalg.cholesky(matrix)) / std, 3 * std
    posterior = bf.metropolis_hastings(
        lambda point: normal(whitener @ (point - mean)), np.zeros(len(std)), random_state=0
    )
    assert_converged(posterior)
    assert_moments(posterior.draws, mean, std)
    assert_moments((posterior.draws - mean) @ whitener.T, 0, 1)


def test_minus_infinity_is_a_rejection():
    posterior = bf.metropolis_hastings(gamma_three, 1.0, random_state=0)
    assert posterior.draws.min() > 0
    assert_moments(posterior.draws, 3, math.sqrt(3))


def test_an_asymmetric_proposal_is_corrected():
    def stretch(current, rng):
        log_factor = rng.normal(0.2, 1.0)
        return current * math.exp(log_factor), log_factor - 2 * 0.2 * log_factor

    posterior = bf.metropolis_hastings(gamma_three, 1.0, proposal=stretch, random_state=0)
    assert_moments(posterior.draws, 3, math.sqrt(3))


def test_a_symmetric_proposal_can_walk_on_integers():
    posterior = bf.metropolis_hastings(
        lambda k: k[0] * math.log(4) - math.lgamma(k[0] + 1) if k[0] >= 0 else -math.inf,
        4,
        proposal=lambda current, rng: current + rng.integers(-4, 5),
        random_state=0,
    )
    assert_array_equal(posterior.draws, posterior.draws.round())
    assert_moments(posterior.draws, 4, 2)


def test_a_fixed_step_has_the_known_acceptance_rate():
    mcmc = bf.MCMC(step_size=3.0, thin=1, draws=4_000)
    draws = bf.metropolis_hastings(normal, 0.0, mcmc=mcmc, random_state=0).draws
    rate, error = chain_average(np.diff(draws, axis=1) != 0)
    assert abs(rate[0] - 2 / math.pi * math.atan(2 / 3.0)) < SIGMAS * error[0]


def test_compiled_and_python_densities_give_the_same_draws():
    numba = pytest.importorskip("numba")
    types = numba.types

    @numba.cfunc(types.double(types.intc, types.CPointer(types.double)))
    def compiled(size, point):
        return -abs(point[0]) - abs(point[size - 1] - 2.0)

    runs = [
        bf.metropolis_hastings(density, [0.0, 0.0], random_state=0)
        for density in (LowLevelCallable(compiled.ctypes), lambda x: -abs(x[0]) - abs(x[1] - 2.0))
    ]
    assert_moments(runs[0].draws, [0, 2], math.sqrt(2))
    assert_array_equal(runs[0].draws, runs[1].draws)


def test_a_compiled_density_of_another_signature_is_refused():
    function = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(abs)
    with pytest.raises(ValueError, match="signature"):
        bf.metropolis_hastings(LowLevelCallable(function), 0.0)


@pytest.mark.parametrize("place", ["log_density", "proposal"])
@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()], ids=repr)
def test_an_exception_comes_through_as_itself(place, error):
    def log_density(point):
        if place == "log_density" and point[0] > 1:
            raise error
        return normal(point)

    def proposal(current, rng):
        if place == "proposal" and current[0] > 1:
            raise error
        return current + rng.normal()

    with pytest.raises(type(error)) as caught:
        bf.metropolis_hastings(log_density, 0.0, proposal=proposal, random_state=0)
    assert caught.value is error


@pytest.mark.parametrize(
    ("log_density", "arguments", "message"),
    [
        (lambda x: math.nan if x[0] > 1 else normal(x), {}, "returned NaN"),
        (lambda x: math.inf if x[0] > 1 else normal(x), {}, "returned inf"),
        (gamma_three, {"initial": -1.0}, "initial point"),
        (normal, {"initial": math.nan}, "initial"),
        (normal, {"initial": []}, "initial"),
        (normal, {"initial": np.zeros((3, 1))}, "3 rows.*4 chains"),
        (normal, {"proposal": lambda x, rng: [0.0, 1.0]}, "proposal"),
        (normal, {"proposal": lambda x, rng: (x + 1, math.nan)}, "NaN"),
        (normal, {"mcmc": bf.MCMC(sampler="hamiltonian")}, "sampler"),
    ],
)
def test_bad_targets_and_arguments(log_density, arguments, message):
    with pytest.raises(ValueError, match=message):
        bf.metropolis_hastings(log_density, **{"initial": 0.0, "random_state": 0} | arguments)


def test_chains_in_separate_modes_warn():
    def two_modes(point):
        return normal(np.abs(point) - 1e3)

    starts, mcmc = [[-1e3], [1e3]], bf.MCMC(chains=2, step_size=2.0, thin=1)
    with pytest.warns(ConvergenceWarning, match="R-hat"):
        posterior = bf.metropolis_hastings(two_modes, starts, mcmc=mcmc, random_state=0)
    assert_array_equal(np.sign(posterior.draws.mean(axis=1)), [[-1], [1]])


def test_callables_may_change_their_argument():
    def log_density(point):
        point -= 5
        return normal(point)

    def proposal(current, rng):
        current += 2 * rng.normal()
        return current

    posterior = bf.metropolis_hastings(log_density, 5.0, proposal=proposal, random_state=0)
    assert_moments(posterior.draws, 5, 1)
