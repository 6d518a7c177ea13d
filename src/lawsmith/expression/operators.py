"""The functions that an equation may hold. Each is one entry, and is listed nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Operator:
    """Its code in each language is a template of the arguments {u} and {v}; None if it has none."""

    name: str
    numpy: str  # This defines its value, and its domain: it is NaN outside.
    slopes: tuple[str, ...]  # By each argument, in NumPy. {f} is the value.
    c: str | None = None
    spreadsheet: str | None = None
    torch: str | None = None
    sympy: str = ""  # If SymPy has another name for it.
    sympy_extra: tuple[int, ...] = ()  # Further arguments that SymPy's function needs.
    shown: str = ""  # In typeset mathematics, if not its name.
    aliases: tuple[str, ...] = ()
    inverse: str | None = None
    cost: float | None = None  # In nats, from how common it is in laws. None keeps it to forms.
    whole_order: bool = False  # C and spreadsheets have it only for a whole first argument.
    made_of: str = "id"  # For a shape: the function that it is written with.

    @property
    def arity(self) -> int:
        return len(self.slopes)


def _standard(name: str, slope: str, **fields: Any) -> Operator:
    """A function that C, spreadsheets and torch all know by this name."""
    long = "arc" + name[1:] if name.startswith(("asin", "acos", "atan")) else name
    codes: dict[str, Any] = {
        "numpy": f"np.{long}({{u}})",
        "c": f"{name}({{u}})",
        "spreadsheet": f"{name.upper()}({{u}})",
        "torch": f"torch.{name}({{u}})",
        "aliases": (long,),
        "shown": long,
    }
    return Operator(name, slopes=(slope,), **codes | fields)


def _reciprocal(name: str, of: str, slope: str) -> Operator:
    codes = (f"(1.0/{call}({{u}}))" for call in (f"np.{of}", of, of.upper(), f"torch.{of}"))
    numpy, c, spreadsheet, torch = codes
    return Operator(name, numpy, (slope,), c, spreadsheet, torch)


def _extreme(name: str, first_wins: str, in_c: str) -> Operator:
    slopes = f"1.0*({first_wins})", f"1.0 - ({first_wins})"
    both = "({u}, {v})"
    codes = in_c + both, name.upper() + both, f"torch.{name}imum{both}"
    return Operator(name, f"np.{name}imum{both}", slopes, *codes, sympy=name.title())


def _bessel(letter: str, sign: str, **fields: Any) -> Operator:
    def at(order: str) -> str:
        return f"scipy.special.{letter}v({order}, {{v}})"

    by_order = f"({at('{u} + 1e-5')} - {at('{u} - 1e-5')})/2e-5"  # It has no formula.
    slopes = by_order, f"({at('{u} - 1')} {sign} {at('{u} + 1')})/2"
    return Operator(f"bessel{letter}", at("{u}"), slopes, shown=letter.upper(), **fields)


def _shape(name: str, value: str, slope: str, made_of: str = "id") -> Operator:
    return Operator(name, value, (slope,), cost=RARE, made_of=made_of)


RARE = 5.5
_POINT = "({u} + 1j*({v}))"
_FADDEEVA = f"scipy.special.wofz{_POINT}"
FUNCTIONS = (
    Operator("id", "{u}", ("1.0",), cost=1.0),  # It makes a power of a sum.
    _standard("exp", "{f}", inverse="log", cost=3.0),
    _standard(
        "log", "1/{u}", spreadsheet="LN({u})", shown="ln", aliases=("ln",), inverse="exp", cost=3.5
    ),
    _standard("sin", "np.cos({u})", inverse="asin", cost=4.0),
    _standard("cos", "-np.sin({u})", inverse="acos", cost=4.0),
    _standard("tan", "1 + {f}*{f}", inverse="atan", cost=RARE),
    _standard("asin", "1/np.sqrt(1 - {u}*{u})", inverse="sin", cost=RARE),
    _standard("acos", "-1/np.sqrt(1 - {u}*{u})", inverse="cos", cost=RARE),
    _standard("atan", "1/(1 + {u}*{u})", inverse="tan", cost=RARE),
    _standard("sinh", "np.sqrt(1 + {f}*{f})", inverse="asinh", cost=RARE),
    _standard("cosh", "np.sinh({u})", cost=RARE),
    _standard("tanh", "1 - {f}*{f}", inverse="atanh", cost=RARE),
    _standard("sqrt", "0.5/{f}"),
    _standard("asinh", "1/np.hypot(1, {u})", inverse="sinh"),
    _standard("acosh", "1/np.sqrt({u}*{u} - 1)"),
    _standard("atanh", "1/(1 - {u}*{u})", inverse="tanh"),
    _standard("log10", "1/({u}*np.log(10))", sympy="log", sympy_extra=(10,), shown="lg"),
    _standard("abs", "np.sign({u})", c="fabs({u})", sympy="Abs"),
    _standard("sign", "0.0", c="sign_of({u})"),
    _standard("erf", "2/np.sqrt(np.pi)*np.exp(-{u}*{u})", numpy="scipy.special.erf({u})"),
    _extreme("max", "{u} >= {v}", "larger"),
    _extreme("min", "{u} <= {v}", "smaller"),
    Operator(
        "step",
        "np.heaviside({u}, 1.0)",
        ("0.0",),
        "step_of({u})",
        "IF({u}>=0,1,0)",
        "torch.where(torch.isnan({u}), {u}, ({u} >= 0).double())",
        sympy="Heaviside",
        sympy_extra=(1,),
        aliases=("heaviside",),
    ),
    _reciprocal("cot", "tan", "-1 - {f}*{f}"),
    _reciprocal("sec", "cos", "{f}*np.tan({u})"),
    _reciprocal("csc", "sin", "-{f}/np.tan({u})"),
    _reciprocal("coth", "tanh", "1 - {f}*{f}"),
    _reciprocal("sech", "cosh", "-{f}*np.tanh({u})"),
    # The slope by the exponent treats a negative base by its size.
    Operator(
        "pow",
        "np.power({u}, {v})",
        ("{v}*np.power({u}, {v} - 1)", "{f}*np.log(np.abs({u}))"),
        "pow({u}, {v})",
        torch="torch.pow({u}, {v})",
        sympy="Pow",
    ),
    _bessel("j", "-", c="bessel_j({u}, {v})", spreadsheet="BESSELJ({v}, {u})", whole_order=True),
    _bessel("i", "+"),
    # The real part of Faddeeva's function at u + iv, which is the Voigt profile.
    Operator(
        "faddeeva",
        f"{_FADDEEVA}.real",
        (f"-2*({_POINT}*{_FADDEEVA}).real", f"2*({_POINT}*{_FADDEEVA}).imag - 2/np.sqrt(np.pi)"),
        shown="K",
    ),
    # Of two pairs of lists and a number. It is in Symbolic Pursuit's formulas, and is never fitted.
    Operator("meijerg", "lawsmith.meijerg({u}, {v}, {w})", ("", "", ""), shown="G"),
)
# Only searches hold these. `wording` spells each in the functions above, with a centre and a width.
SHAPES = (
    _shape("gaussian", "np.exp(-{u}*{u})", "-2*{u}*{f}", "exp"),
    _shape("lorentzian", "1/(1 + {u}*{u})", "-2*{u}*{f}*{f}"),
    _shape("logistic", "1/(1 + np.exp(-{u}))", "{f}*(1 - {f})", "exp"),
    _shape("saturation", "1/(1 + 1/{u})", "(1 - {f})*(1 - {f})"),
    _shape("rise", "1 - np.exp(-{u})", "1 - {f}", "exp"),
    _shape("hinge", "0.5*({u} + abs({u}))", "1.0*({u} > 0)", "max"),
    _shape("jump", "({u} >= 0) + 0*{u}", "0*{u}", "step"),
    _shape("vee", "abs({u})", "np.sign({u})", "abs"),
)
OPERATORS = (*FUNCTIONS, *SHAPES)
BY_NAME = {operator.name: operator for operator in FUNCTIONS}
CODES = {operator.name: code for code, operator in enumerate(OPERATORS)}
SEARCHED = tuple(op.name for op in FUNCTIONS[1:] if op.cost is not None)
MODULES = ("lawsmith", "scipy.special", "torch")  # What a template may use, beside NumPy.


@cache
def as_function(template: str) -> Callable[..., Any]:
    """One of the table's own templates, as a Python function of u, v, w and f."""
    scope: dict[str, Any] = {"np": np}
    for module in (module for module in MODULES if f"{module}." in template):
        import_module(module)
        package = module.partition(".")[0]
        scope[package] = import_module(package)
    body = template.format(u="u", v="v", w="w", f="f")
    return eval(f"lambda u, v=None, w=None, f=None: {body}", scope)
