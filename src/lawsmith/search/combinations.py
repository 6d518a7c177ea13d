"""Inputs that enter a law only through a sum or a difference, found from the gradients.

Where y depends on x₁ and x₂ only through x₁ − x₂, the two derivatives are opposite on every
row. The search can then run on the difference, as one input.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from lawsmith.expression.constants import ONE, is_integer, ratio
from lawsmith.expression.structure import ID, Factor, Power, Sum, Term
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.groups import log_slopes


@dataclass(frozen=True)
class Combined:
    objective: Objective  # In which the first input of each pair stands for the combination.
    sums: dict[int, Sum]

    def in_original_inputs(self, equation: Sum) -> Sum:
        terms = []
        for coefficient, powers, old_factors in equation:
            factors = [
                f._replace(argument=self.in_original_inputs(f.argument)) for f in old_factors
            ]
            for part in powers:
                if part.feature in self.sums:
                    factors.append(Factor(ID, self.sums[part.feature], self._exponent(part)))
            kept = tuple(part for part in powers if part.feature not in self.sums)
            terms.append(Term(coefficient, kept, tuple(factors)))
        return tuple(terms)

    def _exponent(self, part: Power) -> float:
        """A sum of either sign has whole powers only."""
        if is_integer(part.exponent) or not self.objective.signed[part.feature]:
            return part.exponent
        return ratio(2 * round((part.exponent - part.odd) / 2) + part.odd)


def combined_inputs(surrogate: Sum, objective: Objective) -> Combined | None:
    x = objective.x * objective.scales[:-1, None]
    slopes = log_slopes(surrogate, objective) * objective.weights / x
    slopes = np.nan_to_num(slopes, nan=0.0, posinf=0.0, neginf=0.0)
    norms = np.linalg.norm(slopes, axis=1)
    matches = []
    for i, j in combinations([j for j in objective.varying if norms[j] > 0], 2):
        for sign in (1.0, -1.0):
            mismatch = np.linalg.norm(slopes[i] - sign * slopes[j]) / (norms[i] + norms[j])
            matches.append((mismatch, i, j, sign))
    sums: dict[int, Sum] = {}
    taken: set[int] = set()
    for mismatch, i, j, sign in sorted(matches):
        if mismatch < tuning.LARGEST_MISMATCH and not taken & {i, j}:
            taken |= {i, j}
            sums[i] = (Term(ONE, (Power(i, ONE),)), Term(sign, (Power(j, ONE),)))
            x[i], x[j] = x[i] + sign * x[j], 1.0
    return Combined(objective.with_inputs(x.T), sums) if sums else None
