"""Measurements of bayesfast alone, each with a table of its own shape."""

from collections.abc import Callable
from dataclasses import dataclass

from benches.studies import calibration, diagnostics, step_cost


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    table: Callable[[], list[list[str]]]  # the header, then the rows


STUDIES = (
    Study("step-cost", "Cost of a subsampling step as the rows grow", step_cost.table),
    Study("diagnostics", "Diagnostics' share of a long run", diagnostics.table),
    Study("calibration", "Simulation-based calibration of logistic MCMC", calibration.table),
)
