"""GINN-LP as a scikit-learn regressor."""

from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from lawsmith.equation.structure import is_laurent
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import leaves_structure
from lawsmith.fitting.regressor import EquationRegressor
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.snapping import is_well_determined
from lawsmith.ginn.search import find_power_sum
from lawsmith.inference.face import Explained


class GINNLP(EquationRegressor, Explained):
    """Recover a Laurent polynomial, y = Σ c · Π x_j^w_j, by growing a network of power terms.

    Where the data call for it, exponents stay fractional or real.

    Parameters
    ----------
    max_terms : int, default=8
        The most terms that the equation may have, a constant term included.
    n_instances : int, default=4
        Networks grown from different starts. The first exact one ends the fit.
    solver : {"lm"}, default="lm"
        Levenberg–Marquardt on the exponents, with the coefficients projected out.
    noise : {"auto", "absolute", "relative"}, default="auto"
        Whether errors are of one size or grow with the target. "auto" tells from the residuals.
    time_limit : float, default=None
        A cap in seconds, after which the best equation so far is returned.
    random_state : int, RandomState or None, default=None
        Seeds the instances' rows and starts.

    Attributes
    ----------
    is_laurent_ : bool
        Whether the exponents are integers and only rounding or structureless noise is left.

    References
    ----------
    Ranasinghe et al., "GINN-LP: A Growing Interpretable Neural Network for Discovering
    Multivariate Laurent Polynomial Equations", AAAI 2024.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> GINNLP(random_state=0).fit(X, X[:, 0] * X[:, 1] / (4 * np.pi * X[:, 2] ** 2)).sympy()
    x0*x1/(4*pi*x2**2)
    """

    def __init__(
        self,
        *,
        max_terms: int = 8,
        n_instances: int = 4,
        solver: str = "lm",
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.max_terms = max_terms
        self.n_instances = n_instances
        self.solver = solver
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state

    def _search(self, sample: Sample, budget: Budget, rng: np.random.Generator) -> Fit:
        check_scalar(self.max_terms, "max_terms", Integral, min_val=1)
        check_scalar(self.n_instances, "n_instances", Integral, min_val=1)
        if self.solver != "lm":
            raise ValueError(f'solver must be "lm", not {self.solver!r}.')
        met: list[Fit] = []
        fit = find_power_sum(sample, self.max_terms, self.n_instances, budget, rng, met)
        self._met = [each.equation for each in met]
        self.is_laurent_ = is_laurent(fit.equation) and not leaves_structure(fit, rng)
        # Whether no other method could do better. A lone constant may hide a fast oscillation.
        lone_term = len(fit.equation) == 1 and bool(fit.equation[0].powers)
        self._is_settled = (
            is_well_determined(fit) if fit.is_exact else self.is_laurent_ and lone_term
        )
        return fit
