"""The candidates of the score test: small monomials, and functions of simple arguments."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.constants import ONE, derived, ratio
from lawsmith.expression.structure import (
    COS,
    EXP,
    ID,
    LOG,
    SIN,
    TAN,
    Factor,
    Power,
    Sum,
    Term,
    power,
)
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.editing import Monomial, raised, scaled, unit_monomial
from lawsmith.search.groups import Group
from lawsmith.search.laurent.blocks import block_columns
from lawsmith.search.quantity import Quantity

NATURAL_FREQUENCIES = (0.5, 1.0, 2.0, np.pi, 2 * np.pi)  # Of an angle, or of a count of cycles.
# What an argument costs, in nats. Up to GROUP it gets a fine scan, and the functions with poles.
SINGLE, GROUP, NEAR, FAR = 1.0, 2.0, 3.0, 5.0


class Columns:
    """Candidate columns [candidate, row], each with a largest size of 1."""

    def __init__(self, values: Matrix, costs: Vector, monomials: int = 0) -> None:
        """The first so many are `monomials`."""
        self.is_function = np.arange(len(costs)) >= monomials
        sizes = np.abs(values).max(axis=1, initial=0.0)
        usable = np.isfinite(sizes) & (sizes > 1e-30)
        self.sizes, self.costs = np.where(usable, sizes, 1), costs.astype(values.dtype)
        values[~usable] = 0
        values /= self.sizes[:, None]
        values *= np.abs(values) > 1e-15  # Subnormal products are very slow.
        self.values, self.squares = values, values**2

    def column(self, candidate: int) -> Vector:
        return self.values[candidate].astype(float) * self.sizes[candidate]


class Dictionary:
    """On a wide table it has the features `in_use`, and a random few of the others."""

    def __init__(
        self,
        objective: Objective,
        in_use: Sequence[int],
        groups: Sequence[Group],
        functions: frozenset[int],
        rng: np.random.Generator,
    ) -> None:
        self.objective, self._quantities = objective, dict[Monomial, Quantity]()
        focus = np.array(objective.varying, int)
        if len(focus) > tuning.MAX_FEATURES:
            used = _at_most(tuning.MAX_FEATURES - 2, np.intersect1d(focus, in_use), rng)
            others = _at_most(tuning.MAX_FEATURES - len(used), np.setdiff1d(focus, used), rng)
            focus = np.union1d(used, others).astype(int)
        unit = np.eye(len(objective.x))[focus]
        found = np.array(groups, float).reshape(-1, len(objective.x))
        self.groups = [_monomial(group) for group in found]
        self._add_terms(unit, found, focus.tolist() if LOG in functions else [], rng)
        self._add_atoms(unit, found, functions, rng)

    def quantity(self, monomial: Monomial) -> Quantity:
        """With the coefficient that makes it 1 at the centre of the data."""
        if monomial not in self._quantities:
            values = np.ones(self.objective.rows)
            for feature, exponent, _ in monomial:
                values *= self.objective.x[feature] ** float(exponent)
            self._quantities[monomial] = Quantity.of(
                unit_monomial(monomial, self.objective), values
            )
        return self._quantities[monomial]

    def term(self, candidate: int) -> Quantity:
        plain = self.quantity(_monomial(self._exponents[candidate]))
        if (log := self._logs.get(candidate)) is None:
            return plain
        return Quantity.of(Term(*plain.term[:2], (log,)), self.terms.column(candidate))

    def atom(self, candidate: int, whole: bool) -> Quantity:
        """With `whole`, a natural frequency stays fixed, and has no phase."""
        function, index, multiple, exponent = self._atoms[candidate].tolist()
        first, second, sign, _ = np.split(
            self._arguments[int(index)], [len(self.objective.x), -2, -1]
        )
        argument: Sum = (
            Term(ONE, _monomial(first)),
            *[Term(sign.item(), _monomial(second))] * bool(sign),
        )
        if whole and abs(multiple) in NATURAL_FREQUENCIES and function not in (ID, LOG):
            argument = tuple([Term(derived(t[0] * multiple), t[1]) for t in argument])
        elif function != ID:
            argument = scaled(argument, multiple) + (Term(1e-3),) * (function in (SIN, COS))
        factor = Factor(int(function), argument, ratio(int(exponent)))
        return Quantity.of(Term(1.0, (), (factor,)), self.atoms.column(candidate))

    def _values(self, exponents: Matrix) -> Matrix:
        values = block_columns(exponents, self.objective)
        values[((exponents % 1 != 0) & self.objective.signed).any(axis=1)] = np.nan
        return values

    def _add_terms(
        self, unit: Matrix, groups: Matrix, logged: list[int], rng: np.random.Generator
    ) -> None:
        """Monomials; powers of log x; and z·log x and z·log(1 + x), which inside exp are powers."""
        rows = self.objective
        parts = [np.zeros((1, len(rows.x))), *(k * groups for k in (1, -1, 2, -2))]
        for kind in _small_monomials(len(unit)):
            room = (tuning.MAX_MONOMIALS - sum(map(len, parts))) * 2 // 3
            parts.append(_at_most(room, kind, rng) @ unit)
        plain = np.vstack(parts)
        costs = ((plain != 0) * (1.0 + 0.5 * np.abs(np.abs(plain) - 1))).sum(axis=1)
        costs[1 : 1 + 4 * len(groups)] = np.minimum(costs[1 : 1 + 4 * len(groups)], GROUP)
        parts, values, multipliers = [plain], [self._values(plain)], np.vstack([unit, -unit])
        by_multiplier, self._logs = self._values(multipliers), dict[int, Factor]()

        def add(exponents: Matrix, columns: Matrix, logs: list[Factor]) -> None:
            self._logs.update(enumerate(logs, sum(map(len, parts))))
            parts.append(exponents)
            values.append(columns)

        for j in logged:
            x = Term(ONE, (power(j, ONE, False, rows.signed[j]),))
            column = np.abs(rows.x[j]) * rows.scales[j]
            if not rows.has_zero[j]:
                powers = [Factor(LOG, (x,), ratio(v)) for v in (1, 2, 3)]
                add(np.zeros((3, len(rows.x))), np.log(column) ** [[1], [2], [3]], powers)
                add(multipliers, by_multiplier * np.log(column), powers[:1] * len(multipliers))
            if (
                abs(rows.log_scales[j]) < 4 and not rows.signed[j]
            ):  # Otherwise x is hardly a pure number.
                shifted = Factor(LOG, (Term(ONE), Term(1.0, x.powers)))
                add(multipliers, by_multiplier * np.log1p(column), [shifted] * len(multipliers))
        self._exponents = np.vstack(parts)
        self.terms = Columns(
            np.vstack(values), np.append(costs, [NEAR + 1] * len(self._logs)), len(plain)
        )

    def _add_atoms(
        self, unit: Matrix, groups: Matrix, functions: frozenset[int], rng: np.random.Generator
    ) -> None:
        """f(multiple · argument)^exponent, at the scales where it varies over the data."""
        rows, count = self.objective, len(self.objective.x)
        self._arguments = table = _chosen_arguments(rows, unit, groups, rng)
        first, second, sign, cost = table[:, :count], table[:, count:-2], *table[:, -2:].T
        log_scales = np.array(rows.log_scales[:-1])
        u = self._values(first) * np.exp(first @ log_scales)[:, None]
        u += self._values(second) * (sign * np.exp(second @ log_scales))[:, None]
        ordered, plain = np.sort(u), cost <= GROUP
        spread = ordered[:, -1 - rows.rows // 20] - ordered[:, rows.rows // 20]
        usable, spread = np.isfinite(u).all(axis=1) & (spread > 0), spread[:, None]
        natural = np.array([NATURAL_FREQUENCIES])
        turning = (natural * spread > 0.3) & (natural * spread < 200)
        fine = np.array([turns for turns in tuning.TURNS if turns < 2 * rows.rows])
        waves = [
            (natural, turning),
            (fine / spread, plain),
            (tuning.COMPOUND_TURNS / spread, ~plain),
        ]
        poles, once = (natural, turning & plain[:, None]), np.ones((1, 1))
        kinds = [(f, 1, *wave) for f in (SIN, COS) for wave in waves]
        kinds += [(SIN, -1, *poles), (COS, -1, *poles), (TAN, 1, *poles), (TAN, -1, *poles)]
        kinds += [
            (EXP, 1, tuning.E_FOLDS / spread, usable),
            *(
                (EXP, 1, k * once, (cost == SINGLE) & (spread.T > 1) & (spread.T < 40))
                for k in (1, -1)
            ),
            (LOG, 1, once, plain & (ordered[:, 0] > 0)),
        ]
        kinds += [(ID, exponent, once, sign != 0) for exponent in (1, 2, -1, -2)]
        atoms, values = [], []
        for function, exponent, multiples, wanted in kinds:
            if function == ID or function in functions:
                wanted = wanted.reshape(len(u), -1) & usable[:, None]
                wanted, multiples = np.broadcast_arrays(wanted, multiples)
                index, chosen = np.nonzero(wanted)[0], multiples[wanted]
                inner = (u[index] * chosen[:, None]).astype(np.float32)
                outer = {SIN: np.sin, COS: np.cos, TAN: np.tan, EXP: np.exp, LOG: np.log}.get(
                    function
                )
                values.append((outer(inner) if outer else inner) ** exponent)
                atoms.append(
                    np.column_stack(np.broadcast_arrays(function, index, chosen, exponent))
                )
        self._atoms = np.vstack(atoms)
        is_fitted = ~np.isin(np.abs(self._atoms[:, 2]), NATURAL_FREQUENCIES)
        costs = cost[self._atoms[:, 1].astype(int)] + tuning.FREE_SCALE_COST * is_fitted
        self.atoms = Columns(np.vstack(values), costs)


def _monomial(exponents: Vector) -> Monomial:
    return raised(tuple([Power(j, w) for j, w in enumerate(exponents.tolist()) if w]), 1)


def _at_most(count: int, items: Indices | Matrix, rng: np.random.Generator) -> Matrix:
    return items[np.sort(rng.permutation(len(items))[: max(count, 0)])]  # type: ignore[return-value]


@cache
def _small_monomials(count: int) -> list[Matrix]:
    """Exponents [monomial, feature], the likeliest kind first."""
    unit, kinds = np.eye(count), list[Matrix]()
    singles, small = (1, -1, 2, -2, 3, -3, 4, 0.5, -0.5), (1, -1, 2, -2)
    for size, exponents in ((1, singles), (2, small), (3, (1, -1)), (4, (1, -1)), (3, small)):
        chosen = np.array(list(combinations(range(count), size)), int).reshape(-1, size)
        ws = [w for w in product(exponents, repeat=size) if len(kinds) < 4 or np.abs(w).max() > 1]
        kinds.append((np.array(ws, float) @ unit[chosen]).reshape(-1, count or 1)[:, :count])
    return kinds


@cache
def _simple_arguments(count: int) -> Matrix:
    """Rows of: two monomials' exponents, the second one's sign or 0, and the cost."""
    x, none = np.eye(count), np.zeros(count)
    found = [(a * w, none, 0, cost) for a in x for w, cost in ((1, SINGLE), (2, NEAR), (-1, NEAR))]
    found += [(a * w, none, 0, FAR) for a in x for w in (3, 0.5, -2)]
    found += [(a - b, none, 0, NEAR) for a, b in permutations(x, 2)]
    for i, j in combinations(range(count), 2):
        a, b, rest = x[i], x[j], np.delete(x, [i, j], axis=0)
        found += [(a + b, none, 0, NEAR), (a, b, -1, NEAR), (a, b, 1, FAR)]
        found += [(a + w * c, b + w * c, -1, FAR) for c in rest for w in (1, -1)]
        found += [(a + b - c, none, 0, FAR) for c in rest]
    found += [(a + b + c, none, 0, FAR) for a, b, c in combinations(x, 3)]
    return np.array([[*a, *b, sign, cost] for a, b, sign, cost in found]).reshape(-1, 2 * count + 2)


def _chosen_arguments(
    objective: Objective, unit: Matrix, groups: Matrix, rng: np.random.Generator
) -> Matrix:
    count, simple = len(unit), _simple_arguments(len(unit))
    first, second = simple[:, :count] @ unit, simple[:, count:-2] @ unit
    gap = np.abs((first - second) @ objective.log_scales[:-1])
    table = np.hstack([first, second, simple[:, -2:]])[
        (simple[:, -2] == 0) | (gap < tuning.LIKE_SIZES)
    ]
    near = _at_most(tuning.MAX_COMPOUND_ARGUMENTS * 3 // 4, table[table[:, -1] == NEAR], rng)
    far = _at_most(tuning.MAX_COMPOUND_ARGUMENTS - len(near), table[table[:, -1] == FAR], rng)
    near[:, -1] = GROUP if count <= 2 else NEAR  # Then there is time for a fine scan of these too.
    compound = [w * group for group in groups[:3] for w in (1, -1) if np.count_nonzero(group) > 1]
    grouped = [[*group, *0 * group, 0, GROUP] for group in compound]
    return np.vstack([table[table[:, -1] == SINGLE], *grouped, near, far])
