"""Arithmetic on rows of `n` floats, and the operators of the table."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types

from lawsmith.compiling import inner
from lawsmith.expression.defined import operator_of
from lawsmith.expression.operators import OPERATORS, as_function
from lawsmith.fitting.kernels import elementary
from lawsmith.fitting.kernels.machine import Row, floats, fma

VALUE, SLOPE, TASKS = 0, 1, 3  # An operator's tasks: its value, and its slope by each argument.
# Rates often hold these, and an integrator cannot call NumPy at each of its steps.
SWITCHES = ("abs", "sign", "max", "min", "step")


@inner
def fill(out: Row, value: float, n: int) -> None:
    for k in range(n):
        floats(out)[k] = value


@inner
def add(out: Row, a: Row, multiple: float, onto: bool, n: int) -> None:
    """out = multiple · a, or that is added `onto` it."""
    if onto:
        for k in range(n):
            floats(out)[k] = fma(multiple, floats(a)[k], floats(out)[k])
    else:
        for k in range(n):
            floats(out)[k] = multiple * floats(a)[k]


@inner
def product(out: Row, a: Row, b: Row, multiple: float, n: int) -> None:
    """Zero where it is not finite, as at a root's vertical tangent. It is for derivatives."""
    for k in range(n):
        value = multiple * floats(a)[k] * floats(b)[k]
        floats(out)[k] = value if abs(value) < np.inf else 0.0


@inner
def multiply(out: Row, a: Row, n: int) -> None:
    for k in range(n):
        floats(out)[k] *= floats(a)[k]


@inner
def is_half_whole(exponent: float) -> bool:
    return abs(exponent) <= 12 and 2 * exponent == np.rint(2 * exponent)


@inner
def times_power(out: Row, base: Row, exponent: float, spare: Row, n: int) -> None:
    """out *= base**exponent, by multiplication and square root where they serve."""
    size = abs(exponent)
    if not is_half_whole(exponent):
        signed = exponent == np.rint(exponent)
        sign = -1.0 if exponent * 0.5 != np.rint(exponent * 0.5) else 1.0
        for k in range(n):
            x = floats(base)[k]
            value = elementary.exp(exponent * elementary.log(abs(x) if signed else x))
            floats(out)[k] *= sign * value if x < 0 else value
    elif size:
        raised = base
        if size != 1:
            raised = spare
            if size != int(size):
                for k in range(n):
                    floats(spare)[k] = np.sqrt(floats(base)[k])
            else:
                add(spare, base, 1.0, False, n)
            for _ in range(int(size - 0.5)):
                multiply(spare, base, n)
        if exponent > 0:
            multiply(out, raised, n)
        else:
            for k in range(n):
                floats(out)[k] /= floats(raised)[k]


@ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)
def _with_numpy(task: int, out: Row, u: Row, v: Row, f: Row, n: int) -> None:
    kind = ctypes.c_double * n
    result, *rows = (np.frombuffer(memoryview(kind.from_address(row))) for row in (out, u, v, f))
    op = operator_of(task // TASKS)
    with np.errstate(all="ignore"):
        result[:] = as_function((op.numpy, *op.slopes)[task % TASKS])(*rows[:2], f=rows[2])


def _dispatcher() -> Any:
    """apply(task, out, u, v, f, n): a loop for each common function, and else NumPy."""
    lines = ["def apply(task, out, u, v, f, n):"]
    own = elementary.QUICKER | {"heaviside": elementary.heaviside}  # Numba lacks that one.
    for code, op in enumerate(OPERATORS):
        is_common = (code and op.cost) or op.name in SWITCHES
        for task, template in enumerate((op.numpy, *op.slopes) if is_common else ()):
            body = template.format(u="floats(u)[k]", v="floats(v)[k]", f="floats(f)[k]")
            for name in own:
                body = body.replace(f"np.{name}(", f"{name}(")
            lines += [
                f" if task == {TASKS * code + task}:",
                f"  for k in range(n): floats(out)[k] = {body}",
                "  return",
            ]
    lines.append(" with_numpy(task, out, u, v, f, n)")
    binding.add_symbol("lawsmith_with_numpy", ctypes.cast(_with_numpy, ctypes.c_void_p).value)
    with_numpy = types.ExternalFunction("lawsmith_with_numpy", types.void(*[types.int64] * 6))
    scope = {"__name__": __name__, "np": np, "floats": floats, "with_numpy": with_numpy}
    exec("\n".join(lines), scope := scope | own)
    return inner(scope["apply"])


apply = _dispatcher()
