"""The densities of the shrinkage priors: N(0, w) averaged over the local variance w.

horseshoe   √w ~ C⁺(0, 1)         (2π³)^(−½) exp(β²/2) E₁(β²/2)
Laplace     w ~ Exponential(½)    ½ exp(−|β|)
Student-t   1/w ~ Gamma(a, 1)     Γ(a + ½)/(Γ(a)√(2π)) (1 + β²/2)^(−a − ½)
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .. import _arguments as check
from .._arguments import Floats
from .._gibbs import ShrinkageRegression
from ._canvas import Axes, add_legend, open_axes

FAMILIES = ("horseshoe", "laplace", "student_t")


def prior(
    priors: str | ShrinkageRegression | Sequence[str | ShrinkageRegression] = FAMILIES,
    *,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The shrinkage priors' densities beside the Gaussian, in units of the scale στ.

    Parameters
    ----------
    priors : str or ShrinkageRegression, or a sequence of them
        Of "horseshoe", "laplace" and "student_t"; by default all three. A model, which need not be
        fitted and may end a pipeline, stands for its own prior.
    log : bool, default False
        Whether to use a logarithmic axis and a wider range, which show the tails.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    reach = 10 if check.flag(log, "log") else 5
    # An even count leaves out zero, where the horseshoe is infinite.
    along = np.linspace(-reach, reach, 1000)
    several = priors if isinstance(priors, list | tuple) else [priors]
    curves = [_density(each, along) for each in several]
    ax = open_axes(ax)
    gaussian = np.exp(-(along**2) / 2) / np.sqrt(2 * np.pi)
    entries = [(ax.plot(along, gaussian, "--", color="0.45")[0], "Gaussian")]
    for index, (label, density) in enumerate(curves):
        entries += [(ax.plot(along, density, color=f"C{index}")[0], label)]
    ax.set(yscale="log" if log else "linear", ylim=(1e-5, 2) if log else (0, 0.7))
    ax.set(xlim=(-reach, reach), xlabel="coefficient, in units of its scale", ylabel="density")
    add_legend(ax, entries, loc="upper right")
    return ax


def _density(source: object, along: Floats) -> tuple[str, Floats]:
    while hasattr(source, "steps"):
        source = source.steps[-1][1]
    if isinstance(source, ShrinkageRegression):
        family, hyperprior = source._prior()
    elif isinstance(source, str):
        family, hyperprior = check.choice(source, "priors", *FAMILIES), None
    else:
        raise TypeError(
            f"priors must be names or ShrinkageRegression models, not {type(source).__name__}."
        )
    halves = along**2 / 2
    if family == "horseshoe":
        return "horseshoe", np.exp(halves) * special.exp1(halves) / np.sqrt(2 * np.pi**3)
    if family == "laplace":
        return "Laplace", np.exp(-np.abs(along)) / 2
    shape = 1.0 if hyperprior is None else hyperprior[0]
    density = special.poch(shape, 0.5) / np.sqrt(2 * np.pi) * (1 + halves) ** (-shape - 0.5)
    return f"Student-t, {2 * shape:g} df", density
