"""Fill the report's template."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial

import jinja2
import matplotlib
import numpy as np
import sympy
from markupsafe import Markup
from matplotlib.figure import Figure

from lawsmith.equation.symbolic import to_portable_text
from lawsmith.figures.style import STYLE
from lawsmith.inference import description
from lawsmith.inference.curve import Rows
from lawsmith.inference.law import Law
from lawsmith.report import plots
from lawsmith.report.mathml import as_mathml
from lawsmith.tables.selection import Selection


def render(
    law: Law, selection: Selection, source: str, terms: Callable[[], Figure] | None = None
) -> str:
    """`terms` draws a surrogate's curves, which take the place of error against size."""
    columns = {column.symbol: selection.X[column.name].to_numpy() for column in law.features}
    weights = np.ones(len(selection.y)) if selection.sigma is None else 1 / selection.sigma
    rows = Rows(columns, selection.y.to_numpy(), weights).at_most(plots.SHOWN_ROWS)
    drawings: dict[str, Callable[[], Figure]] = {
        "Data against fit": partial(plots.data_and_fit, law, rows),
        "Residuals": partial(plots.residuals, law, rows),
        "Terms" if terms else "Error against size": terms or partial(plots.error_against_size, law),
    }

    def typeset(expression: sympy.Expr) -> Markup:
        return Markup(as_mathml(expression, law.labels, 4 if law.surrogate else 6))

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        law=law,
        source=source,
        is_the_mean=description.is_the_mean(law),
        statements=[(typeset(sympy.Symbol(s)), typeset(e)) for s, e in description.statements(law)],
        form=(typeset(law.left), typeset(law.form)) if law.form != law.equation else None,
        facts=description.facts(law),
        constants=[description.constant_row(law, constant) for constant in law.constants],
        sizes=description.size_rows(law) if law.alternatives else [],
        pictures={title: _png(draw) for title, draw in drawings.items()},
        shown_rows=len(rows),
        text=to_portable_text(law.equation),
    )


def _png(draw: Callable[[], Figure]) -> str:
    picture = io.BytesIO()
    # A missing glyph, or a gap in the curve's domain, shows in the picture itself.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        draw().savefig(picture, format="png")
    return base64.b64encode(picture.getvalue()).decode()
