"""Run the contenders of a case, each in its own process."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from benches.case import Answer, Case, Contender, Measurement, Unavailable
from benches.isolation import Conditions, isolated
from benches.measure import measure

Result = Measurement | str  # or the reason why there is none


@dataclass(frozen=True)
class Outcome:
    case: Case
    data_bytes: int
    ours: Result
    reference: Result | None
    peers: dict[str, Result]
    oracle: Answer | None


class Runner:
    """Neighbouring cases often share their data, and then their rivals' results as well."""

    def __init__(self, scratch: Path, *, only_ours: bool, conditions: Conditions) -> None:
        self.failed = False
        self._only_ours = only_ours
        self._conditions = conditions
        self._data_file = scratch / "data.pickle"
        self._data_key = ""
        self._data_bytes = 0
        self._rivals: dict[str, Result] = {}

    def run(self, case: Case) -> Outcome:
        try:
            self._store_data(case)
        except Unavailable as reason:
            return Outcome(case, 0, f"skipped: {reason}", None, {}, None)
        judge = self._rival(case.oracle or case.reference, None)
        oracle = judge.answer if isinstance(judge, Measurement) else None
        ours = self._measure(case.ours, None)
        reference = self._rival(case.reference, None)
        peers = {peer.name: result for peer in case.peers if (result := self._rival(peer, oracle))}
        return Outcome(case, self._data_bytes, ours, reference, peers, oracle)

    def _store_data(self, case: Case) -> None:
        if repr(case.data) != self._data_key:
            data = case.data()
            with self._data_file.open("wb") as file:
                pickle.dump(data, file, protocol=5)
            self._data_key, self._data_bytes = repr(case.data), data.nbytes

    def _rival(self, contender: Contender | None, oracle: Answer | None) -> Result | None:
        if contender is None or (self._only_ours and not contender.is_ours):
            return None
        key = f"{self._data_key} {contender}"
        if key not in self._rivals:
            self._rivals[key] = self._measure(contender, oracle)
        return self._rivals[key]

    def _measure(self, contender: Contender, oracle: Answer | None) -> Result:
        try:
            return isolated(
                measure, contender, self._data_file, oracle, conditions=self._conditions
            )
        except Unavailable as reason:
            return f"skipped: {reason}"
        except Exception as error:  # one broken contender should not cost the whole run
            self.failed = True
            return f"failed: {error!r:.200}"
