"""A formula as LaTeX for pdfLaTeX with amsmath, in which a column's name is always text."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby

from lawsmith.expression.export.lookup import Lookup
from lawsmith.expression.export.typeset import Notation
from lawsmith.expression.formula import Formula, name, number
from lawsmith.expression.names import printable

_GREEK = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma
    sigma tau upsilon phi chi psi omega
"""
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
_MATHS = {
    chr(first + k): "\\" * (len(word) > 1) + word
    for first, words in ((0x3B1, _GREEK), (0x391, _CAPITALS))
    for k, word in enumerate(words.split())
} | {
    "°": r"{}^{\circ}", "·": r"\cdot", "⋅": r"\cdot", "×": r"\times", "±": r"\pm", "−": "-",
    "∆": r"\Delta", "∂": r"\partial", "∞": r"\infty", "ħ": r"\hbar", "√": r"\surd", "⁄": "/",
    "≤": r"\leq", "≥": r"\geq", "′": "{}'", "‰": r"{}^{0}\!/\!{}_{00}",
}  # fmt: skip
_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "ß": r"\ss{}", "ø": r"\o{}",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)


def as_latex(
    formula: Formula, labels: Mapping[str, str], target: str = "", digits: int | None = None
) -> str:
    """Constants keep every digit unless `digits` is given."""
    sides = [name(target), formula] if target else [formula]
    return " = ".join(_LATEX.write(side, labels, digits).strip() for side in sides)


def as_latex_table(lookup: Lookup, columns: Sequence[str]) -> str:
    """Each group's constants."""
    rows = [[*map(_name, columns), *map(_name, lookup.constants)]]
    for key, own in lookup.rows:
        rows.append([*map(as_latex_text, key), *(as_latex(number(value), {}) for value in own)])
    body = r" \\ ".join(" & ".join(row) for row in rows)
    return rf"\begin{{array}}{{{'l' * len(rows[0])}}} {body} \end{{array}}"


def as_latex_text(text: str) -> str:
    return rf"\text{{{''.join(map(_in_text, printable(text)))}}}"


def _name(label: str) -> str:
    parts = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?", label)
    if parts and (len(parts[1]) == 1 or parts[1] in set(_GREEK.split()) - {"pi"}):
        letter, index = parts[1], parts[2] or parts[3]
        return "\\" * (len(letter) > 1) + letter + (f"_{{{index}}}" if index else "")
    pieces: list[str] = []
    for kind, run in groupby(printable(label), _kind_of):
        letters = unicodedata.normalize("NFKC", "".join(run))
        if kind == "text" and not (pieces and re.fullmatch("[A-Za-z]", letters)):
            pieces.append(rf"\text{{{''.join(map(_in_text, letters))}}}")
        else:
            maths = " ".join(_MATHS.get(letter, letter) for letter in letters)
            pieces.append(maths if kind in ("maths", "text") else f"{{}}{kind}{{{maths}}}")
    return pieces[0] if len(pieces) == 1 and pieces[0][0] != "{" else f"{{{' '.join(pieces)}}}"


def _kind_of(letter: str) -> str:
    if script := {"<super>": "^", "<sub>": "_"}.get(
        unicodedata.decomposition(letter)[:7].split(" ")[0]
    ):
        return script
    return "maths" if unicodedata.normalize("NFKC", letter)[0] in _MATHS else "text"


def _in_text(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return (
        _ESCAPES.get(letter, _MATHS.get(letter) and rf"\ensuremath{{{_MATHS[letter]}}}") or letter
    )


def _function(word: str) -> str:
    known = r"exp|ln|lg|max|min|sec|csc|(sin|cos|tan|cot)h?|arc(sin|cos|tan)"
    return rf"\{word}" if re.fullmatch(known, word) else rf"\operatorname{{{word}}}"


_LATEX = Notation(
    _name,
    _function,
    {
        "row": "{}",
        "fraction": r"\frac{{{}}}{{{}}}",
        "power": "{}^{{{}}}",
        "index": "{}_{{{}}}",
        "sqrt": r"\sqrt{{{}}}",
        "abs": r"\left|{}\right|",
        "brackets": r"\left({}\right)",
        "number": "{}",
        "pi": r"\pi",
        "plus": "+",
        "minus": "-",
        "dot": r" \cdot ",
        "space": r"\,",
        "comma": ", ",
    },
)
