"""Fill the report's template."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import portable_text
from lawsmith.inference.data import Data
from lawsmith.law import description
from lawsmith.law.law import Law
from lawsmith.report import panels, plots
from lawsmith.report.mathml import MATHML
from lawsmith.report.style import STYLE


def render(law: Law, data: Data, source: str, terms: Callable[[], Figure] | None = None) -> str:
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

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        law=law,
        source=source,
        is_the_mean=description.is_the_mean(law),
        statements=[(typeset(name(s)), typeset(e)) for s, e in description.statements(law)],
        form=(typeset(law.left_side), typeset(law.right_side))
        if description.has_form(law)
        else None,
        facts=description.facts(law),
        constants=description.constant_rows(law),
        groups=description.group_rows(law, len(law.constants)),
        nothing_found=description.nothing_found(law),
        shown_groups=panels.PANELS,
        measure=description.measure(law)[0].upper() + description.measure(law)[1:],
        sizes=description.size_rows(law) if law.alternatives else [],
        pictures={title: _png(draw) for title, draw in drawings.items()},
        shown_rows=len(rows.y),
        text=portable_text(law.formula),
    )


def _png(draw: Callable[[], Figure]) -> str:
    picture = io.BytesIO()
    # A missing glyph, or a gap in the curve's domain, shows in the picture itself.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        draw().savefig(picture, format="png")
    return base64.b64encode(picture.getvalue()).decode()
