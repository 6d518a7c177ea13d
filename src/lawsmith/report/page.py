"""The report of a law."""

from collections.abc import Callable
from functools import partial

from markupsafe import Markup
from matplotlib.figure import Figure

from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import portable_text
from lawsmith.fitting.data import Data
from lawsmith.law import description
from lawsmith.law.law import Law
from lawsmith.notes import unquoted
from lawsmith.report import panels, plots
from lawsmith.report.mathml import MATHML
from lawsmith.report.template import filled


def render(law: Law, data: Data, terms: Callable[[], Figure] | None = None) -> str:
    """`terms` draws Symbolic Pursuit's curves, for a formula that mimics a black box."""
    rows = data.at_most(plots.SHOWN_ROWS)
    drawings: dict[str, Callable[[], Figure]] = {
        "Data against fit": partial(
            panels.overview if law.groups else plots.data_and_fit, law, rows
        ),
        **({"Each group": partial(panels.each_group, law, data)} if law.groups else {}),
        **(
            {"Each term": partial(plots.terms, law, rows)}
            if plots.has_terms(law) and not terms
            else {}
        ),
        "Residuals": partial(plots.residuals, law, rows),
        **({"Terms of Symbolic Pursuit": terms} if terms else {}),
        f"{'Fidelity' if law.surrogate else 'Error'} against size": partial(
            plots.error_against_size, law
        ),
    }

    def typeset(formula: Formula) -> Markup:
        return Markup(MATHML.write(formula, law.labels, description.digits_of(law)))

    captions, measure = {}, description.measure(law)
    if len(rows.y) < law.rows:
        captions["Data against fit"] = f"The pictures show {len(rows.y):,} rows, drawn at random."
    if law.groups and (count := len(law.groups.labels)) > panels.PANELS:
        captions["Each group"] = (
            f"Of {count:,} groups, these are the first and those that are fitted worst."
        )
    return filled(
        drawings,
        title=f"The equation of {law.target.name}",
        nothing_found=description.is_the_mean(law) and description.nothing_found(law),
        is_long=law.surrogate or law.complexity > 18,
        statements=[(typeset(name(s)), typeset(e)) for s, e in description.statements(law)],
        facts=description.facts(law),
        notes=unquoted(law.notes),
        forms=[(typeset(law.left_side), typeset(law.right_side))] * description.has_form(law),
        constants=description.constant_rows(law),
        groups=description.group_rows(law, len(law.constants)),
        captions=captions,
        headings=("Number", "", "Size", measure[0].upper() + measure[1:], "Equation"),
        sizes=description.size_rows(law) if law.alternatives else [],
        texts=[portable_text(law.formula)],
    )
