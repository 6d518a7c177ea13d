"""Other values of a form's constants that give the very same curve."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from lawsmith.arrays import Vector, norm
from lawsmith.expression.formula import Formula
from lawsmith.fitting.least_squares import Fit
from lawsmith.models.curve import Curve

ROWS, MAX_CONSTANTS, SWAP_STEPS = 300, 20, 30
SAME = 1e-5  # Relative, of two curves.
NEAR = 0.01  # Of the gap between two constants, where one has taken the other's value.
WAVES = {"sin", "cos", "tan", "cot", "sec", "csc"}


def inside_waves(form: Formula) -> set[str]:
    return {word for node in form.walk() if node.kind in WAVES for word in node.names}


def with_small_angles(curve: Curve) -> Curve:
    """Each constant that a whole turn leaves without effect comes back within ±π."""
    inside = inside_waves(curve.form)
    few = curve.objective.at_most(ROWS).plain()
    for k, (word, value) in enumerate(curve.constants.items()):
        if word not in inside or abs(value) <= np.pi:
            continue
        turned = np.array(list(curve.constants.values()))
        turned[k] = (value + np.pi) % (2 * np.pi) - np.pi
        low, high = curve.bounds.get(word, (-np.inf, np.inf))
        if not low <= turned[k] <= high:
            continue
        before, after = few.values(curve.program), few.values(curve.program.at(turned))
        # A frequency on evenly spaced rows has such twins too, but only at the rows.
        between = few.at_points(few.x + 0.37 * (np.roll(few.x, 1, axis=1) - few.x))
        gap = between.values(curve.program) - between.values(curve.program.at(turned))
        if max(norm(after - before), norm(np.nan_to_num(gap))) <= SAME * norm(before):
            curve = replace(curve, program=curve.program.at(turned)).fitted(2)
    return curve


def swaps(curve: Curve) -> list[str]:
    """A note, if constants can trade places: two rates, or the centres of two peaks."""
    names, rows = list(curve.constants), curve.objective.at_most(ROWS).plain()
    if not 1 < len(names) <= MAX_CONSTANTS:
        return []
    own = Fit(curve.program, rows, SWAP_STEPS, 1e-12)
    values: Vector = np.array(list(own.program.constants.values()))
    gaps = np.abs(np.abs(values[:, None]) - np.abs(values))
    found: dict[tuple[str, ...], None] = {}
    for i, j in combinations(range(len(names)), 2):
        order = np.arange(len(names))
        order[[i, j]] = j, i
        other = Fit(own.program.at(values[order]), rows, SWAP_STEPS, 1e-12)
        if not norm(other.values - own.values) <= SAME * norm(own.values):
            continue
        moved = np.array(list(other.program.constants.values()))
        takes = np.abs(np.abs(moved[:, None]) - np.abs(values)) < NEAR * gaps
        pairs = np.argwhere(np.triu(takes & takes.T)).tolist()
        if [i, j] in pairs:
            found[tuple(f"{names[a]} with {names[b]}" for a, b in pairs)] = None
    return [
        f"Swapping {' and '.join(pairs)} gives the same curve: the rows cannot tell which is which."
        for pairs in list(found)[:3]
    ]
