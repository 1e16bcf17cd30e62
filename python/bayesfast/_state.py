"""The version stamp on saved state. A change of layout raises it and adds a migration here."""

from typing import Any, TypeAlias

import numpy as np

State: TypeAlias = dict[str, Any]

FORMAT = 1


class NewerModelError(ValueError):
    """A saved model is intact, but needs a later release."""


def stamp(state: State) -> State:
    return {"format": FORMAT, **state}


def unstamp(state: State) -> State:
    """The state in today's layout."""
    check_format(state["format"], "This model")
    return {key: value for key, value in state.items() if key != "format"}


def check_shape(values: Any, name: str, *shapes: tuple[int, ...]) -> None:
    """Refuses saved values that have none of the shapes that the rest of the model allows."""
    if (shape := np.shape(values)) not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"the saved model is damaged: {name} has shape {shape}, not {allowed}")


def check_format(number: object, what: str) -> None:
    if type(number) is not int or number < 1:
        raise ValueError(f"{what} is damaged: its format is {number!r}.")
    if number > FORMAT:
        raise NewerModelError(
            f"{what} was saved in format {number}, but this bayesfast reads formats up to "
            f"{FORMAT}. Upgrade bayesfast."
        )
