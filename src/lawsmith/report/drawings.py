"""Which figures a law's report has, by their titles."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from lawsmith.fitting.data import Data
from lawsmith.law.law import Law
from lawsmith.report import panels, plots
from lawsmith.report.page import Drawing


def drawings_of(
    law: Law, data: Data, terms: Callable[[], Figure] | None = None
) -> dict[str, Drawing]:
    """`terms` draws Symbolic Pursuit's curves, for a formula that mimics a black box."""
    rows = data.at_most(plots.SHOWN_ROWS)
    some = (
        f"The pictures show {len(rows.y):,} rows, drawn at random."
        if len(rows.y) < law.rows
        else ""
    )
    overview = partial(panels.overview if law.groups else plots.data_and_fit, law, rows)
    found = {"Data against fit": Drawing(overview, some)}
    if law.groups:
        count = len(law.groups.labels)
        worst = f"Of {count:,} groups, these are the first and those that are fitted worst."
        each = partial(panels.each_group, law, data)
        found["Each group"] = Drawing(each, worst if count > panels.PANELS else "")
    if plots.has_terms(law) and not terms:
        found["Each term"] = Drawing(partial(plots.terms, law, rows))
    found["Residuals"] = Drawing(partial(plots.residuals, law, rows))
    if terms:
        found["Terms of Symbolic Pursuit"] = Drawing(terms)
    title = f"{'Fidelity' if law.surrogate else 'Error'} against size"
    return found | {title: Drawing(partial(plots.error_against_size, law))}
