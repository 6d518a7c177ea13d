"""The report of a law or a system."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from lawsmith.law.summary import Summary
from lawsmith.style import STYLE


class Drawing(NamedTuple):
    draw: Callable[[], Figure]
    caption: str = ""


def render(summary: Summary, drawings: Mapping[str, Drawing]) -> str:
    return summary.html({title: (_png(own.draw), own.caption) for title, own in drawings.items()})


def save_picture(draw: Callable[[], Figure], file: Any, kind: str, dots: int | None = None) -> None:
    # A missing glyph, or a gap in the curve's domain, shows in the picture itself.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        draw().savefig(file, format=kind, dpi=dots)


def _png(draw: Callable[[], Figure]) -> str:
    save_picture(draw, picture := io.BytesIO(), "png")
    return base64.b64encode(picture.getvalue()).decode()
