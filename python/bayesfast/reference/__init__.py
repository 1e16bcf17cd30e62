"""posterior ∝ likelihood × prior, for the same models in plain textbook NumPy.

This is the oracle of the tests and the baseline of the benchmarks, never a fallback. It takes
dense float64 arrays, checks nothing, and shares no code with the rest of the package.

It solves the normal equations, which square the condition number: on standardised columns of
condition κ, expect a relative error of κ²ε. Past κ = 3e6 the columns count as redundant.
"""

from .ard import ARDRegression
from .discriminant import BayesianDiscriminantAnalysis
from .gibbs import SampledRidge
from .leave_out import leave_one_out
from .linear import BayesianLinearRegression
from .logistic import BayesianLogisticRegression, BayesianProbitRegression, logistic_log_posterior
from .metropolis import Chain, random_walk
from .missed import missed_variance
from .posterior import Posterior
from .quadrature import Marginals, quadrature
from .relevance import RelevanceVectorClassifier, RelevanceVectorRegressor, kernel_matrix
from .ridge import BayesianRidge
from .shrinkage import ShrinkageRegression
from .spike_slab import SpikeSlabRegression

__all__ = [
    "ARDRegression",
    "BayesianDiscriminantAnalysis",
    "BayesianLinearRegression",
    "BayesianLogisticRegression",
    "BayesianProbitRegression",
    "BayesianRidge",
    "Chain",
    "Marginals",
    "Posterior",
    "RelevanceVectorClassifier",
    "RelevanceVectorRegressor",
    "SampledRidge",
    "ShrinkageRegression",
    "SpikeSlabRegression",
    "kernel_matrix",
    "leave_one_out",
    "logistic_log_posterior",
    "missed_variance",
    "quadrature",
    "random_walk",
]
