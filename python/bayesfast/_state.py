"""The version stamp on saved state. A change of layout raises it and adds a migration here."""

from typing import Any, TypeAlias

State: TypeAlias = dict[str, Any]

FORMAT = 1


def stamp(state: State) -> State:
    return {"format": FORMAT, **state}


def unstamp(state: State) -> State:
    """The state in today's layout."""
    if state["format"] > FORMAT:
        raise ValueError(
            f"This model was saved in format {state['format']}, but this bayesfast reads formats "
            f"up to {FORMAT}. Upgrade bayesfast."
        )
    return {key: value for key, value in state.items() if key != "format"}
