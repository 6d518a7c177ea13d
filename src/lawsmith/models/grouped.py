"""One form for all groups, with constants that are shared and constants that differ."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from lawsmith.arrays import Mask, Vector
from lawsmith.expression.formula import Formula, call, name
from lawsmith.expression.program import Bounds, of_formula
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.pooling import Equations, Pool, fitted_pool
from lawsmith.fitting.random_effects import Effects
from lawsmith.fitting.reweighting import priced_loss
from lawsmith.fitting.score import description_length
from lawsmith.grouping import members
from lawsmith.models.curve import Curve

DIFFERING_COST = 3.0  # Nats for a constant that differs, and for its spread.
# A group leans on the others if its own error is this many times their spread. A user's form should
# agree with other programs' least squares, so there it must be that many times their errors too.
FOUND_LOOSE, GIVEN_LOOSE, LEANING_PASSES = 2.0, 8.0, 3
# Groups seldom differ in more than two ways. With many constants each, a form fits anything.
USUAL_DIFFERING, CROWDING_COST = 2, 0.5
LEAST_DRIFT = 0.5  # Of neighbouring errors' correlation. Less is as likely the form's own fault.
COMMON_BENDS, MOST_SUBJECTS = 6, 0.8
SPREAD_COST = 1.0  # Nats for a correlation between two random constants; twice for a spread.
ROUGH, FINE = 0.02, 1e-10  # In variances of the noise: the gain at which a fit ends.


@dataclass(frozen=True, eq=False)
class GroupCurve(Curve):
    """Its objective has further features, as `Pool.placed` says."""

    pool: Pool

    @classmethod
    def starting(
        cls,
        curve: Curve,
        table: Mapping[str, Any],
        differing: Collection[str],
        count: int,
        random: Mapping[str, Vector] = {},
    ) -> "GroupCurve":
        """`table` has each constant's value, or its values in the `count` groups. Those that are
        `random` have each subject's distance from that.
        """
        words = list(table)
        differs = np.array([word in differing for word in words], bool)
        values = np.array([np.broadcast_to(each, count) for each in table.values()], float)
        values = values.reshape(-1, count).T
        values = np.where(differs, values, np.median(values, axis=0))
        limits = curve.limits(words)
        centre = values[:, differs].mean(axis=0)
        spread = np.maximum(values[:, differs].std(axis=0), np.abs(centre) / 2) + 1e-300
        pool = Pool(np.clip(values, *limits), differs, centre, spread, limits)
        if random:
            varies = np.array([word in random for word in words])
            effects = Effects(varies, np.array([random[w] for w in words if w in random]).T)
            pool = pool._replace(effects=effects).standing_alone()
        own = {word: f"{word} by group" for word in words if word in {*differing, *random}}
        flat = curve.form.substituted({w: call("sum", name(w), name(s)) for w, s in own.items()})
        program = of_formula(flat, [*curve.symbols, *own.values()], dict.fromkeys(words, 0.0))
        return cls(curve.form, curve.symbols, program, curve.objective, pool).at(pool)

    def at(self, pool: Pool, rows: Objective | None = None) -> Self:
        program, rows = pool.placed(self.program, rows or self.objective, len(self.symbols))
        return replace(self, program=program, objective=rows, pool=pool)

    @property
    def table(self) -> dict[str, Vector]:
        return dict(zip(self.program.parameters, self.pool.table.T, strict=True))

    @property
    def constants(self) -> dict[str, float]:
        """Typical ones."""
        return {word: float(np.median(values)) for word, values in self.table.items()}

    @property
    def by_group(self) -> dict[str, Vector]:
        pairs = zip(self.table.items(), self.pool.differs, strict=True)
        return dict(entry for entry, differs in pairs if differs)

    @property
    def bounds(self) -> Bounds:
        pairs = zip(self.program.parameters, self.pool.limits.T.tolist(), strict=True)
        return {word: (low, high) for word, (low, high) in pairs if np.isfinite([low, high]).any()}

    @property
    def inputs(self) -> dict[str, Any]:
        moving = compress(self.program.parameters, self.pool.moving)
        return super().inputs | dict(zip(moving, self.pool.on_rows(self.objective), strict=True))

    @property
    def random(self) -> dict[str, Vector]:
        if not (effects := self.pool.effects):
            return {}
        words = compress(self.program.parameters, effects.varies)
        return dict(zip(words, effects.table.T, strict=True))

    def felt_by_subjects(self) -> Mask:
        """Which constants bear on nearly every subject, unlike the effect of a treatment."""
        codes = self.objective.subjects
        assert codes is not None
        reached = [len(np.unique(codes[own != 0])) for own in np.nan_to_num(self.slopes())]
        return np.array(reached) > MOST_SUBJECTS * len(np.unique(codes))

    @cached_property
    def equations(self) -> Equations:
        return Equations(self.pool, self.program, self.objective, len(self.symbols))

    @property
    def freedom(self) -> int:
        marginal = self.equations.marginal
        own = marginal.spent * (1 - 1 / len(marginal.grams)) if marginal else 0.0
        return self.objective.rows - round(np.nan_to_num(self.equations.spent + own))

    @cached_property
    def noise(self) -> float:
        if self.pool.effects and not self.equations.known:
            return float(np.sqrt(self.equations.variance))
        return super().noise

    @property
    def differing_cost(self) -> float:
        """Nats for letting constants differ, beside stating their values."""
        count, differing = len(self.pool.table), int(self.pool.differs.sum())
        crowding = CROWDING_COST * count * max(differing - USUAL_DIFFERING, 0) ** 2
        return DIFFERING_COST * differing + crowding

    def length(self, structure: float) -> float:
        rows, free = self.objective, len(self.program.parameters)
        if (loss := priced_loss(rows, self.values)) == np.inf:
            return np.inf
        if effects := self.pool.effects:
            return self._mixed_length(loss, structure, effects)
        left = rows.measured - self.equations.spent
        structure += self.equations.nats() + self.differing_cost
        if not (left > 0.5 and structure < np.inf):
            return np.inf
        loss *= (rows.measured - free) / left * self._unforeseen()
        stiffness = self.equations.stiffness(rows.variance)
        return description_length(loss, rows.measured, free, structure, rows.variance, stiffness)

    def _mixed_length(self, loss: float, structure: float, effects: Effects) -> float:
        """From the likelihood with the subjects' effects integrated out."""
        rows, equations, count = self.objective, self.equations, int(effects.varies.sum())
        penalty = equations.penalty(self.pool)
        if equations.known:
            structure += penalty / equations.known / 2
        else:
            loss *= 1 + penalty / (rows.deviance(self.values, self.values) + 1e-300)
        structure += equations.nats() + SPREAD_COST * count * (count + 3) / 2
        free = len(equations.shared) + len(equations.own) * len(self.pool.table)
        return description_length(loss, rows.measured, free, structure, rows.variance)

    def _unforeseen(self) -> float:
        """The share of the loss that is left once each group's own drift along a curve is foreseen.

        A drift is one error, and no evidence for many more terms. A bend that all groups share is
        the form's fault, and counts in full.
        """
        rows, used = self.objective, self.used
        if len(used) != 1 or not rows.is_plain or rows.groups is None:
            return 1.0
        x, misses = rows.x[used[0]], rows.misses(self.values)
        ranks = np.sort(x).searchsorted(x) / len(x)
        bends = tangent_basis(np.vander(2 * ranks - 1, COMMON_BENDS).T)
        order = np.lexsort((x, rows.groups))
        own = (misses - (bends @ misses) @ bends)[order]
        drift = (own[1:] * own[:-1]) @ (np.diff(rows.groups[order]) == 0) / (own @ own + 1e-300)
        foreseen = 1 - (1 - max(drift, LEAST_DRIFT) ** 2) / (1 - LEAST_DRIFT**2)
        return float(1 - foreseen * (own @ own) / (misses @ misses + 1e-300))

    def rewritten(self, form: Formula, constants: Mapping[str, float]) -> "GroupCurve":
        """New constants are shared."""
        table = {w: v for w, v in (self.table | dict(constants)).items() if w in form.names}
        random = {word: own for word, own in self.random.items() if word in table}
        count = len(self.pool.table)
        return self.starting(replace(self, form=form), table, self.by_group, count, random)

    def with_differing(self, words: Collection[str]) -> "GroupCurve":
        return self.starting(self, self.table, words, len(self.pool.table), self.random)

    def with_random(self, words: Collection[str], subjects: int) -> "GroupCurve":
        random = {word: self.random.get(word, np.zeros(subjects)) for word in words}
        return self.starting(self, self.table, self.by_group, len(self.pool.table), random)

    def on(self, objective: Objective) -> Self:
        return self if objective is self.objective else self.at(self.pool, objective)

    def fitted(self, iterations: int = 12) -> Self:
        if (price := self.objective.outlier_price) < np.inf:
            fitted = self.on(self.objective.under(self.objective.family)).fitted(iterations)
            return fitted.robust(price)
        tolerance = ROUGH if self.pool.leaning is None else FINE
        rows = self.objective, len(self.symbols)
        return self.at(fitted_pool(self.pool, self.program, *rows, 2 * iterations, tolerance))

    def standing_alone(self, is_given: bool) -> Self:
        """Each group gets its own least squares, unless its rows cannot fix its constants."""
        if self.pool.leaning is not None:
            return self
        pool, errors, sizes = self.pool, self.equations.lone_errors(), self.equations.sizes
        doubt = np.minimum(errors.min(axis=0), np.abs(pool.centre) + pool.spread)
        spread = np.hypot(pool.spread, np.hypot(pool.spread, doubt) / np.sqrt(len(sizes)))
        typical = np.quantile(errors, 0.5, axis=0, method="lower")
        most = GIVEN_LOOSE * np.maximum(spread, typical) if is_given else FOUND_LOOSE * spread
        leaning, curve = (sizes <= pool.differs.sum()) | (errors > most).any(axis=1), self
        for _ in range(LEANING_PASSES):  # On its own, a group may still run off.
            curve = self.at(pool._replace(leaning=leaning, spread=spread)).fitted(40)
            if not (loose := ~leaning & ~(curve.equations.lone_errors() <= most).all(axis=1)).any():
                break
            leaning = leaning | loose
        return curve

    def for_fewer_rows(self) -> Self:
        if self.pool.effects:
            return self
        spread, own = self.pool.spread, self.pool.table[:, self.pool.differs]
        spread = np.where(np.isfinite(spread), spread, own.std(axis=0))
        return replace(self, pool=self.pool._replace(leaning=None, spread=spread + 1e-300))

    def afresh(self) -> "GroupCurve":
        """The spread that other weights gave its constants would hold them back."""
        return self.with_differing(self.by_group)

    def each(self) -> Iterator[Curve]:
        assert self.objective.groups is not None
        plain = self.objective.with_columns(len(self.symbols), np.zeros((0, self.objective.rows)))
        own, formula = self.by_group, self.formula
        program = of_formula(formula, self.symbols, dict.fromkeys(own, 0.0), self.bounds)
        for k, rows in enumerate(members(self.objective.groups, len(self.pool.table))):
            at = program.at([values[k] for values in own.values()])
            yield Curve(formula, self.symbols, at, plain.take(rows) if len(rows) else plain)
