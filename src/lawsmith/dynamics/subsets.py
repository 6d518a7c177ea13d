"""Which few of many columns add up to a target: a beam search that also exchanges them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector

MOST_TERMS, BEAM, EXCHANGED, KEPT_OF_A_SIZE = 7, 24, 6, 4
FLOOR = 1e-11  # Of the target's square, below which the columns' own errors decide.

Chosen = tuple[int, ...]


class Subsets:
    def __init__(
        self,
        design: Matrix,
        target: Vector,
        costs: Vector,
        kinds: Indices,
        rows: float,
        rare: Mask,
        is_signed: bool = True,
    ) -> None:
        """Columns of one kind differ in an inner constant, and stand in its order.

        A sum holds at most one of those that are `rare`. Unless it `is_signed`, a column joins
        only with a positive coefficient.
        """
        self._rare, self._is_signed = rare, is_signed
        sizes, self._costs, self._rows = np.linalg.norm(design, axis=1), costs, rows
        self._units, self._kinds = design / np.where(sizes > 0, sizes, 1)[:, None], kinds.tolist()
        self._own, self._gram = 1.0 * (sizes > 0), dict[int, Vector]()
        self._along = self._units @ target / (np.linalg.norm(target) or 1.0)
        self._neighbours: dict[int, int] = {}
        for kind in np.flatnonzero(np.bincount(kinds) > 1):
            own = np.flatnonzero(kinds == kind).tolist()
            self._neighbours |= dict(zip(own, [*own[1:], own[-2]], strict=True))

    def best(self) -> Iterator[tuple[Chosen, float]]:
        """The few of each size with the fewest nats."""
        beam: list[Chosen] = [()]
        for size in range(1, min(MOST_TERMS, len(self._costs), int(self._rows)) + 1):
            # Among few columns, the beam can hold every sum of two.
            width = BEAM if size > 1 else 4 * BEAM
            found = self._grown(beam, width)
            for _ in range(2 * (size > 1) * bool(found)):
                leaders = sorted(found.values())[:EXCHANGED]
                parts = {part for _, own in leaders for part in combinations(own, size - 1)}
                for key, entry in self._grown(sorted(parts), BEAM).items():
                    found[key] = min(entry, found.get(key, entry))
            if not (beam := [own for _, own in sorted(found.values())[:width]]):
                return
            tuned = sorted((self._tuned(own), own) for own in beam[:BEAM])
            yield from ((own, nats) for nats, own in tuned[:KEPT_OF_A_SIZE])

    def _grown(self, beam: Sequence[Chosen], count: int) -> dict[Chosen, tuple[float, Chosen]]:
        """With one column more; of sums with the same kinds, only the best."""
        chosen = np.array(beam, int).reshape(len(beam), len(beam[0]))
        gram = self._products(chosen.ravel().tolist()).reshape(*chosen.shape, len(self._costs))
        inner = np.take_along_axis(gram, chosen[:, None], 2) + 1e-13 * np.eye(chosen.shape[1])
        along = self._along[chosen]
        mixes = np.linalg.solve(inner, np.concatenate([gram, along[..., None]], axis=2))
        novel = self._own - np.einsum("bkc,bkc->bc", gram, mixes[..., :-1])
        pulls = self._along - np.einsum("bkc,bk->bc", gram, mixes[..., -1])
        left = 1 - np.einsum("bk,bk->b", along, mixes[..., -1])[:, None] - pulls**2 / novel
        nats = self._nats(left) + self._costs + self._costs[chosen].sum(axis=1)[:, None]
        is_barred = self._rare[chosen].any(axis=1)[:, None] & self._rare
        is_barred |= (pulls <= 0) & (not self._is_signed)
        nats = np.where((novel > FLOOR) & ~is_barred, nats, np.inf).ravel()
        firsts = np.argpartition(nats, min(20 * count, len(nats) - 1))[: 20 * count]
        found: dict[Chosen, tuple[float, Chosen]] = {}
        for place in firsts[np.lexsort((firsts, nats[firsts]))].tolist():
            if len(found) == count or nats[place] == np.inf:
                break
            b, c = divmod(place, len(self._costs))
            own = tuple(sorted((*beam[b], c)))
            key = tuple(sorted(self._kinds[k] for k in own))
            found.setdefault(key, (float(nats[place]), own))
        return found

    def _tuned(self, own: Chosen) -> float:
        """As if its inner constants were fitted: a neighbour stands for the slope by each."""
        used = list(dict.fromkeys([*own, *(self._neighbours.get(k, k) for k in own)]))
        inner, along = self._products(used)[:, used], self._along[used]
        left = 1 - along @ np.linalg.solve(inner + 1e-13 * np.eye(len(used)), along)
        return float(self._nats(left) + self._costs[list(own)].sum())

    def _nats(self, left: Vector) -> Vector:
        return 0.5 * self._rows * np.log(np.maximum(left, 0) + FLOOR)

    def _products(self, columns: list[int]) -> Matrix:
        if new := sorted(set(columns) - set(self._gram)):
            self._gram |= dict(zip(new, self._units[new] @ self._units.T, strict=True))
        return np.array([self._gram[k] for k in columns])
