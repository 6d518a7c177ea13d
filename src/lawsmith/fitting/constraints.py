"""What a user knows of a law's shape: where it rises or falls, and that it is not negative."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.program import Program
from lawsmith.fitting.objective import Objective

CURVE_STEPS = 2000  # Along a table's only column.
LINES, STEPS = 160, 48  # With more columns: lines through the box, and steps along each.
SLACK = 1e-10  # Of the law's size. Rounding may go the wrong way by less.


class Probes(NamedTuple):
    """A constraint holds where law(high) − law(low) ≥ 0; without `low`, where law(high) ≥ 0."""

    words: str
    high: Matrix  # [feature, point]
    low: Matrix | None


@dataclass(frozen=True)
class Constraints:
    """They hold over the box from `low` to `high`, and not only at the rows."""

    trends: tuple[tuple[int, int], ...] = ()  # Features, with 1 for rising and −1 for falling.
    positive: bool = False
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    reversed_trends: tuple[int, ...] = ()  # Features whose trend a mirror has turned round.

    def __bool__(self) -> bool:
        return bool(self.trends or self.positive)

    @cached_property
    def probes(self) -> list[Probes]:
        found = []
        for feature, sign in self.trends:
            lines = self._lines(feature, LINES)[
                :, :, :: -sign if feature in self.reversed_trends else sign
            ]
            high, low = (part.reshape(len(lines), -1) for part in (lines[..., 1:], lines[..., :-1]))
            words = f'{"rise" if sign > 0 else "fall"} with "{self.names[feature]}"'
            found.append(Probes(words, high, low))
        if self.positive:
            features = range(len(self.low))
            each = [self._lines(j, LINES // len(features) + 2) for j in features[:STEPS]]
            points = np.hstack([part.reshape(len(part), -1) for part in each])
            found.append(Probes("stay positive", points, None))
        return found

    def gaps(self, law: Callable[[Matrix], Vector]) -> list[Vector]:
        """For each of the `probes`; negative where it fails."""
        return [law(high) - (0 if low is None else law(low)) for _, high, low in self.probes]

    def broken(self, law: Callable[[Matrix], Vector]) -> str | None:
        """What the law fails to do. With several columns, it need not be defined in each corner."""
        for (words, high, _), gaps in zip(self.probes, self.gaps(law), strict=True):
            sizes = np.abs(law(high[:, :: high.shape[1] // 50 + 1]))
            slack = SLACK * np.median([0, *sizes[np.isfinite(sizes)]])
            if (gaps < -slack).any() or (len(high) == 1 and np.isnan(gaps).any()):
                return words
        return None

    def broken_by(self, program: Program, rows: Objective) -> str | None:
        return self.broken(lambda x: rows.at_inputs(x).values(program)) if self else None

    def _lines(self, feature: int, count: int) -> Matrix:
        """[feature, line, step]. Half of the lines run along edges of the box."""
        low, high, rng = np.array(self.low), np.array(self.high), np.random.default_rng(feature)
        is_alone = (low < high).sum() <= 1
        steps, start, end = CURVE_STEPS if is_alone else STEPS, low[feature], high[feature]
        # A law may turn close to the start of a column that spans decades.
        shares = np.append(np.linspace(0, 1, steps), np.geomspace(1e-6, 1, steps // 2))
        along = np.unique(np.clip(start + (end - start) * shares, start, end))
        along = along if len(along) > 1 else np.array([start, end])
        places = rng.random((len(low), 1 if is_alone else count))
        places[:, ::2] = places[:, ::2].round()
        lines = np.repeat((low[:, None] + (high - low)[:, None] * places)[..., None], len(along), 2)
        lines[feature] = along
        return lines


ANY_SHAPE = Constraints()
