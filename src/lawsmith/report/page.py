"""The report of a law or a system."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from lawsmith.expression.text import portable_text
from lawsmith.law.summary import Statement, Summary
from lawsmith.notes import unquoted
from lawsmith.report.mathml import MATHML
from lawsmith.report.style import STYLE

LONG_LINE = 50  # Characters. A longer equation is set smaller.


class Drawing(NamedTuple):
    draw: Callable[[], Figure]
    caption: str = ""


def render(summary: Summary, drawings: Mapping[str, Drawing]) -> str:
    def typeset(statement: Statement) -> tuple[Markup, Markup]:
        left, right = (
            Markup(MATHML.write(s, summary.labels, summary.digits)) for s in statement[:2]
        )
        if statement.primes:
            left = Markup("<msup>{}<mo>{}</mo></msup>").format(left, "′" * statement.primes)
        return left, right

    def in_full(statement: Statement) -> str:
        left, right = map(portable_text, statement[:2])
        return (
            left + "'" * statement.primes + f" = {right}"
            if summary.equations[1:] or statement.primes
            else right
        )

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        summary._asdict(),
        equations=[*map(typeset, summary.equations)],
        forms=[*map(typeset, summary.forms)],
        notes=unquoted(summary.notes),
        is_long=max(len(summary.line(each)) for each in summary.equations) > LONG_LINE,
        pictures={title: (_png(own.draw), own.caption) for title, own in drawings.items()},
        texts=[*map(in_full, summary.equations)],
    )


def _png(draw: Callable[[], Figure]) -> str:
    picture = io.BytesIO()
    # A missing glyph, or a gap in the curve's domain, shows in the picture itself.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        draw().savefig(picture, format="png")
    return base64.b64encode(picture.getvalue()).decode()
