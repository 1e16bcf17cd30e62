"""Bayesian linear and logistic regression: the full posterior, faster than a point estimate."""

from typing import TYPE_CHECKING

from . import _threads, plot
from ._batches import SufficientStatistics, parquet_batches
from ._classify import BayesianLogisticRegression, BayesianProbitRegression
from ._core import __version__
from ._discriminant import BayesianDiscriminantAnalysis
from ._gibbs import ShrinkageRegression, SpikeSlabRegression
from ._linear import BayesianLinearRegression, BayesianRidge
from ._loo import compare
from ._mcmc import MCMC
from ._metropolis import metropolis_hastings
from ._saving import load
from ._sparse import RelevanceVectorClassifier, RelevanceVectorRegressor

if TYPE_CHECKING:
    from ._sparse.ard import ARDRegression
else:

    def __getattr__(name: str) -> type:
        # Its scikit-learn mixin takes nearly as long to import as all the rest.
        if name != "ARDRegression":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._sparse.ard import ARDRegression

        return ARDRegression

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})


__all__ = [
    "MCMC",
    "ARDRegression",
    "BayesianDiscriminantAnalysis",
    "BayesianLinearRegression",
    "BayesianLogisticRegression",
    "BayesianProbitRegression",
    "BayesianRidge",
    "RelevanceVectorClassifier",
    "RelevanceVectorRegressor",
    "ShrinkageRegression",
    "SpikeSlabRegression",
    "SufficientStatistics",
    "__version__",
    "compare",
    "load",
    "metropolis_hastings",
    "parquet_batches",
    "plot",
]

_threads.register()
