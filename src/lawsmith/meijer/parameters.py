"""The parameters of a G-function, and the identities that rearrange them."""

from typing import NamedTuple, TypeAlias

Family: TypeAlias = tuple[int, int, int, int]  # (m, n, p, q)


class Parameters(NamedTuple):
    """The four groups, under the names of the Symbolic Pursuit supplement's equation 22."""

    alpha: tuple[float, ...]  # a_1 … a_n
    gamma: tuple[float, ...]  # a_{n+1} … a_p
    beta: tuple[float, ...]  # b_1 … b_m
    delta: tuple[float, ...]  # b_{m+1} … b_q

    @classmethod
    def of(cls, family: Family, values: list[float]) -> "Parameters":
        m, n, p, _ = family
        return cls(*map(tuple, (values[:n], values[n:p], values[p : p + m], values[p + m :])))

    @property
    def family(self) -> Family:
        n, m = len(self.alpha), len(self.beta)
        return m, n, n + len(self.gamma), m + len(self.delta)

    @property
    def flat(self) -> list[float]:
        return [value for group in self for value in group]

    @property
    def nested(self) -> tuple[list[list[float]], list[list[float]]]:
        """The arguments `a` and `b` that mpmath and SymPy take."""
        return [list(self.alpha), list(self.gamma)], [list(self.beta), list(self.delta)]

    def reflected(self) -> "Parameters":
        """The parameters that give the same value at 1/x."""
        groups = self.beta, self.delta, self.alpha, self.gamma
        return Parameters(*(tuple(1 - value for value in group) for group in groups))

    def cancelled(self) -> "Parameters":
        """The same function, without the gamma factors that divide out."""
        alpha, gamma, beta, delta = map(list, self)
        for poles, zeros in ((alpha, delta), (beta, gamma)):
            for value in list(poles):
                if value in zeros:
                    poles.remove(value)
                    zeros.remove(value)
        return Parameters(*map(tuple, (alpha, gamma, beta, delta)))
