"""A formula as MathML, which browsers typeset with no script and no download."""

import html

from lawsmith.expression.export.typeset import Notation
from lawsmith.expression.names import is_plain, printable


def _name(label: str) -> str:
    tag = "mi" if is_plain(label) else "mtext"
    return f"<{tag}>{html.escape(printable(label))}</{tag}>"


MATHML = Notation(
    _name,
    "<mi>{}</mi>".format,
    {
        "row": "<mrow>{}</mrow>",
        "fraction": "<mfrac>{}{}</mfrac>",
        "power": "<msup>{}{}</msup>",
        "index": "<msub>{}{}</msub>",
        "sqrt": "<msqrt>{}</msqrt>",
        "abs": "<mrow><mo>|</mo>{}<mo>|</mo></mrow>",
        "brackets": "<mrow><mo>(</mo>{}<mo>)</mo></mrow>",
        "number": "<mn>{}</mn>",
        "pi": "<mi>π</mi>",
        "plus": "<mo>+</mo>",
        "minus": '<mo form="infix" lspace="0.15em" rspace="0.15em">−</mo>',
        "dot": "<mo>·</mo>",
        "space": '<mo lspace="0.1em" rspace="0.1em">·</mo>',
        "comma": "<mo>,</mo>",
    },
)
