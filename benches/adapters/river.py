"""river, given its rows as ready-made dictionaries."""

import numpy as np
from river.linear_model import BayesianLinearRegression

from benches.case import Answer, Data, Trial


def learn_one(data: Data) -> Trial:
    # A constant feature and a faint prior make it the model that we fit by default.
    rows = [dict(enumerate([1.0, *row])) for row in data.X.tolist()]
    targets = data.y.tolist()

    def run() -> BayesianLinearRegression:
        model = BayesianLinearRegression(alpha=1e-4)
        for row, target in zip(rows, targets, strict=True):
            model.learn_one(row, target)
        return model

    def read(model: BayesianLinearRegression) -> Answer:
        return Answer(np.array([model.predict_one({name: 1.0}) for name in rows[0]]))

    return Trial(run, read, units=len(rows))
