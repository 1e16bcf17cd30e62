"""Where the classes are separated the posterior is skewed, and its mode lies far from its mean.

Writes laplace_and_mcmc.png.
"""

import numpy as np
from matplotlib import pyplot
from scipy.stats import norm

import bayesfast as bf

X = np.array([[-2.0], [-1.4], [-0.9], [-0.5], [-0.2], [0.4], [0.8], [1.1], [1.6], [2.3]])
y = X[:, 0] > 0

methods = {"MCMC": bf.MCMC(draws=4000), "Laplace": "laplace", "variational": "variational"}
models = {
    label: bf.BayesianLogisticRegression(prior_precision=0.04, method=method, random_state=0)
    for label, method in methods.items()
}

figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
slopes = np.linspace(-4, 20, 300)
for index, (label, model) in enumerate(models.items()):
    posterior = model.fit(X, y).posterior_
    mean, sd = posterior.mean[1], posterior.std[1]
    print(f"{label:12} slope {mean:.2f} ± {sd:.2f}")
    if model.method_ == "mcmc":
        right.hist(
            posterior.draws[..., 1].ravel(), slopes[::5], density=True, alpha=0.4, label=label
        )
    else:
        right.plot(slopes, norm.pdf(slopes, mean, sd), color=f"C{index}", label=label)

bf.plot.joint(models, levels=[0.9], draws=0, ax=left)
left.set(ylabel="slope", title="Ten rows that a threshold separates")
right.set(xlabel="slope", ylabel="density", title="Laplace sits at the joint mode")
right.legend(fontsize="small", frameon=False)
figure.savefig("laplace_and_mcmc.png")
