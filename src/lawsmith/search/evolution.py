"""A population as Python sees it: equations go in as seeds, and the best come out."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from lawsmith.arrays import Indices
from lawsmith.expression.defined import operator_of
from lawsmith.expression.operators import CODES, SEARCHED
from lawsmith.expression.structure import ID, Sum
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.kernels.structure import released
from lawsmith.fitting.score import EXACT_LOSS, feature_cost
from lawsmith.search import styles, tuning
from lawsmith.search.groups import Group
from lawsmith.search.population.breeding import breed
from lawsmith.search.population.coding import decoded, encoded
from lawsmith.search.population.layout import DRAWS, MOST_INPUTS, MOST_ROWS, RUN
from lawsmith.search.population.registry import MOVES
from lawsmith.search.problem import Limits, Problem
from lawsmith.search.sampling import Sample


class Population:
    def __init__(
        self,
        problem: Problem,
        sample: Sample,
        style: styles.Style,
        in_use: Sequence[int],
        groups: Sequence[Group],
        rng: np.random.Generator,
    ) -> None:
        """On a wide table it has the features `in_use`, and a random few of the others."""
        self._rows = rows = sample.objective
        inputs = sorted(rng.permutation(rows.varying).tolist(), key=lambda j: j not in in_use)
        self._inputs, self._runs = sorted(inputs[:MOST_INPUTS]), np.zeros(1, RUN)
        self.run = run = self._runs[0]
        is_rough = any(rows.signed) and not sample.resolution
        regime = styles.ROUGH if is_rough else styles.NOISY if sample.resolution else styles.SMOOTH
        count = (
            MOST_ROWS
            if style.waves or sample.resolution
            else tuning.BRED_ROWS + tuning.ROWS_PER_INPUT * max(len(self._inputs) - 4, 0)
        )
        self._set_table(rng.permutation(rows.rows)[:count], groups)
        odds = {
            k: move.odds * (tuning.WAVE_FAVOUR if style.waves and name == "wave" else 1)
            for k, (name, move) in enumerate(MOVES.items())
            if name not in problem.without and move.needs <= problem.limits.functions
        }
        settings = style.pace._asdict() | regime._asdict()
        settings |= {
            "noise_loss": sample.noise_loss,
            "resolution": max(sample.resolution, EXACT_LOSS),
            "input_cost": feature_cost(len(rows.varying)),
            "largest_size": tuning.NATS_PER_NODE * (problem.limits.max_complexity + 8),
            "functions": _draws(_function_odds(problem.limits)),
            "moves": _draws(odds),
            "is_robust": is_rough and rng.random() < tuning.ROBUST_SHARE,
            "by_size": is_rough and rng.random() < tuning.BY_SIZE_SHARE,
            "random": rng.integers(2**63),
            "exact": -1,
        }
        for name, value in settings.items():
            run[name] = value
        run["fewest_rows"] *= styles.NOISY_PACE if sample.resolution else 1

    @property
    def has_exact(self) -> bool:
        return bool(self.run["exact"] >= 0)

    @property
    def exact(self) -> Sum:
        """The smallest exact member."""
        return self._equation(self.run["exact"])

    def seed(self, plainest: Iterable[Sum], others: Iterable[Sum]) -> None:
        """Sizes count from the largest of the `plainest`."""
        self._offer(plainest)
        self.run["base_size"] = self.run["sizes"].max()
        self._offer(others)

    def breed(self, work: float, budget: Budget) -> None:
        """For so much work, or until the first exact member is found."""
        run, had_exact, until = self.run, self.has_exact, self.run["work"] + work
        while run["work"] < until and run["count"] and self.has_exact == had_exact:
            if budget.is_late:
                return
            before = run["work"]
            breed(self._runs, min(until, before + tuning.WORK_PER_CLOCK_READING))
            budget.spent += float(run["work"] - before)

    def leaders(self, length: Callable[[float, int, float], float]) -> list[Sum]:
        """The best of each size; and under noise, the shortest by `length` too."""
        run, count = self.run, self.run["count"]
        sizes, losses, free = (run[name][:count] for name in ("sizes", "losses", "constants"))
        chosen, merit = [], -np.inf
        for member in np.lexsort((losses, sizes // tuning.SIZE_STEP)).tolist():
            if run["merits"][member] > merit + tuning.MERIT_STEP:
                chosen.append(member)
                merit = run["merits"][member]
        if run["noise_loss"]:
            structures = (sizes - run["constant_size"] * free).tolist()
            lengths = list(map(length, losses.tolist(), free.tolist(), structures))
            chosen += np.argsort(lengths, kind="stable")[: tuning.RUNNERS_UP].tolist()
        return [self._equation(member) for member in dict.fromkeys(chosen)]

    def _set_table(self, order: Indices, groups: Sequence[Group]) -> None:
        rows, run, own, n = self._rows, self.run, self._inputs, len(order)
        _, scales, y, weights = rows.table
        run["rows"], run["inputs"], run["group_count"] = n, len(own), len(groups)
        run["columns"][: 2 * len(own), :n] = np.vstack([rows.x[own], rows.logs[own]])[:, order]
        run["scales"][: len(own) + 1] = scales[[*own, -1]]
        run["y"][:n] = y[order]
        run["weights"][:n] = run["parent_weights"][:n] = weights[order]
        run["is_signed"][: len(own)] = [rows.signed[j] for j in own]
        run["has_zero"][: len(own)] = [rows.has_zero[j] for j in own]
        run["groups"][: len(groups), : len(own)] = np.reshape(groups, (-1, len(rows.x)))[:, own]

    def _offer(self, equations: Iterable[Sum]) -> None:
        for equation in equations if self._inputs else ():
            if (genome := encoded(equation, self._inputs, self._rows)) is not None:
                self.run["child"][: len(genome)] = genome
                breed(self._runs, 0.0)

    def _equation(self, member: int) -> Sum:
        by_size = self._rows if self.run["by_size"] else None
        return decoded(self.run["members"][member], self._inputs, by_size)


def load_search_kernels() -> None:
    """For a process that is about to fork: no child then has to."""
    released(np.zeros((0, 6)), np.zeros(1, np.int64))
    breed(np.zeros(1, RUN), 0.0)


def _function_odds(limits: Limits) -> dict[int, float]:
    """Rare functions are drawn more often than the prior expects them. exp comes first."""
    codes = [CODES[name] for name in SEARCHED if CODES[name] in limits.functions]
    odds = {
        code: math.exp(-tuning.FUNCTION_TEMPER * (operator_of(code).cost or 0)) for code in codes
    }
    return odds | dict.fromkeys([ID, *limits.defined], tuning.BRACKET_ODDS)


def _draws(odds: Mapping[int, float]) -> Indices:
    """Each as often as its odds say."""
    ends = np.cumsum(list(odds.values()))
    return np.array(list(odds))[np.searchsorted(ends, (np.arange(DRAWS) + 0.5) / DRAWS * ends[-1])]
