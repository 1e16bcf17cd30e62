"""What an installed bayesfast must do with no extras. It needs nothing from the checkout."""

import pickle
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import threadpoolctl
from sklearn.datasets import load_diabetes

import bayesfast as bf

assert Path(bf.__file__).is_relative_to(sys.prefix), f"{bf.__file__} is not the installed copy"
assert bf.__version__ == metadata.version("bayesfast")

X, y = load_diabetes(return_X_y=True, scaled=False)
linear = bf.BayesianLinearRegression().fit(X, y)
least_squares = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y)[0]
np.testing.assert_allclose(linear.posterior_.mean, least_squares, rtol=1e-8)
np.testing.assert_array_equal(pickle.loads(pickle.dumps(linear)).predict(X), linear.predict(X))
assert "x9" in str(linear.posterior_.summary())
low, high = linear.predict_interval(X).T
assert 0.92 < np.mean((low < y) & (y < high)) < 0.98

labels = y > np.median(y)
laplace = bf.BayesianLogisticRegression(method="laplace").fit(X, labels)
sampled = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, labels)
np.testing.assert_allclose(sampled.predict_proba(X), laplace.predict_proba(X), atol=0.03)

try:
    bf.plot.coefficients(linear)
except ImportError as error:
    message = str(error)
else:
    sys.exit("matplotlib is installed, so this environment is not clean")
assert "'plot' extra" in message

(core,) = threadpoolctl.ThreadpoolController().select(user_api="bayesfast").info()
print(f"bayesfast {bf.__version__} works, with {core['architecture']} instructions")
