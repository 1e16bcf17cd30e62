"""The version stamp on saved state. A change of layout raises it and adds a migration here."""

from typing import Any, TypeAlias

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


def check_format(number: object, what: str) -> None:
    if type(number) is not int or number < 1:
        raise ValueError(f"{what} is damaged: its format is {number!r}.")
    if number > FORMAT:
        raise NewerModelError(
            f"{what} was saved in format {number}, but this bayesfast reads formats up to "
            f"{FORMAT}. Upgrade bayesfast."
        )
