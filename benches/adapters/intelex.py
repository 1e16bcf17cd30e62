"""scikit-learn-intelex. It gives point estimates only."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearnex.linear_model import LogisticRegression, Ridge

from benches.adapters.sklearn import coefficients
from benches.case import Data, Trial
from benches.priors import WEAK_PRIOR_SD


def ridge(data: Data) -> Trial:
    model = Ridge(alpha=1e-6, copy_X=False)
    return Trial(lambda: model.fit(data.X, data.y), coefficients)


def logistic(data: Data, max_iter: int) -> Trial:
    warnings.simplefilter("ignore", ConvergenceWarning)
    model = LogisticRegression(C=WEAK_PRIOR_SD**2, solver="lbfgs", max_iter=max_iter)
    return Trial(lambda: model.fit(data.X, data.y), coefficients)
