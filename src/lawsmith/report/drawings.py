"""Which figures a law's report has, by their titles."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from lawsmith.fitting.data import Data
from lawsmith.law.figure import SHOWN_ROWS
from lawsmith.law.law import Law
from lawsmith.report import plots
from lawsmith.report.page import Drawing


def drawings_of(
    law: Law, data: Data, terms: Callable[[], Figure] | None = None
) -> dict[str, Drawing]:
    """`terms` draws Symbolic Pursuit's curves, for a formula that mimics a black box."""
    every = plots.points_of(law, data if law.groups else data.at_most(SHOWN_ROWS))
    rows = every.at_most(SHOWN_ROWS)
    some = f"The pictures show {len(rows.y):,} rows, drawn at random." * (len(rows.y) < law.rows)
    found = {"Data against fit": Drawing(partial(plots.data_and_fit, law, rows), some)}
    if law.groups:
        count = len(law.groups.labels)
        worst = f"Of {count:,} groups, these are the first and those that are fitted worst."
        each = partial(plots.each_group, law, every)
        found["Each group"] = Drawing(each, worst if count > plots.PANELS else "")
    if plots.has_terms(law) and not terms:
        found["Each term"] = Drawing(partial(plots.terms, law, rows))
    found["Residuals"] = Drawing(partial(plots.residuals, law, rows))
    if terms:
        found["Terms of Symbolic Pursuit"] = Drawing(terms)
    title = f"{'Fidelity' if law.surrogate else 'Error'} against size"
    if law.alternatives:
        found[title] = Drawing(partial(plots.error_against_size, law))
    return found
