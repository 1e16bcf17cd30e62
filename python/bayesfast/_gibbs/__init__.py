"""Linear regression under hierarchical priors."""

from .shrinkage import ShrinkageRegression
from .spike_slab import SpikeSlabRegression

__all__ = ["ShrinkageRegression", "SpikeSlabRegression"]
