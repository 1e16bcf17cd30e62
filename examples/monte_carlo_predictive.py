"""A class probability by Monte Carlo, beside the exact one. Writes monte_carlo_predictive.png."""

import numpy as np
from matplotlib import pyplot
from scipy.special import expit

import bayesfast as bf

rng = np.random.default_rng(1)
X = rng.normal(size=(25, 1))
y = rng.random(len(X)) < expit(2 * X[:, 0])
model = bf.BayesianLogisticRegression().fit(X, y)

grid = np.linspace(-4, 4, 101)[:, None]
exact = model.predict_proba(grid)[:, 1]


def monte_carlo(size: int) -> np.ndarray:
    intercepts, slopes = model.posterior_.sample(size, rng).T
    return expit(intercepts + grid * slopes).mean(axis=1)


figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
few = left.plot(grid, np.transpose([monte_carlo(10) for _ in range(8)]), color="C0", linewidth=0.7)
few[0].set_label("Monte Carlo, 10 draws each")
left.plot(grid, exact, color="0.1", linewidth=2, label="exact")
left.plot(grid, model.predict_proba(grid, "plugin")[:, 1], "--", color="C1", label="plug-in")
left.set(xlabel="x", ylabel="probability", title="The average over the posterior")

sizes = 4 ** np.arange(1, 7)
errors = [np.mean([np.abs(monte_carlo(size) - exact).max() for _ in range(20)]) for size in sizes]
right.loglog(sizes, errors, "o-", label="Monte Carlo, mean of 20 runs")
for approximation, label, colour in [("plugin", "plug-in", "C1"), ("probit", "probit", "C2")]:
    error = np.abs(model.predict_proba(grid, approximation)[:, 1] - exact).max()
    right.axhline(error, linestyle="--", color=colour, label=label)
    print(f"{label}: largest error {error:.4f}")
print(f"{sizes[-1]} draws: largest error {errors[-1]:.4f}")
right.set(
    xlabel="draws", ylabel="largest error in the probability", title="Error falls as 1/√draws"
)

for ax in (left, right):
    ax.legend(fontsize="small", frameon=False)
figure.savefig("monte_carlo_predictive.png")
