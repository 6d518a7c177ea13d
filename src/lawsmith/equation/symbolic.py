"""An equation as a SymPy expression, and that expression as text."""

import builtins
import keyword
from collections.abc import Sequence

import sympy
from sympy.printing.str import StrPrinter

from lawsmith.equation.constants import ONE, Exact, ratio
from lawsmith.equation.structure import (
    EXP,
    FUNCTIONS,
    ID,
    LOG,
    ODD,
    PLAIN,
    Factor,
    Power,
    Sum,
    Term,
)


def to_sympy(equation: Sum, names: Sequence[str]) -> sympy.Expr:
    """Exact constants become integers, rationals and π; free ones keep every bit."""
    return sympy.Add(*(_term(term, names) for term in equation))


def from_sympy(expression: sympy.Expr, names: Sequence[str]) -> Sum:
    """The expression as an equation whose coefficients are all free."""
    terms = []
    for term in sympy.Add.make_args(expression):
        number, rest = term.as_independent(*term.free_symbols, as_Add=False)
        if not (number.is_real and number.is_finite):
            raise ValueError(f"{number} is not a real number.")
        factors = []
        for part in () if rest == 1 else sympy.Mul.make_args(rest):
            base, exponent = part.args if part.is_Pow else (part, sympy.S.One)
            if not exponent.is_real:
                raise ValueError(f"The exponent of {part} is not a number.")
            if exponent.is_Rational or (2 * float(exponent)).is_integer():
                value: float = ratio(sympy.Rational(exponent).p, sympy.Rational(exponent).q)
            else:
                value = float(exponent)
            if base.is_Symbol:
                function, inner = ID, (Term(ONE, (Power(names.index(base.name), ONE),)),)
                factors.append(Factor(function, inner, value))
            elif base.is_Function:
                function = FUNCTIONS.index(base.func.__name__)
                factors.append(Factor(function, from_sympy(base.args[0], names), value))
            else:
                factors.append(Factor(ID, from_sympy(base, names), value))
        terms.append(Term(float(number), (), tuple(factors)))
    return tuple(terms)


def to_text(expression: sympy.Expr) -> str:
    """Text that reads back as the same expression, to the last bit of each constant."""
    return str(_RoundTripPrinter().doprint(expression))


def to_portable_text(expression: sympy.Expr) -> str:
    """`to_text` for SymPy's own parser, where a name such as I needs to be written Symbol('I')."""
    return str(_PortablePrinter().doprint(expression))


def short_text(expression: sympy.Expr, digits: int = 4) -> str:
    """Text for a person to read."""
    return str(_ShortPrinter(digits).doprint(expression))


def complexity(expression: sympy.Expr) -> int:
    """Operators, constants and features: equation 6 of the GINN-LP paper."""
    return sum(1 for _ in sympy.preorder_traversal(expression))


class _RoundTripPrinter(StrPrinter):
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))


class _PortablePrinter(_RoundTripPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        name = symbol.name
        owned = name in sympy.__all__ or keyword.iskeyword(name) or hasattr(builtins, name)
        return f"Symbol('{name}')" if owned else name

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"


class _ShortPrinter(StrPrinter):
    def __init__(self, digits: int) -> None:
        super().__init__()
        self.digits = digits

    def _print_Float(self, number: sympy.Float) -> str:
        return f"{float(number):.{self.digits}g}"


def _term(term: Term, names: Sequence[str]) -> sympy.Expr:
    parts = [_number(term.coefficient)]
    powers = []
    for feature, exponent, sign in term.powers:
        symbol = sympy.Symbol(names[feature])
        powers.append((symbol if sign == PLAIN else sympy.Abs(symbol), _number(exponent)))
        if sign == ODD:
            parts.append(sympy.sign(symbol))
    for function, argument, exponent in term.factors:
        if function == EXP:  # exp(n·log u) reads better as uⁿ.
            raised = [t for t in argument if [(f[0], f[2]) for f in t.factors] == [(LOG, 1)]]
            for coefficient, monomial, (log,) in raised:
                height = _term(Term(coefficient, monomial), names) * _number(exponent)
                parts.append(to_sympy(log.argument, names) ** height)
            argument = tuple(t for t in argument if t not in raised)
        inner = to_sympy(argument, names)
        base = inner if function == ID else getattr(sympy, FUNCTIONS[function])(inner)
        powers.append((base, _number(exponent)))
    return sympy.Mul(*parts, *_under_one_root(powers))


def _under_one_root(powers: list[tuple[sympy.Expr, sympy.Expr]]) -> list[sympy.Expr]:
    """Write √a·√b/√c as √(a·b/c), the way that laws are stated."""
    halves = [(b, e) for b, e in powers if b.is_Symbol and e.is_Rational and e.q == 2]
    if len(halves) < 2:
        return [base**exponent for base, exponent in powers]
    others = [base**exponent for base, exponent in powers if (base, exponent) not in halves]
    return [*others, sympy.sqrt(sympy.Mul(*(base ** (2 * e) for base, e in halves)))]


def _number(constant: float) -> sympy.Expr:
    if type(constant) is not Exact:
        return sympy.Float(constant)
    size = sympy.Rational(abs(constant.numerator), constant.denominator)
    size *= sympy.pi**constant.pi_power
    return sympy.sign(constant.numerator) * (sympy.sqrt(size) if constant.root else size)
