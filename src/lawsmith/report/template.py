"""What the report of a law and that of a system share."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from lawsmith.report.style import STYLE


def filled(drawings: Mapping[str, Callable[[], Figure]], **parts: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    pictures = {title: _png(draw) for title, draw in drawings.items()}
    return templates.get_template("report.html").render(pictures=pictures, **parts)


def _png(draw: Callable[[], Figure]) -> str:
    picture = io.BytesIO()
    # A missing glyph, or a gap in the curve's domain, shows in the picture itself.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        draw().savefig(picture, format="png")
    return base64.b64encode(picture.getvalue()).decode()
