"""bayesianbandits, without scikit-learn's finite checks."""

from typing import Any

import sklearn
from bayesianbandits import NormalInverseGammaRegressor, NormalRegressor

from benches.case import Answer, Data, Trial

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def thompson(data: Data, known_noise: bool) -> Trial:
    rows = list(zip(data.X[:, None], data.y[:, None], strict=True))

    def run() -> Any:
        if known_noise:
            model = NormalRegressor(alpha=1.0, beta=1.0, random_state=0)
        else:
            model = NormalInverseGammaRegressor(lam=1.0, a=1.0, b=1.0, random_state=0)
        for row, target in rows:
            model.partial_fit(row, target)
            model.sample(row)
        return model

    return Trial(run, lambda model: Answer(model.coef_), units=len(rows))
