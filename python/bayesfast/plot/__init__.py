"""Pictures of posteriors and predictions. Each function takes ``ax=`` and returns the axes.

matplotlib, from the ``plot`` extra, is imported when the first one is drawn.
"""

from ._coefficients import coefficients, inclusion
from ._decision import decision
from ._evidence import evidence
from ._joint import joint
from ._predictive import predictive
from ._prior import prior

__all__ = ["coefficients", "decision", "evidence", "inclusion", "joint", "predictive", "prior"]
