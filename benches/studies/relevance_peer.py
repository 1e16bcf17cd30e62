"""The relevance vector classifier beside fastrvm's, on the same data sets.

One data set cannot rank them: they differ by less than the sampling error of its held-out rows.
"""

import numpy as np
from sklearn.datasets import make_moons
from sklearn.metrics import log_loss

import bayesfast as bf
from benches.case import Array

TITLE = "The relevance vector classifier beside fastrvm, on moons"
PAGE = "docs/relevance.md"
HELD_OUT = 20_000
DATA_SETS = {300: 60, 2_000: 20}
MEASURES = {"errors, %": 2, "log loss": 4, "vectors": 1}


def table() -> list[list[str]]:
    lines = [["Rows", "Measure", "bayesfast", "fastrvm", "Difference", "Its standard error"]]
    for rows, count in DATA_SETS.items():
        results = np.array([_both(rows, seed) for seed in range(count)])
        for (measure, digits), (ours, theirs) in zip(MEASURES.items(), results.T, strict=True):
            gaps = ours - theirs
            figures = ours.mean(), theirs.mean(), gaps.mean(), gaps.std(ddof=1) / count**0.5
            lines.append([f"{rows:,}", measure, *(f"{each:.{digits}f}" for each in figures)])
    return lines


def _both(rows: int, seed: int) -> Array:
    import fastrvm

    (X, y), results = make_moons(rows + HELD_OUT, noise=0.3, random_state=seed), []
    for make in (bf.RelevanceVectorClassifier, fastrvm.RVC):
        model = make(gamma=1.0, fit_intercept=True).fit(X[:rows], y[:rows])
        loss = log_loss(y[rows:], model.predict_proba(X[rows:]))
        results.append([100 * (1 - model.score(X[rows:], y[rows:])), loss, len(model.relevance_)])
    return np.array(results)
