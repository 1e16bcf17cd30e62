"""glum. It gives a point estimate here."""

from glum import GeneralizedLinearRegressor

from benches.adapters.sklearn import coefficients
from benches.case import Data, Trial
from benches.priors import WEAK_PRIOR_SD


def logistic(data: Data, tol: float) -> Trial:
    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=1 / (WEAK_PRIOR_SD**2 * len(data.y)),  # it averages the loss over the rows
        solver="irls-ls",
        gradient_tol=tol,
        force_all_finite=False,
    )
    return Trial(lambda: model.fit(data.X, data.y), coefficients)
