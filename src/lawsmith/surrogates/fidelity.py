"""Formulas that mimic a black box, from short to faithful, and the choice among them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.discovery.discover import discover
from lawsmith.expression.formula import Formula, size
from lawsmith.expression.structure import form
from lawsmith.expression.symbolic import from_sympy
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.data import Data
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.score import r_squared
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.models.knowledge import Knowledge
from lawsmith.pursuit.estimator import SymbolicPursuit
from lawsmith.search.problem import Limits
from lawsmith.search.readable import readable
from lawsmith.search.regression import regression
from lawsmith.search.searcher import Searcher

REGRESSION_SIZES = (35, 55, 74, 160)
LEAST_GAIN = 0.05  # Of what a shorter formula leaves, the share that a longer one must explain.
FINEST_LOSS, FOLDS = 1e-18, 4
# A formula is nearly as faithful as the best if it loses less fidelity than so many times the black
# box's own error, or the best's if that is unknown; and never more than the last.
OWN_ERRORS, BEST_ERRORS, LARGEST_LOSS = 1.5, 2.0, 0.02
READABLE_SIZE, LOSS_FOR_READING = 74, 0.08  # A longer formula must gain that much.


class Mimic(NamedTuple):
    formula: Formula
    method: str
    compact: Formula  # The formula in the variables below.
    definitions: dict[str, Formula]
    fidelity: float = np.nan

    @property
    def size(self) -> int:
        return size(self.formula)


def of_pursuit(pursuit: SymbolicPursuit) -> Mimic:
    compact, variables = pursuit.compact()
    definitions = {z.name: from_sympy(meaning) for z, meaning in variables.items()}
    return Mimic(from_sympy(pursuit.sympy()), "Symbolic Pursuit", from_sympy(compact), definitions)


def of_search(answers: Data, many: Data, searcher: Searcher) -> Iterator[Mimic]:
    """The best of each size that a search of `answers` meets, and regressions on `many`."""
    result, symbols = discover(answers, Knowledge(), searcher).result, answers.symbols[:-1]
    assert result
    found = [result.formula(symbols)]
    with quiet_arithmetic():
        rows = answers.for_search().with_origins(tuple(result.frame.origins.values()))
        fits = [Fit(equation, rows, 3) for equation in {form(e): e for e in result.met}.values()]
        for fit in front(fit for fit in fits if not has_artefact(fit)):
            found.append(result.formula(symbols, readable(snap_coefficients(fit).equation, rows)))
        yield from (Mimic(formula, "the search", formula, {}) for formula in found)
        for largest in () if result.is_settled else REGRESSION_SIZES:
            if not searcher.is_late and (
                own := regression(many.for_search(), Limits(max_complexity=largest))
            ):
                formula = replace(result, frame=many.for_search().frame).formula(
                    symbols, own.equation
                )
                yield Mimic(formula, "a regression", formula, {})


def ever_more_faithful(mimics: Iterable[Mimic]) -> list[Mimic]:
    return front(mimics, LEAST_GAIN, loss=lambda each: max(1 - each.fidelity, FINEST_LOSS))


def shortest_faithful(mimics: list[Mimic], own_error: float | None) -> Mimic:
    """`own_error` is the share of the true variance that the black box misses, if that is known."""
    best = mimics[-1].fidelity
    slack = BEST_ERRORS * (1 - best) if own_error is None else OWN_ERRORS * own_error
    chosen = next(each for each in mimics if each.fidelity >= best - min(slack, LARGEST_LOSS))
    shorter = [each for each in mimics if each.size <= READABLE_SIZE < chosen.size]
    is_near = shorter and shorter[-1].fidelity >= best - min(slack, LOSS_FOR_READING)
    return shorter[-1] if is_near else chosen


def crossed_fidelity(
    mimics: list[Mimic], predicted: Matrix, asked: Vector, own_error: float | None
) -> float:
    """Of the choice itself: each fold of held-out rows gets the formula that the rest choose."""
    folds, crossed = np.arange(len(asked)) % FOLDS, np.empty(len(asked))
    for is_held in (folds == fold for fold in range(FOLDS)):
        judged = [
            each._replace(fidelity=r_squared(asked[~is_held], own[~is_held]))
            for each, own in zip(mimics, predicted, strict=True)
        ]
        best = shortest_faithful(ever_more_faithful(judged), own_error)
        crossed[is_held] = next(own for m, own in zip(judged, predicted, strict=True) if m is best)[
            is_held
        ]
    return r_squared(asked, crossed)
