"""Name the constants of an equation, and say how well the rows fix each."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import sympy

from lawsmith.arrays import Matrix
from lawsmith.equation.symbolic import short_text
from lawsmith.inference.curve import Curve, Rows, inverse_root, norm


@dataclass(frozen=True)
class Constant:
    """For a snapped constant, `value` and `stderr` are what it has when it alone is freed."""

    name: str
    value: float
    stderr: float  # Infinite if the rows do not fix it.
    snapped_to: str | None = None


def with_named_constants(equation: sympy.Expr, taken: Collection[str]) -> Curve:
    """Each float becomes c1, c2, …. Floats of one size are one constant that stands twice."""
    names = (name for k in count(1) if (name := f"c{k}") not in taken)
    symbols: dict[float, tuple[str, float]] = {}
    replacements = {}
    for number in _floats(equation):
        if abs(float(number)) not in symbols:
            symbols[abs(float(number))] = next(names), float(number)
        name, value = symbols[abs(float(number))]
        replacements[number] = sympy.Symbol(name) * (1 if float(number) == value else -1)
    constants = np.array([value for _, value in symbols.values()])
    return Curve(equation.xreplace(replacements), tuple(n for n, _ in symbols.values()), constants)


def free_constants(curve: Curve, triangle: Matrix, scale: float) -> tuple[list[Constant], Matrix]:
    """And the root of their covariance. `scale` is the standard deviation of a residual."""
    inverse, undetermined = inverse_root(triangle[:-1, :-1])
    errors = np.where(undetermined, np.inf, [scale * norm(row) for row in inverse])
    listed = zip(curve.names, curve.constants.tolist(), errors.tolist(), strict=True)
    return [Constant(*entry) for entry in listed], scale * inverse


def snapped_constants(curve: Curve, rows: Rows, known_scale: float | None) -> list[Constant]:
    """One linearisation serves them all, since each lies within a few errors of its free value."""
    freed = _Freed(curve)
    if not freed.labels or len(rows) <= len(curve.names) + 1:
        return []
    values = np.array([float(number) for number in freed.numbers])
    names = (*curve.names, *(f"snapped {k}" for k in range(len(values))))
    triangle = Curve(freed.form, names, np.concatenate([curve.constants, values])).triangle(rows)
    free, found = list(range(len(curve.names))), []
    for k, (label, number) in enumerate(zip(freed.labels, freed.numbers, strict=True)):
        columns = triangle[:, [*free, len(free) + k]]
        inverse, undetermined = inverse_root(columns)
        if not undetermined[-1]:  # Otherwise it only sets a scale, as the 1 in c1/(1 + c2·x) does.
            step = inverse @ triangle[:, -1]
            left = norm(triangle[:, -1] - columns @ step) / np.sqrt(len(rows) - len(step))
            error = (known_scale or left) * norm(inverse[-1])
            found.append(Constant(label, float(values[k] + step[-1]), float(error), str(number)))
    return found


def _floats(expression: sympy.Expr) -> Iterator[sympy.Float]:
    """In the order of reading."""
    if expression.is_Float:
        yield expression
    for part in expression.as_ordered_terms() if expression.is_Add else expression.args:
        yield from _floats(part)


class _Freed:
    """A form with a symbol for each exact coefficient, and each exact exponent but ±1."""

    def __init__(self, curve: Curve) -> None:
        self.free = {sympy.Symbol(name) for name in curve.names}
        self.labels: list[str] = []
        self.numbers: list[sympy.Expr] = []
        self.form = self._sum(curve.form)

    def _sum(self, expression: sympy.Expr) -> sympy.Expr:
        return sympy.Add(*map(self._term, sympy.Add.make_args(expression)), evaluate=False)

    def _term(self, term: sympy.Expr) -> sympy.Expr:
        number, rest = term.as_independent(*term.free_symbols, as_Add=False)
        if self.free.isdisjoint(sympy.Mul.make_args(rest)):
            label = "constant term" if rest == 1 else f"coefficient of {short_text(rest)}"
            number = self._symbol(label, number)
        return sympy.Mul(number, *map(self._factor, sympy.Mul.make_args(rest)), evaluate=False)

    def _factor(self, factor: sympy.Expr) -> sympy.Expr:
        if factor.is_Atom or isinstance(factor, sympy.Abs | sympy.sign):
            return factor
        if factor.is_Add:
            return self._sum(factor)
        if factor.is_Mul:
            return sympy.Mul(*map(self._factor, factor.args), evaluate=False)
        if not factor.is_Pow:
            return factor.func(*map(self._sum, factor.args), evaluate=False)
        base, exponent = factor.args
        if exponent.is_number and exponent != -1:
            exponent = self._symbol(f"exponent of {short_text(base)}", exponent)
        return sympy.Pow(self._factor(base), exponent, evaluate=False)

    def _symbol(self, label: str, number: sympy.Expr) -> sympy.Symbol:
        copies = sum(known.split(" (#")[0] == label for known in self.labels)
        self.labels.append(f"{label} (#{copies + 1})" if copies else label)
        self.numbers.append(number)
        return sympy.Symbol(f"snapped {len(self.numbers) - 1}")
