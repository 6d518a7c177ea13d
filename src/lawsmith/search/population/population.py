"""The population, as Python sees it: equations go in as seeds, and the best come out."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from lawsmith.expression.constants import ONE, derived, ratio
from lawsmith.expression.defined import code_at, operator_of
from lawsmith.expression.operators import CODES, SEARCHED
from lawsmith.expression.structure import COS, ID, LOG, SIN, Factor, Power, Sum, Term, times
from lawsmith.expression.constants import Exact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.score import EXACT_LOSS, LIKELY_COEFFICIENT_COST, feature_cost
from lawsmith.search import tuning
from lawsmith.search.groups import Group
from lawsmith.search.population.breeding import MOVES, breed
from lawsmith.search.population.layout import FUNCTION_DRAWS, GENES, MOST_INPUTS, MOST_ROWS, RUN, TERM_GENE
from lawsmith.search.problem import Problem
from lawsmith.search.sampling import Sample
from lawsmith.search.transforms import values_of

KNOBS = dict(natural=0.4, twice=0.2, atoms=0.15, window=200, fresh=0.4, steps=160, peak=14, q=0.6, floor=4.0, theta=0.42,
    reach=0.2, age=0.03, same=0.025, retry=0.5, allow=0.85, per_nat=0.14, grow=3.0, slack=1.0, screen_steps=12, tol=0.04, monomials=500, parts=4, children=30, real=2.0, cap=22.0, over=0.5, sat=4.0)
ROUGH = dict(atoms=0.35, allow=1.05, per_nat=0.07, grow=1.0)
G = dict(rows=48, lo=2.2, hi=2.2, rough=1.0, wave=2.0, wavy=25.0, robust=0.5)
ODDS = {move.__name__: odds for move, odds in MOVES.items()} | dict(swapping=9.0, substitution=4.0, wrapping=1.2, freeing=2.0, scanned=5.0, times_part=1.2, regrouping=0.3)
SLICE = 0.05


class Population:
    def __init__(
        self,
        problem: Problem,
        sample: Sample,
        style: tuning.Style,
        in_use: Sequence[int],
        groups: Sequence[Group],
        rng: np.random.Generator,
    ) -> None:
        rows, limits, pace = sample.objective, problem.limits, style.pace
        inputs = sorted(rng.permutation(rows.varying).tolist(), key=lambda j: j not in in_use)
        self._inputs = own = sorted(inputs[:MOST_INPUTS])
        self._rows, self._runs = rows, np.zeros(1, RUN)
        self.run = run = self._runs[0]
        order = rng.permutation(rows.rows)[: MOST_ROWS if sample.resolution else int(G["rows"])]
        order = rng.permutation(rows.rows)[:MOST_ROWS] if style.waves else order
        n, count = len(order), len(own)
        run["rows"], run["inputs"], run["exact"] = n, count, -1
        run["columns"][: 2 * count, :n] = np.vstack([rows.x[own], rows.logs[own]])[:, order]
        run["scales"][: count + 1] = rows.scales[[*own, -1]]
        run["y"][:n], run["weights"][:n] = rows._y[order], rows.weights[order]
        run["is_signed"][:count] = [rows.signed[j] for j in own]
        run["has_zero"][:count] = [rows.has_zero[j] for j in own]
        run["noise_loss"], run["resolution"] = sample.noise_loss, max(sample.resolution, EXACT_LOSS)
        run["input_cost"] = feature_cost(len(rows.varying))
        run["largest_size"] = tuning.NATS_PER_NODE * (limits.max_complexity + 8)
        codes = [CODES[name] for name in SEARCHED if CODES[name] in limits.functions]
        odds = [math.exp(-0.6 * (operator_of(code).cost or 0)) for code in codes]
        codes, odds = [*codes, ID, *limits.defined], [*odds, 0.4, *(0.4 for _ in limits.defined)]
        places = (np.arange(FUNCTION_DRAWS) + 0.5) / FUNCTION_DRAWS * sum(odds)
        run["functions"] = np.array(codes)[np.searchsorted(np.cumsum(odds), places)]
        run["group_count"] = len(groups)
        run["groups"][: len(groups), :count] = np.reshape(groups, (-1, len(rows.x)))[:, own]
        is_rough = any(rows.signed) and not sample.resolution and rng.random() < G["rough"]
        shares = ODDS | {"wave": G["wave"]} if is_rough else ODDS
        shares = ODDS | {"wave": G["wavy"]} if style.waves else shares
        run["odds"][: len(MOVES)] = [odds * (name != "wave" or {SIN, COS} <= limits.functions) * (name not in problem.without) for name, odds in shares.items()]
        run["is_robust"], run["by_size"] = is_rough and rng.random() < G["robust"], is_rough and rng.random() < 0.7
        run["pace"] = (G["lo"] * pace.rows[0], G["hi"] * pace.rows[1], 0.8 * pace.revisit_cost)
        run["knobs"] = list((KNOBS | ROUGH if is_rough else KNOBS).values())
        run["random"] = rng.integers(2**63)

    @property
    def has_exact(self) -> bool:
        return bool(self.run["exact"] >= 0)

    @property
    def exact(self) -> Sum:
        return self.equation(self.run["exact"])

    def seed(self, plainest: Iterable[Sum], others: Iterable[Sum]) -> None:
        self._seed(plainest)
        self.run["base_size"] = self.run["sizes"].max()
        self._seed(others)

    def _seed(self, equations: Iterable[Sum]) -> None:
        child = self.run["child"]
        for equation in equations if self._inputs else ():
            genes = [(0, ID, 0, 0, 1.0, [0.0] * MOST_INPUTS)]
            if self._flatten(equation, 1, genes) and len(genes) <= GENES:
                child[: len(genes)], child["depth"][len(genes)] = genes, 0
                breed(self._runs, 0.0)

    def breed(self, work: float, budget: Budget) -> None:
        """For so much work, or until the first exact member is found."""
        run, had_exact = self.run, self.has_exact
        until = run["work"] + work
        while run["work"] < until and run["count"] and self.has_exact == had_exact and not budget.is_late:
            before = run["work"]
            breed(self._runs, min(until, before + SLICE))
            budget.spent += float(run["work"] - before)

    def leaders(self, length: Callable[[float, int, float], float]) -> list[Sum]:
        """The best of each size, thinned; and under noise the shortest descriptions."""
        run, count = self.run, self.run["count"]
        sizes, losses, free = (run[name][:count] for name in ("sizes", "losses", "constants"))
        chosen, merit = [], -np.inf
        for member in np.lexsort((losses, sizes // tuning.SIZE_STEP)).tolist():
            if run["merits"][member] > merit + tuning.MERIT_STEP:
                chosen.append(member)
                merit = run["merits"][member]
        if run["noise_loss"]:
            structures = (sizes - LIKELY_COEFFICIENT_COST * free).tolist()
            lengths = list(map(length, losses.tolist(), free.tolist(), structures))
            chosen += np.argsort(lengths, kind="stable")[: tuning.RUNNERS_UP].tolist()
        return [self.equation(member) for member in dict.fromkeys(chosen)]

    def equation(self, member: int) -> Sum:
        genes = self.run["members"][member]
        count = int(np.argmax(genes["depth"][1:] == 0))
        inside: list[list] = [[] for _ in range(count + 3)]
        for depth, function, free, _, value, exponents in reversed(genes[1 : count + 1].tolist()):
            own, inside[depth + 1] = tuple(reversed(inside[depth + 1])), []
            if function == TERM_GENE:
                pairs = enumerate(zip(self._inputs, exponents.tolist(), strict=False))
                powers = [Power(j, w if free >> k & 1 else derived(w)) for k, (j, w) in pairs if w]
                inside[depth].append(Term(value, tuple(sorted(powers)), own))
            else:
                factor = Factor(code_at(function), own, value if free else derived(value))
                inside[depth].append(self._of_size(factor) if self.run["by_size"] else factor)
        return tuple(reversed(inside[1]))

    def _of_size(self, factor: Factor) -> Factor:
        """A root or logarithm of its sum's size, written so that it needs no |·|."""
        function, argument, exponent = factor
        if not (function == LOG or (function == ID and (exponent % 1 or type(exponent) is not Exact))):
            return factor
        values = values_of(argument, self._rows)
        if values.min() >= 0:
            return factor
        if values.max() <= 0:
            return Factor(function, tuple(times(term, -1.0) for term in argument), exponent)
        square = Term(ONE, (), (Factor(ID, argument, ratio(2)),))
        size = Term(ONE, (), (Factor(ID, (square,), ratio(1, 2)),))
        if function == ID:
            return Factor(ID, (square,), derived(exponent / 2, exponent))
        return Factor(LOG, (size,), exponent)

    def _flatten(self, equation: Sum, depth: int, genes: list[tuple]) -> bool:
        for coefficient, powers, factors in equation:
            exponents, free = [0.0] * MOST_INPUTS, 0
            for feature, exponent, _ in powers:
                if feature not in self._inputs:
                    return False
                place, is_signed = self._inputs.index(feature), self._rows.signed[feature]
                exponents[place] = round(exponent) if is_signed else exponent
                free |= (type(exponent) is not Exact and not is_signed) << place
            genes.append((depth, TERM_GENE, free, 0, coefficient, exponents))
            for function, argument, exponent in factors:
                is_free = type(exponent) is not Exact
                genes.append((depth + 1, function, is_free, 0, exponent, [0.0] * MOST_INPUTS))
                if not self._flatten(argument, depth + 2, genes):
                    return False
        return True
