"""Which proposers get a turn. Each has a share of the work, which grows with what it gains."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from lawsmith.search import tuning
from lawsmith.search.proposers import PROPOSERS
from lawsmith.search.state import Account


class Shares:
    def __init__(self, without: Collection[str]) -> None:
        self._proposers = {name: own for name, own in PROPOSERS.items() if name not in without}
        self._turns: Counter[str] = Counter()  # Those that are planned count too.
        self._work: defaultdict[str, list[float]] = defaultdict(list)
        self._gains: defaultdict[str, float] = defaultdict(float)

    def due(self, work: float) -> dict[str, int]:
        """The number of each one's turn, for a round that begins after so much work in all."""
        turns = {}
        for name, (_, share, wait) in self._proposers.items():
            own = self._work[name]
            expected = self._turns[name] * (sum(own) / len(own) if own else tuning.FIRST_TURN_WORK)
            if expected <= share * (1 + tuning.GAIN_SHARE * self._gains[name]) * (work - wait):
                turns[name] = self._turns[name]
        self._turns.update(turns.keys())
        return turns

    def settle(self, planned: Iterable[str], accounts: Iterable[Account]) -> None:
        """A proposer without an account had nothing to do, and keeps its turn."""
        self._turns.subtract(planned)
        for name, work, has_gained in accounts:
            self._turns[name] += 1
            self._work[name].append(work)
            self._gains[name] += tuning.GAIN_MEMORY * (has_gained - self._gains[name])
