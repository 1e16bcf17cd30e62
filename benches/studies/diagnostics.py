"""How much of a run of ten million steps a chain goes into R̂, ESS and MCSE."""

import bayesfast as bf
from bayesfast import _core
from benches.data import classification
from benches.markdown import duration
from benches.timing import timed

TITLE = "Diagnostics' share of a long run"
STEPS = 10_000_000


def table() -> list[list[str]]:
    # Small data make steps cheap, which is the hard case for the diagnostics.
    data = classification(200, 5)
    lines = [["Random walk, 200×5, 4 chains", "Whole fit", "Diagnostics", "Share"]]
    for draws in (10_000, 1_000_000):
        method = bf.MCMC(sampler="random_walk", draws=draws, thin=STEPS // draws, warmup=2_000)
        model = bf.BayesianLogisticRegression(method=method, random_state=0)
        whole, _ = timed(lambda model=model: model.fit(data.X, data.y))
        part, _ = timed(lambda model=model: _core.diagnose(model.posterior_.draws))
        name = f"{STEPS:,} steps a chain, {draws:,} kept"
        lines.append([name, duration(whole), duration(part), f"{part / whole:.1%}"])
    return lines
