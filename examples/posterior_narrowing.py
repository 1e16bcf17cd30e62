"""The posterior of a line narrows as points arrive. Writes posterior_narrowing.png."""

import numpy as np
from matplotlib import pyplot

import bayesfast as bf

TRUTH, NOISE_SD, COUNTS = (-0.3, 0.5), 0.2, (0, 1, 3, 20)

rng = np.random.default_rng(4)
x = rng.uniform(-1, 1, COUNTS[-1])
y = TRUTH[0] + TRUTH[1] * x + rng.normal(0, NOISE_SD, len(x))
# A column of ones gives the intercept a proper prior, so there is a posterior before any data.
X = np.column_stack([np.ones_like(x), x])
model = bf.BayesianRidge(prior_precision=2.0, noise_precision=NOISE_SD**-2, fit_intercept=False)

figure, axes = pyplot.subplots(2, len(COUNTS), figsize=(12, 6), sharey="row", layout="constrained")
seen = 0
for count, (above, below) in zip(COUNTS, axes.T, strict=True):
    model.partial_fit(X[seen:count], y[seen:count])
    seen = count
    print(f"after {count:2} of the points, the slope's sd is {model.posterior_.std[1]:.3f}")

    bf.plot.joint(model, draws=200, ax=above)
    above.plot(*TRUTH, "+", color="C3", markersize=12, markeredgewidth=2)
    above.set(xlim=(-2, 2), ylim=(-2, 2), xlabel="intercept", ylabel="", title=f"n = {count}")

    bf.plot.predictive(model, X, column=1, span=(-1, 1), ax=below)
    below.plot(x[:count], y[:count], "o", color="0.15", markersize=4, zorder=5)
    below.set(ylim=(-2, 2), xlabel="x", ylabel="")
    if count < COUNTS[-1]:
        above.get_legend().remove()
        below.get_legend().remove()

axes[0, 0].set_ylabel("slope (the cross is the truth)")
axes[1, 0].set_ylabel("y")
figure.savefig("posterior_narrowing.png")
