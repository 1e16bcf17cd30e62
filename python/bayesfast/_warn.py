"""Warnings that point at the user's line, however deep they arise."""

import inspect
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

PACKAGE = Path(__file__).parent


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and PACKAGE in Path(frame.f_code.co_filename).parents:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_unconverged(what: str) -> None:
    warn(f"The {what} did not converge. Raise max_iter or tol.", ConvergenceWarning)
