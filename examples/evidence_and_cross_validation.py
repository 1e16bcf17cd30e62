"""The evidence finds in one fit the ridge penalty that cross-validation searches for.

Writes evidence_and_cross_validation.png.
"""

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import PolynomialFeatures, scale

import bayesfast as bf

X, y = load_diabetes(return_X_y=True)
# With squares and products there are 65 columns for 442 rows, so the penalty matters.
X = scale(PolynomialFeatures(2, include_bias=False).fit_transform(scale(X)))
penalties = np.logspace(0, 4, 41)

# The ridge penalty is the prior precision in units of the noise precision: the prior strength.
learned = bf.BayesianRidge(standardize=False).fit(X, y)
by_evidence = learned.prior_precision_ / learned.noise_precision_
search = RidgeCV(alphas=penalties, store_cv_results=True).fit(X, y)
print(f"penalty by evidence {by_evidence:.0f}, by leave-one-out error {search.alpha_:.0f}")

figure, (above, below) = pyplot.subplots(2, figsize=(6.4, 6), sharex=True, layout="constrained")
model = bf.BayesianLinearRegression(prior_strength=by_evidence).fit(X, y)
bf.plot.evidence(model, X, y, ax=above)
above.set(xlabel="", title="Diabetes, with squares and products")

errors = np.sqrt(search.cv_results_.mean(axis=0))
below.plot(penalties, errors, ".-")
below.plot(search.alpha_, errors.min(), "o", color="C1", label=f"minimum at {search.alpha_:.0f}")
below.axvline(by_evidence, linestyle="--", color="0.55", linewidth=0.8, label="by evidence")
below.set(xlim=(1, 1e4), xlabel="ridge penalty", ylabel="leave-one-out RMS error")
below.legend(fontsize="small", frameon=False)
figure.savefig("evidence_and_cross_validation.png")
