"""One table row for the outcome of a case."""

from benches.case import Measurement
from benches.hardware import Hardware
from benches.markdown import BLANK, duration, number, verdict
from benches.runner import Outcome, Result

COLUMNS = (
    *("Case", "bayesfast", "Error", "Reference", "Peers", "Against the fastest peer"),
    *("Of the hardware limit", "Extra memory"),
)

LEGEND = """\
Times are the best of at least three after a warm-up, or of one run if it takes over 2 s. Each
contender has its own process. An error is the largest gap from the reference in a mean or an sd,
in posterior sds, unless another yardstick is named; a sampler's includes Monte Carlo error. An
iterative peer runs at the loosest setting that brings it within 0.01 sd. The hardware limit is the
longer of one read of X and the FMAs that the job cannot avoid. Extra memory is the rise in peak
resident memory during the first call."""


def cells(outcome: Outcome, hardware: Hardware) -> list[str]:
    case, ours = outcome.case, outcome.ours
    peers = "<br>".join(_peer(name, result, outcome) for name, result in outcome.peers.items())
    rivals = [_reference(outcome), peers or BLANK]
    if isinstance(ours, str):
        return [case.name, ours, BLANK, *rivals, BLANK, BLANK, BLANK]
    error = _error(ours, outcome)
    if error and case.oracle:
        error += f" from {case.oracle.name}"
    limit = f"{hardware.limit(case.work) / ours.seconds:.1%}" if case.work else BLANK
    return [
        *(case.name, _speed(ours, outcome) + _ess_target(ours, outcome), error or BLANK),
        *(*rivals, _ratio(ours, outcome), limit, _memory(ours, outcome)),
    ]


def _ess(measurement: Measurement) -> float:
    assert measurement.answer is not None
    assert measurement.answer.least_ess is not None
    return measurement.answer.least_ess


def _cost(measurement: Measurement, outcome: Outcome) -> float:
    return measurement.seconds / (_ess(measurement) if outcome.case.per_ess else 1.0)


def _speed(measurement: Measurement, outcome: Outcome) -> str:
    time = duration(measurement.seconds)
    if outcome.case.per_ess:
        return f"{number(1 / _cost(measurement, outcome))} ESS/s in {time}"
    return time


def _ess_target(ours: Measurement, outcome: Outcome) -> str:
    if (least := outcome.case.least_ess) is None:
        return ""
    return f", ESS {number(_ess(ours))} ({verdict(number(least), _ess(ours) >= least)})"


def _error(measurement: Measurement, outcome: Outcome) -> str:
    answer, oracle = measurement.answer, outcome.oracle
    if answer is None or oracle is None or answer is oracle:
        return ""
    return f"{answer.error(oracle):.2g}"


def _reference(outcome: Outcome) -> str:
    reference, ours = outcome.reference, outcome.ours
    if not isinstance(reference, Measurement):
        return reference or BLANK
    text = _speed(reference, outcome)
    if isinstance(ours, Measurement):
        text += f" ({number(_cost(reference, outcome) / _cost(ours, outcome))}×)"
    return text


def _peer(name: str, result: Result, outcome: Outcome) -> str:
    if isinstance(result, str):
        return f"{name} {result}"
    notes = [f"{option} {value:g}" for option, value in result.stopping.items()]
    if error := _error(result, outcome):
        notes.append(f"error {error}")
    return f"{name} {_speed(result, outcome)}" + (f" ({', '.join(notes)})" if notes else "")


def _ratio(ours: Measurement, outcome: Outcome) -> str:
    costs = [_cost(peer, outcome) for peer in outcome.peers.values() if not isinstance(peer, str)]
    if not costs:
        return BLANK
    ratio, target = min(costs) / _cost(ours, outcome), outcome.case.target
    if target is None:
        return f"{number(ratio)}×"
    return f"{number(ratio)}× ({verdict(f'{number(target)}×', ratio >= target)})"


def _memory(ours: Measurement, outcome: Outcome) -> str:
    if (extra := ours.extra_bytes) is None:
        return BLANK
    case, share = outcome.case, extra / outcome.data_bytes
    text = f"{extra / 1e6:,.1f} MB"
    if outcome.data_bytes >= 1e7:  # beside less, the thread stacks and code pages dominate
        text += f", {share:.1%} of X"
    if case.memory_share:
        text += f" ({verdict(f'{case.memory_share:.0%}', share < case.memory_share)})"
    if case.memory_bytes:
        text += f" ({verdict(f'{case.memory_bytes / 1e6:.0f} MB', extra < case.memory_bytes)})"
    return text
