"""NumPy's sources of random numbers, by their state, so that they go on where they left off."""

from collections.abc import Callable
from typing import Any

from numpy import random

_ALGORITHMS = {
    kind.__name__: kind
    for kind in (random.PCG64, random.PCG64DXSM, random.MT19937, random.Philox, random.SFC64)
}
_LARGEST_POOL = 2**16


def _of_bits(bits: random.BitGenerator) -> dict[str, Any]:
    # Children are spawned from the seed, not from the state.
    seed = bits.seed_seq if isinstance(bits.seed_seq, random.SeedSequence) else None
    return {"state": _known(bits.state), "seed": seed}


def _known(state: Any) -> Any:
    if (name := state["bit_generator"]) not in _ALGORITHMS:
        raise TypeError(f"save cannot write random_state, since {name} is not one of NumPy's.")
    return state


def _as_bits(saved: dict[str, Any]) -> random.BitGenerator:
    state = saved["state"]
    # NumPy would index with these unchecked.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a random generator's position is out of range")
    bits = _ALGORITHMS[state["bit_generator"]](saved["seed"])
    bits.state = state
    return bits


def _as_legacy(state: Any) -> random.RandomState:
    legacy = random.RandomState(_as_bits({"state": state, "seed": None}))
    legacy.set_state(state)
    return legacy


def _as_seed(state: dict[str, Any]) -> random.SeedSequence:
    if state["pool_size"] > _LARGEST_POOL:
        raise ValueError("a seed's pool is too large")
    return random.SeedSequence(**state)


KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "generator": (random.Generator, lambda rng: rng.bit_generator, random.Generator),
    "bit_generator": (random.BitGenerator, _of_bits, _as_bits),
    "seed_sequence": (random.SeedSequence, lambda seed: seed.state, _as_seed),
    "random_state": (random.RandomState, lambda rng: _known(rng.get_state(False)), _as_legacy),
}
