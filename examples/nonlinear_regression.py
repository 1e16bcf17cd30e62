"""A curve and its bands from three kinds of features. Writes nonlinear_regression.png."""

import numpy as np
from matplotlib import pyplot
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

import bayesfast as bf

rng = np.random.default_rng(0)
# Nothing is observed between 0.3 and 1.7. The bands open there.
x = np.concatenate([rng.uniform(-3, 0.3, 35), rng.uniform(1.7, 3, 15)])
X, y = x[:, None], np.sin(2 * x) + 0.3 * x + rng.normal(0, 0.25, len(x))

models = {
    "polynomial of degree 7": make_pipeline(
        PolynomialFeatures(7, include_bias=False), bf.BayesianLinearRegression()
    ),
    "cubic splines": make_pipeline(SplineTransformer(n_knots=10), bf.BayesianRidge()),
    "relevance vectors": bf.RelevanceVectorRegressor(gamma=1.0),
}

figure, axes = pyplot.subplots(1, 3, figsize=(12, 4), sharey=True, layout="constrained")
along = np.linspace(x.min(), x.max(), 200)
for (title, model), ax in zip(models.items(), axes, strict=True):
    bf.plot.predictive(model.fit(X, y), X, y, ax=ax)
    ax.plot(along, np.sin(2 * along) + 0.3 * along, "--", color="C3", linewidth=1.2, zorder=5)
    ax.set(title=title, xlabel="x", ylabel="")
    if ax is not axes[0]:
        ax.get_legend().remove()

axes[0].set(ylabel="y (the dashed curve is the truth)", ylim=(-2.6, 3))
figure.savefig("nonlinear_regression.png")
