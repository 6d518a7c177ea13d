"""An equation as a NumPy function and as a C function."""

import keyword
import math
import re
import unicodedata
from collections.abc import Collection, Mapping

import sympy
from sympy.printing.c import reserved_words, reserved_words_c99

from lawsmith.export.printing import ELEMENTARY, Language

NUMPY = Language(
    "NumPy",
    {name: f"np.{re.sub('^a', 'arc', name)}({{}})" for name in ELEMENTARY}
    | {
        "Abs": "np.abs({})",
        "sign": "np.sign({})",
        "Min": "np.minimum({}, {})",
        "Max": "np.maximum({}, {})",
        "besselj": "scipy.special.jv({}, {})",
        "besseli": "scipy.special.iv({}, {})",
        "meijerg": "lawsmith.meijerg({}, {}, {})",
    },
    "{}**{}",
    True,
    "np.pi",
)
C = Language(
    "C",
    {name: f"{name}({{}})" for name in (*ELEMENTARY, "j0", "j1")}
    | {
        "Abs": "fabs({})",
        "sign": "((double)(({0}) > 0) - (({0}) < 0))",
        "Min": "fmin({}, {})",
        "Max": "fmax({}, {})",
    },
    "pow({}, {})",
    False,
    repr(math.pi),
    "{}.0",
)
_PYTHON_NAMES = {*keyword.kwlist, "np", "scipy", "lawsmith", "predict", "__debug__"}
# Beside the keywords: what the body calls, and the macros of common headers and compilers.
_C_NAMES = {
    *reserved_words, *reserved_words_c99, *ELEMENTARY, "j0", "j1", "fabs", "fmin", "fmax", "pow",
    "predict", "asm", "bool", "true", "false", "typeof", "linux", "unix", "errno", "I", "complex",
    "NAN", "INFINITY", "NULL", "EOF", "HUGE_VAL", "MAXFLOAT", "math_errhandling",
}  # fmt: skip


def as_numpy(equation: sympy.Expr, columns: Mapping[str, str]) -> str:
    """`columns` maps the symbols, in the order of the arguments, to the user's names."""
    # Python folds look-alikes, such as µ and μ, into one name.
    names = _distinct({s: unicodedata.normalize("NFKC", s) for s in columns}, _PYTHON_NAMES)
    body = NUMPY.write(equation, names)
    modules = [module for module in ("lawsmith", "scipy.special") if f"{module}." in body]
    lines = ["import numpy as np", *(f"import {module}" for module in modules), "", ""]
    lines.append(f"def predict({', '.join(names.values())}):")
    lines += [f"    # {line}" for line in _legend(names, columns)]
    lines += [f"    {name} = np.asarray({name}, dtype=float)" for name in names.values()]
    return "\n".join([*lines, f"    return {body}"])


def as_c(equation: sympy.Expr, columns: Mapping[str, str]) -> str:
    plain = {symbol: "".join(map(_in_ascii, symbol)) for symbol in columns}
    plain = {s: f"v_{name}" if re.match("_|M_|FP_", name) else name for s, name in plain.items()}
    names = _distinct(plain, _C_NAMES)
    arguments = ", ".join(f"double {name}" for name in names.values()) or "void"
    lines = ["#include <math.h>", "", *(f"/* {line} */" for line in _legend(names, columns))]
    lines += [f"double predict({arguments})", "{", f"    return {C.write(equation, names)};", "}"]
    return "\n".join(lines)


def _in_ascii(letter: str) -> str:
    if letter.isascii():
        return letter
    word = re.sub(r"\W", "", unicodedata.name(letter, "u").split()[-1])
    return word.capitalize() if letter.isupper() else word.lower()


def _distinct(wanted: Mapping[str, str], reserved: Collection[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for symbol, name in wanted.items():
        while name in reserved or name in names.values():
            name += "_"
        names[symbol] = name
    return names


def _legend(names: Mapping[str, str], columns: Mapping[str, str]) -> list[str]:
    """Fit for a comment: on one line, and unable to end it."""
    return [
        f"{name} is the column {columns[symbol]!r}".replace("*/", "* /").replace("/*", "/ *")
        for symbol, name in names.items()
        if name != columns[symbol]
    ]
