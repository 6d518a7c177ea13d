"""Exact constants. In an equation, a plain float is free to be fitted and an `Exact` is not."""

import math
from bisect import bisect_left, bisect_right
from functools import cache

# Bounds on numerator × denominator. Past them a fraction reads no better than a decimal.
LARGEST_RATIO = 1000
LARGEST_MULTIPLE = 100
SHORT_DIGITS, SHORT_GAP = 8, 2e-12  # One arbitrary number in some thousands is that near.
PI_POWERS = (-3, -2, -1, 1, 2, 3)
BY_VALUE: dict[float, "Exact"] = {}  # So that an exact constant survives in an array of floats.


class Exact(float):
    """The number ±(numerator / denominator) · π^pi_power, or ± its square root."""

    __slots__ = ("cost", "denominator", "numerator", "pi_power", "root")
    numerator: int
    denominator: int
    pi_power: int
    root: bool
    cost: float

    def __new__(
        cls, numerator: int, denominator: int = 1, pi_power: int = 0, root: bool = False
    ) -> "Exact":
        size = abs(numerator) / denominator * math.pi**pi_power
        self = super().__new__(cls, math.copysign(math.sqrt(size) if root else size, numerator))
        self.numerator, self.denominator = numerator, denominator
        self.pi_power, self.root = pi_power, root
        # Minus the logarithm of a prior that favours simple numbers.
        self.cost = 0.5 + 1.3 * math.log(max(abs(numerator), 1) * denominator) + 3.0 * root
        if pi_power:
            self.cost += 1.0 + abs(pi_power)
        return BY_VALUE.setdefault(float(self), self)

    def __reduce__(self) -> tuple[type, tuple[int, int, int, bool]]:
        return Exact, (self.numerator, self.denominator, self.pi_power, self.root)

    def __neg__(self) -> "Exact":
        return _exact(-self.numerator, self.denominator, self.pi_power, self.root)


_exact = cache(Exact)


def ratio(numerator: int, denominator: int = 1) -> Exact:
    """The fraction numerator / denominator, in lowest terms."""
    divisor = math.gcd(numerator, denominator)
    return _exact(numerator // divisor, denominator // divisor)


ZERO, ONE = ratio(0), ratio(1)


def is_integer(constant: float) -> bool:
    """Whether the constant is fixed at a whole number."""
    return type(constant) is Exact and constant.is_integer()


def simple_numbers(low: float, high: float) -> list[Exact]:
    """The simple positive numbers from `low` to `high`."""
    table = _table()
    return table[bisect_left(table, low) : bisect_right(table, high)]


def derived(value: float, *sources: float) -> float:
    """`value`, computed from `sources`: exact if they all are and it is simple, else free."""
    for source in sources:
        if type(source) is not Exact:
            return float(value)
    return _recognise(float(value))


def short_decimal(value: float) -> float:
    """0.67 for 0.669999999999998. A number that is not so near a short one stays as it is."""
    short = float(f"{value:.{SHORT_DIGITS}g}")
    return short if abs(short - value) <= SHORT_GAP * abs(value) else value


@cache
def _recognise(value: float) -> float:
    size = abs(value)
    if size <= LARGEST_RATIO and abs(value - round(value)) < 1e-13 and not 0 < size < 1e-17:
        return ratio(round(value))
    matches = simple_numbers(size * (1 - 1e-13), size * (1 + 1e-13))
    if not matches:
        return value
    return matches[0] if value > 0 else -matches[0]


@cache
def _table() -> list[Exact]:
    def fractions(largest: int) -> list[tuple[int, int]]:
        pairs = ((p, q) for p in range(1, largest + 1) for q in range(1, largest // p + 1))
        return [(p, q) for p, q in pairs if math.gcd(p, q) == 1]

    numbers = [Exact(p, q) for p, q in fractions(LARGEST_RATIO)]
    for p, q in fractions(LARGEST_MULTIPLE):
        numbers += [Exact(p, q, power) for power in PI_POWERS]
        numbers += [Exact(p, q, power, True) for power in (-1, 1)]
        if math.isqrt(p * q) ** 2 != p * q:
            numbers.append(Exact(p, q, 0, True))
    return sorted(numbers)
