"""The equations that a round has met, and which of them to grow next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lawsmith.expression.structure import form
from lawsmith.fitting.kernels.structure import likely_size
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.score import EXACT_LOSS, feature_cost
from lawsmith.search import tuning
from lawsmith.search.sampling import Sample


@dataclass(eq=False, slots=True)
class Entry:
    fit: Fit
    size: float  # In nats, once snapped.
    is_snapped: bool
    moves: Iterator[Any] | None = None


class Archive:
    def __init__(self, sample: Sample, pace: tuning.Pace) -> None:
        self.entries: list[Entry] = []
        self.base_size = 0.0
        self._noise_loss, self._pace = sample.noise_loss, pace
        self._resolution = max(sample.resolution, EXACT_LOSS)
        self._feature_cost = feature_cost(len(sample.objective.varying))
        self._table = np.zeros((1024, 3))  # Each entry's merit, size and handicap.
        self._smallest: dict[tuple[int, bool], float] = {}
        self._misfits: dict[tuple, list[float]] = {}

    def misfit(self, loss: float) -> float:
        """The loss that is the equation's own fault, as far as these rows can tell."""
        return max(loss - self._noise_loss, 0.0) + self._resolution

    def entry(self, fit: Fit, is_snapped: bool) -> Entry:
        size = likely_size(fit.program.nodes, self._feature_cost)
        return Entry(fit, size if fit.is_exact else size + _cancellation_cost(fit), is_snapped)

    def add(self, entry: Entry) -> bool:
        """False for a repeat. The same loss means the same function, unless neither fits at all."""
        loss, count = entry.fit.loss, len(self.entries)
        excess = max(loss - 0.9 * self._noise_loss, self._resolution)
        key = round((500 if entry.is_snapped else 5000) * math.log(excess)), entry.is_snapped
        if self._smallest.get(key, math.inf) < entry.size + 0.5 and loss < 0.95:
            return False
        self._smallest[key] = entry.size
        if entry.is_snapped and loss < 0.95 and not entry.fit.is_exact:
            # In a valley, fits of one form stop at slightly different losses.
            known, misfit = (
                self._misfits.setdefault(form(entry.fit.equation), []),
                self.misfit(loss),
            )
            if any(tuning.SAME_FIT < misfit / other < 2 / tuning.SAME_FIT for other in known):
                return False
            known.append(misfit)
        if count == len(self._table):
            self._table = np.vstack([self._table, self._table])
        # Digits come cheaply to a large approximation, so each further one counts for less.
        digits = max(-math.log(self.misfit(loss)), 0)
        merit = 2 * tuning.SATURATION * math.sqrt(1 + digits / tuning.SATURATION)
        self._table[count] = merit, entry.size, 0.0
        self.entries.append(entry)
        return True

    def choose(self, rng: np.random.Generator, below_size: float) -> int | None:
        """The best entry at a random trade-off between size and error."""
        merit, size, handicap = self._table[: len(self.entries)].T
        few, many = self._pace.rows
        rows = few * (many / few) ** rng.random()
        cap = (
            self.base_size
            + tuning.SMALLEST_CAP
            + rng.exponential(tuning.MEAN_CAP - tuning.SMALLEST_CAP)
        )
        priority = 0.5 * rows * (0.5 * np.maximum(size - cap, 0) - merit) + size
        priority += handicap * (rows / 10) ** 0.7
        priority[size >= below_size] = np.inf
        best = int(priority.argmin()) if len(priority) else None
        return best if best is not None and priority[best] < np.inf else None

    def waiting(self, rows: int) -> list[int]:
        """The shortest descriptions that are not yet snapped, and so would not be on the front."""
        lengths = {
            k: 0.5 * rows * math.log(e.fit.loss + self._resolution) + e.size + 2 * e.fit.free
            for k, e in enumerate(self.entries)
            if not e.is_snapped and self._table[k, 2] < np.inf and self._noise_loss
        }
        return sorted(lengths, key=lengths.__getitem__)[: tuning.LAST_SNAPS]

    def note_turn(self, index: int) -> None:
        self._table[index, 2] += self._pace.revisit_cost

    def retire(self, index: int) -> None:
        self._table[index, 2] = np.inf
        self.entries[index].moves = None

    def front(self, layers: int) -> list[Fit]:
        """The snapped entries that no smaller one beats, then the same for those that are left."""
        rest, found = [entry for entry in self.entries if entry.is_snapped], list[Entry]()
        for _ in range(layers):
            found += front(rest, loss=lambda entry: entry.fit.loss)
            rest = [entry for entry in rest if entry not in found]
        return [entry.fit for entry in found]


def _cancellation_cost(fit: Fit) -> float:
    """Large parts that nearly cancel imitate a slope or a logarithm, and lead nowhere."""
    largest = max(fit.information.diagonal().tolist(), default=0.0) / fit.objective.rows
    excess = min(largest / tuning.LARGE_PART, 1e12)
    return tuning.CANCELLATION_COST * math.log(excess) if excess > 1 else 0.0
