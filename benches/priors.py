"""Our logistic priors, restated for the peers."""

from dataclasses import dataclass

import numpy as np

from benches.case import Array

WEAK_PRIOR_SD = 2.5


@dataclass(frozen=True)
class Design:
    """A model without an intercept; `coefficients @ to_user` are those of the original."""

    X: Array
    precision: Array
    to_user: Array


def nuts_design(X: Array, unit_prior: bool) -> Design:
    """N(0, I) on X as it is, or our default prior with the columns centred, which NUTS prefers."""
    columns = X.shape[1]
    if unit_prior:
        return Design(X, np.ones(columns), np.eye(columns))
    mean = X.mean(axis=0)
    to_user = np.eye(columns + 1)
    to_user[1:, 0] = -mean
    precision = np.append(0.0, X.var(axis=0) / WEAK_PRIOR_SD**2)
    return Design(np.column_stack([np.ones(len(X)), X - mean]), precision, to_user)
