"""Where one more measurement would tell the most."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.law.intervals import centre_and_doubt, side_of

if TYPE_CHECKING:
    from lawsmith.law.column import Column
    from lawsmith.law.law import Law

POINTS, STEPS, SWEEPS, GROUPS = 4000, 201, 2, 40
CLOSEST_FIRST = 4  # A rival's weight goes as this power of how close it stays.
FAINT = 1.0  # In standard deviations. Rivals that differ by less need several measurements.


@dataclass(frozen=True)
class Suggestion:
    inputs: dict[str, float | str]  # By column; with the group, if the law has groups.
    purpose: str  # "rivals", to tell them apart; or "constants", to fix them.
    predicted: float
    rivals: dict[int, float]  # What each predicts there, by its number.
    # In standard deviations of a measurement: the widest gap to a rival, or the fit's error.
    strength: float

    def __str__(self) -> str:
        place = ", ".join(
            f"{name} = {x if isinstance(x, str) else format(x, '.6g')}"
            for name, x in self.inputs.items()
        )
        lines = [f"Measure at {place}.", f"The model predicts {self.predicted:.6g}."]
        lines += [f"Rival {number} predicts {value:.6g}." for number, value in self.rivals.items()]
        if self.purpose == "constants":
            lines.append(
                "The model has no rival. This is where its constants leave it least sure: its "
                f"standard error is {self.strength:.2g} times a measurement's."
            )
        else:
            lines.append(
                f"That tells the rivals apart best: they differ by {self.strength:.2g} standard "
                "deviations."
            )
            lines += ["That is little. Repeat it, or allow a wider range."] * (
                self.strength < FAINT
            )
        return "\n".join(map(printable, lines))


def suggest(law: Law, ranges: Mapping[str, tuple[float, float]]) -> Suggestion:
    rivals = [each for each in law.alternatives if each.kind == "rival"]
    symbols = {word for each in rivals for word in each.formula.names} | {
        c.symbol for c in law.used
    }
    columns = [
        column for column in law.features if column.symbol in symbols or column.name in ranges
    ]
    if unknown := set(ranges) - {column.name for column in law.features}:
        names = ", ".join(column.name for column in law.features)
        raise ValueError(f'"{min(unknown)}" is not among the inputs, which are {names}.')
    if not columns or not (rivals or law.free or law.by_group):
        raise ValueError(
            "The model has no rival and no constant that depends on where you measure."
        )
    fitted = np.array([(c.low, c.high) for c in columns]).T
    box = np.array([ranges.get(c.name, (c.low, c.high)) for c in columns], float).T
    box = np.where(np.isinf(box), fitted, box)
    if not (box[0] <= box[1]).all():
        raise ValueError("A range is two numbers, the lower one first.")
    with np.errstate(all="ignore"):
        if not (groups := law.groups):
            return _best(law, columns, box)[1]
        # The least sure groups are the likeliest to gain.
        doubts = np.abs(groups.roots).max(axis=2, initial=0)
        order = np.argsort(
            -(doubts / (np.median(doubts, axis=0) + 1e-300)).sum(axis=1), kind="stable"
        )
        labels = [groups.labels[k] for k in order[:GROUPS]]
        label, (_, best) = max(
            ((k, _best(law.group(k), columns, box)) for k in labels), key=lambda each: each[1][0]
        )
    best.inputs.update(zip(groups.columns, groups.keys[groups.code(label)], strict=True))
    return best


def _best(law: Law, columns: list[Column], box: Matrix) -> tuple[float, Suggestion]:
    rivals = {each.number: each.formula for each in law.alternatives if each.kind == "rival"}

    def signals(x: Matrix) -> tuple[Matrix, Matrix]:
        """[rival, point], in standard deviations; and what each form predicts."""
        named, rows = {c.symbol: row for c, row in zip(columns, x, strict=True)}, x.shape[1]
        centre, doubt = centre_and_doubt(law, named, rows)
        noise = law.noise.of(law.noise.within_range(centre)) + 1e-12 * np.abs(centre) + 1e-300
        predicted = np.array([values(f, named, rows) for f in (law.formula, *rivals.values())])
        # A gap that refitting could close tells nothing (Box and Hill, 1967).
        sides = np.array([side_of(law, each, named) for each in predicted]) / np.hypot(noise, doubt)
        gaps = np.abs(sides[1:] - sides[0]) if rivals else (doubt / noise)[None]
        return np.nan_to_num(gaps, posinf=0), predicted

    shares = np.random.default_rng(0).random((len(columns), POINTS))
    shares[:, ::2] = shares[:, ::2].round()
    x = box[0, :, None] + np.diff(box, axis=0).T * shares
    levels = {j: c.level for j, c in enumerate(columns) if c.level}
    draws = {
        own.column: np.random.default_rng(j).choice(own.labels, POINTS) for j, own in levels.items()
    }
    for j, level in levels.items():
        x[j] = draws[level.column] == level.label
    # A rival counts by its probability. In a model that has none, the closest counts the most.
    reach = signals(x)[0].max(axis=1)
    weights = ((reach.min() + 1e-300) / (reach + 1e-300)) ** CLOSEST_FIRST
    if chances := [
        own.probability for own in law.alternatives if own.number in rivals and own.probability
    ]:
        weights = np.array(chances) if len(chances) == len(rivals) else weights

    def worth(x: Matrix) -> Vector:
        return weights @ np.log1p(signals(x)[0] ** 2)

    best = x[:, first := worth(x).argmax()]
    for j in [j for j in range(len(columns)) if j not in levels] * SWEEPS:
        low, high = box[:, j]
        along = np.linspace(low, high, STEPS)
        x = np.repeat(best[:, None], STEPS * (1 + (low > 0)), axis=1)
        x[j] = np.append(along, np.geomspace(low, high, STEPS)) if low > 0 else along
        best = x[:, worth(x).argmax()]
    gaps, predicted = (each[:, 0] for each in signals(best[:, None]))
    strength = gaps.max()
    inputs: dict[str, float | str] = {
        c.name: c.clock.at(x) if c.clock else x
        for c, x in zip(columns, best.tolist(), strict=True)
        if not c.level
    }
    inputs |= {column: str(own[first]) for column, own in draws.items()}
    if not np.isfinite(predicted[0] + strength):
        raise ValueError("The model or a rival is undefined all over that range.")
    own, *others = law.noise.within_range(predicted).tolist()
    purpose = "rivals" if rivals else "constants"
    return float(gaps @ gaps), Suggestion(
        inputs, purpose, own, dict(zip(rivals, others, strict=True)), float(strength)
    )
