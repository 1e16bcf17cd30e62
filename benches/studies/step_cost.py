"""The cost of a subsampling step, from two run lengths so that the set-up cancels.

The runs differ only in thinning, so the cost of storing and diagnosing the draws cancels too.
"""

import bayesfast as bf
from benches.case import Data
from benches.data import classification
from benches.markdown import duration, verdict
from benches.timing import timed

TITLE = "Cost of a subsampling step as the rows grow"
ROWS = (100_000, 1_000_000, 10_000_000)
CHAINS, DRAWS, THIN = 4, 1_000, 500
NOISE_ALLOWANCE = 1.2


def table() -> list[list[str]]:
    lines = [["Data", "Fit, thin=1", f"Fit, thin={THIN}", "A chain-step", "Against the first"]]
    steps = []
    for rows in ROWS:
        data = classification(rows, 20)
        short, long = _fit_seconds(data, 1), _fit_seconds(data, THIN)
        steps.append((long - short) / (CHAINS * DRAWS * (THIN - 1)))
        growth = steps[-1] / steps[0]
        judged = f"{growth:.2f} ({verdict(f'under {NOISE_ALLOWANCE}', growth < NOISE_ALLOWANCE)})"
        lines.append([f"{rows:,}×20", duration(short), duration(long), duration(steps[-1]), judged])
    return lines


def _fit_seconds(data: Data, thin: int) -> float:
    method = bf.MCMC(sampler="subsampling", chains=CHAINS, draws=DRAWS, thin=thin, warmup=500)
    model = bf.BayesianLogisticRegression(method=method, random_state=0)
    return min(timed(lambda: model.fit(data.X, data.y))[0] for _ in range(3))
