"""Refuse a target that cannot be the counts that it is said to be."""

import numpy as np

from lawsmith.arrays import Mask
from lawsmith.tables.selection import Selection
from lawsmith.tables.table import Table


def require_counts(table: Table, selection: Selection, noise: str) -> None:
    y, trials = selection.y, selection.trials

    def refuse(wrong: Mask, column: str, values: "np.ndarray", reason: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"{table.place(y.index[row], column)}: {values[row]:g} {reason}.")

    counts, target = y.to_numpy(), str(y.name)
    most = 1.0 if trials is None else trials.to_numpy()
    refuse(counts < 0, target, counts, "is negative, which a count cannot be")
    if trials is not None:
        wrong = (trials < 1) | (trials % 1 != 0)
        reason = "is not a number of trials, which is a whole number from 1 up"
        refuse(wrong.to_numpy(), str(trials.name), trials.to_numpy(), reason)
        refuse(counts > most, target, counts, f'is more successes than there are "{trials.name}"')
    elif noise == "binomial":
        reason = "is neither 0 nor 1. For a number of successes, name its total with --trials"
        refuse((counts != 0) & (counts != 1), target, counts, reason)
    refuse(counts % 1 != 0, target, counts, "is not a whole number, which a count must be")
    if not counts.any():
        raise ValueError(
            f'{table.path}: "{target}" is zero in every row, so there is nothing to fit.'
        )
    if noise == "binomial" and (counts == most).all():
        raise ValueError(
            f'{table.path}: every trial of "{target}" succeeds, so there is nothing to fit.'
        )
