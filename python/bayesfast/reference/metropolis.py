"""Propose θ′ ~ N(θ, ζ²I) and accept it with probability min{1, π(θ′)/π(θ)}."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array


class Chain(NamedTuple):
    """The state after each step, one a row, and the share of steps that moved."""

    draws: Array
    acceptance_rate: float


def random_walk(
    log_density: Callable[[Array], float],
    initial: ArrayLike,
    steps: int,
    step_size: float,
    rng: np.random.Generator,
) -> Chain:
    """Run one Metropolis chain, with no warm-up and no tuning."""
    state = np.array(initial, dtype=np.float64, ndmin=1)
    value = log_density(state)
    moves = step_size * rng.standard_normal((steps, len(state)))
    log_uniforms = -rng.standard_exponential(steps)
    draws = np.empty_like(moves)
    accepted = 0
    for step in range(steps):
        proposal = state + moves[step]
        proposed_value = log_density(proposal)
        if log_uniforms[step] < proposed_value - value:
            state, value = proposal, proposed_value
            accepted += 1
        draws[step] = state
    return Chain(draws, accepted / steps)
