"""Formulas as a NumPy function and a C function."""

import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from lawsmith.expression.export.lookup import Lookup
from lawsmith.expression.formula import Formula, constant
from lawsmith.expression.operators import BY_NAME, MODULES
from lawsmith.expression.text import Language
from lawsmith.quantities.stamps import digits_in
from lawsmith.quantities.times import Clock

_PYTHON_NAMES = {
    *keyword.kwlist,
    "np",
    "pd",
    "scipy",
    "lawsmith",
    "predict",
    "predicted",
    "__debug__",
}
_RATE_NAMES = {"rates", "rate", "state"}
# The keywords, and the macros of common headers and compilers.
_C_NAMES = """
    auto break case char const continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while alignas alignof constexpr nullptr asm bool true false typeof
    predict linux unix errno I complex NAN INFINITY NULL EOF MAXFLOAT DOMAIN OVERFLOW UNDERFLOW
    math_errhandling predicted isfinite isspace tolower
"""
# ISO C has no Bessel function. The trapezoid rule converges exponentially on Bessel's integral.
_BESSEL_J = """static double bessel_j(double order, double x)
{
    const double steps = ceil(fabs(x) + fabs(order)) + 32;
    double total = 0;
    for (double k = 0.5; k < steps && steps < 1e9; k++) {
        const double angle = 3.141592653589793 * k / steps;
        total += cos(order * angle - x * sin(angle));
    }
    return steps < 1e9 ? total / steps : NAN;
}
"""
# C's own fmax, fmin and comparisons would turn an undefined argument into a number.
_C_HELPERS = {
    "bessel_j": _BESSEL_J,
    "larger": "static double larger(double u, double v) { return u >= v || u != u ? u : v; }\n",
    "smaller": "static double smaller(double u, double v) { return u <= v || u != u ? u : v; }\n",
    "step_of": "static double step_of(double u) { return u != u ? u : u >= 0; }\n",
    "sign_of": "static double sign_of(double u) { return u != u ? u : (u > 0) - (u < 0); }\n",
}


def numpy_text(formula: Formula, name: Callable[[str], str]) -> str:
    # Python's own whole numbers would grow without limit in a tower of powers.
    is_tower = any(node.kind == "pow" and not node.names for node in formula.walk())
    number = (lambda x: repr(float(x))) if is_tower else repr
    return Language(from_table("numpy", "NumPy"), name, number, "np.pi").write(formula)


def as_numpy(
    formula: Formula,
    columns: Mapping[str, str],
    lookups: Sequence[Lookup] = (),
    clocks: Mapping[str, Clock] = {},
) -> str:
    """`columns` maps the symbols, in the order of the arguments, to the user's names."""
    names = _python_names(*_with_lookups(columns, lookups))
    above, inside = _joined(each.in_numpy(names) for each in lookups)
    numbers = [names[s] for s in columns if not any(s in each.symbols for each in lookups)]
    dates = [line for symbol, clock in clocks.items() for line in _counted(names[symbol], clock)]
    body = numpy_text(formula, names.__getitem__)
    lines = [
        *_imports(" ".join([*(own for own in above if own.startswith("def")), *dates, body])),
        *above,
    ]
    lines += [f"def predict({', '.join(names[s] for s in columns)}):"]
    lines += [f"    # {line}" for line in _legend(names, columns, clocks)]
    lines += [*dates, *(f"    {name} = np.asarray({name}, dtype=np.float64)" for name in numbers)]
    lines += [*inside, '    with np.errstate(all="ignore"):', f"        predicted = {body}"]
    return "\n".join([*lines, "    return np.where(np.isfinite(predicted), predicted, np.nan)[()]"])


def _counted(name: str, clock: Clock) -> list[str]:
    """Lines that turn dates into the numbers that the formula takes."""
    if not clock.is_dated:
        return []
    dates, test = f"np.ravel({name})", f'np.asarray({name}).dtype.kind not in "iuf"'
    if clock.written:
        dates = f'np.char.zfill({dates}.astype("int64").astype(str), {digits_in(clock.written)})'
        dates, test = f'{dates}, format="{clock.written}"', f"np.min({name}) > 1e4"
    elif clock.zone:
        dates += ", utc=True"
    origin = f'pd.Timestamp("{clock.start}"' + (f', tz="{clock.zone}")' if clock.zone else ")")
    counts = f'(pd.to_datetime({dates}) - {origin}) / pd.Timedelta("1 {clock.unit}")'
    return [f"    if {test}:", f"        {name} = np.reshape(np.array({counts}), np.shape({name}))"]


def as_c(
    formula: Formula,
    columns: Mapping[str, str],
    lookups: Sequence[Lookup] = (),
    clocks: Mapping[str, Clock] = {},
) -> str:
    names = _c_names(*_with_lookups(columns, lookups))
    above, inside = _joined(each.in_c(names) for each in lookups)
    types, body = (
        {s: kind for each in lookups for s, kind in each.c_types.items()},
        _c_text(formula, names),
    )
    arguments = ", ".join(types.get(s, "double ") + names[s] for s in columns) or "void"
    lines = ["#include <math.h>", "", *above, *_c_helpers(body)]
    lines += [f"/* {line} */" for line in _legend(names, columns, clocks)]
    lines += [f"double predict({arguments})", "{", *inside, f"    const double predicted = {body};"]
    return "\n".join([*lines, "    return isfinite(predicted) ? predicted : NAN;", "}"])


def rates_in_numpy(
    rates: Mapping[str, Formula],
    time: str,
    inputs: Sequence[str],
    labels: Mapping[str, str],
    constants: Sequence[str],
    remarks: Sequence[str],
) -> str:
    """For `solve_ivp`. It takes each input as a function of the time, and the `constants`."""
    names = _python_names([time, *rates, *inputs, *constants], _RATE_NAMES)
    clock, bodies = names[time], [numpy_text(rate, names.__getitem__) for rate in rates.values()]
    arguments = ", ".join([clock, "state", *(names[s] for s in (*inputs, *constants))])
    lines = [*_imports(" ".join(bodies)), f"def rates({arguments}):"]
    lines += [f"    # {line}" for line in (*_legend(names, labels), *remarks)]
    lines += [f"    [{', '.join(names[s] for s in rates)}] = np.asarray(state, dtype=np.float64)"]
    lines += [f"    {names[s]} = {names[s]}({clock})" for s in inputs]
    return "\n".join([*lines, "    return [", *(f"        {body}," for body in bodies), "    ]"])


def rates_in_c(
    rates: Mapping[str, Formula],
    time: str,
    inputs: Sequence[str],
    labels: Mapping[str, str],
    constants: Sequence[str],
    remarks: Sequence[str],
) -> str:
    """It takes each input's value at that time, and the `constants`."""
    names = _c_names([time, *rates, *inputs, *constants], _RATE_NAMES)
    bodies = [_c_text(rate, names) for rate in rates.values()]
    used = {symbol for rate in rates.values() for symbol in rate.names}
    arguments = [f"double {names[time]}", "const double *state", "double *rate"]
    arguments += [f"double {names[s]}" for s in (*inputs, *constants)]
    lines = ["#include <math.h>", "", *_c_helpers(" ".join(bodies))]
    lines += [f"/* {line} */" for line in (*_legend(names, labels), *remarks)]
    lines += [f"/* The state is {', '.join(names[s] for s in rates)}. */"]
    lines += [f"void rates({', '.join(arguments)})", "{"]
    lines += [
        f"    const double {names[s]} = state[{k}];" for k, s in enumerate(rates) if s in used
    ]
    return "\n".join([*lines, *(f"    rate[{k}] = {b};" for k, b in enumerate(bodies)), "}"])


def _with_lookups(columns: Iterable[str], lookups: Sequence[Lookup]) -> tuple[list[str], set[str]]:
    constants = (word for each in lookups for word in each.constants)
    return [*columns, *constants], {word for each in lookups for word in each.reserved}


def _joined(codes: Iterable[tuple[list[str], list[str]]]) -> tuple[list[str], list[str]]:
    """What several lookups need above the function stands there once."""
    own = list(codes)
    return [*dict.fromkeys(b for above, _ in own for b in above)], [
        k for _, inside in own for k in inside
    ]


def _python_names(symbols: Iterable[str], reserved: set[str]) -> dict[str, str]:
    # Python folds look-alikes, such as µ and μ, into one name.
    wanted = {symbol: unicodedata.normalize("NFKC", symbol or "t") for symbol in symbols}
    return _distinct(wanted, _PYTHON_NAMES | reserved)


def _imports(code: str) -> list[str]:
    modules = {
        "re.sub": "re",
        "unicodedata.": "unicodedata",
        "": "numpy as np",
        "pd.T": "pandas as pd",
    }
    modules |= {f"{module}.": module for module in MODULES}
    return [*(f"import {module}" for sign, module in modules.items() if sign in code), "", ""]


def _c_helpers(code: str) -> list[str]:
    """Guarded, so that several exports can stand in one file."""
    return [
        f"#ifndef LAWSMITH_{word.upper()}\n#define LAWSMITH_{word.upper()}\n{source}#endif\n"
        for word, source in _C_HELPERS.items()
        if re.search(rf"\b{word}\(", code)
    ]


def _c_names(symbols: Iterable[str], reserved: set[str]) -> dict[str, str]:
    plain = {symbol: "".join(map(_in_ascii, symbol or "t")) for symbol in symbols}
    macro = re.compile(r"[_\d]|M_|FP_|MATH_|HUGE")
    plain = {symbol: f"v_{name}" if macro.match(name) else name for symbol, name in plain.items()}
    called = re.findall(r"(\w+)\(", " ".join(op.c or "" for op in BY_NAME.values()))
    return _distinct(plain, {*_C_NAMES.split(), *called, *reserved})


def _c_text(formula: Formula, names: Mapping[str, str]) -> str:
    return Language(
        from_table("c", "C"), names.__getitem__, lambda x: repr(float(x)), repr(math.pi), None
    ).write(formula)


def from_table(field: str, language: str) -> Callable[[Formula, list[str]], str]:
    def write(node: Formula, texts: list[str]) -> str:
        op, order = BY_NAME[node.kind], node.parts[0]
        template = getattr(op, field)
        if op.whole_order and field != "numpy":
            is_whole = not order.names and constant(order) >= 0 and constant(order) % 1 == 0
            template = template if is_whole else None
        if template is None:
            raise ValueError(f"{language} has no such {op.name}. Export it as numpy or latex.")
        return template.format(**dict(zip("uvw", texts, strict=False)))

    return write


def _in_ascii(letter: str) -> str:
    if letter.isascii():
        return letter
    word = re.sub(r"\W", "", unicodedata.name(letter, "u").split(" WITH ")[0].split()[-1])
    return word.capitalize() if letter.isupper() else word.lower()


def _distinct(wanted: Mapping[str, str], reserved: Collection[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for symbol, name in wanted.items():
        while name in reserved or name in names.values():
            name += "_"
        names[symbol] = name
    return names


def _legend(
    names: Mapping[str, str], columns: Mapping[str, str], clocks: Mapping[str, Clock] = {}
) -> list[str]:
    """Fit for a comment: on one line, and unable to end it."""
    return [
        f"{name} is the column {columns[symbol]!r}".replace("*/", "* /").replace("/*", "/ *")
        for symbol, name in names.items()
        if name != columns.get(symbol, name)
    ] + [f"As a number, {names[symbol]} is {clock}" for symbol, clock in clocks.items()]
