"""GINN-LP as a scikit-learn regressor."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import Tags, check_random_state, check_scalar

from lawsmith.estimators.base import EquationRegressor, checked_data, seed_of
from lawsmith.expression.structure import is_laurent
from lawsmith.fitting.budget import Budget, deadline_in
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.search.laurent.instances import find_power_sum
from lawsmith.search.problem import Result

PLAIN_NOISES = ("auto", "absolute", "relative")


class GINNLP(EquationRegressor):
    """Recover a Laurent polynomial, y = Σ c · Π x_j^w_j, by growing a network of power terms.

    Where the data call for it, exponents stay fractional or real.

    Parameters
    ----------
    max_terms : int, default=8
        The most terms that the equation may have, a constant term included.
    n_instances : int, default=4
        Networks grown from different starts. The first exact one ends the fit.
    solver : {"lm", "adam"}, default="lm"
        "lm" is Levenberg–Marquardt on the exponents, with the coefficients projected out. "adam"
        is the paper's Algorithm 1: it needs torch and positive inputs, and ignores `noise`.
    noise : {"auto", "absolute", "relative"}, default="auto"
        Whether errors are of one size or grow with the target. "auto" tells from the residuals.
    time_limit : float, default=None
        A cap in seconds, after which the best equation so far is returned.
    random_state : int, RandomState or None, default=None
        Seeds the instances' rows and starts.

    Other Parameters
    ----------------
    These are for `solver="adam"`. The defaults are the paper's, or else those of its code.

    max_blocks : int, default=4
    epochs, batch_size : int, default=500, 32
        For each stage of growth.
    learning_rate, decay, decay_steps : default=0.01, 0.96, 1000
        Each stage starts at the rate, which is multiplied by `decay` every so many steps.
    l1, l2, regularised_share : float, default=1e-4, 1e-4, 0.5
        Penalties on exponents and coefficients, for this share of each stage.
    precision : float, default=0.001
        What exponents and coefficients are rounded to.
    min_improvement : float, default=0.2
        Growth stops when a block fails to cut the validation MSE by this share.
    stopping : {"paper", "authors"}, default="paper"
        The authors' code stops only if that MSE was also under 1e-4.
    complexity_weight : float, default=1e-6
        The instance with the least MSE + complexity_weight · complexity is selected.
    validation_share : float, default=0.2
        The last rows validate, so shuffle a table that is sorted.
    device : str, default="cpu"

    Attributes
    ----------
    is_laurent_ : bool
        Whether the exponents are integers and only rounding or structureless noise is left.
        With "adam" it is the paper's test, which looks at the exponents alone.
    network_ : torch.nn.Module
        With "adam", the selected instance. Its coefficients are not rounded.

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
        max_blocks: int = 4,
        epochs: int = 500,
        batch_size: int = 32,
        learning_rate: float = 0.01,
        decay: float = 0.96,
        decay_steps: int = 1000,
        l1: float = 1e-4,
        l2: float = 1e-4,
        regularised_share: float = 0.5,
        precision: float = 0.001,
        min_improvement: float = 0.2,
        stopping: str = "paper",
        complexity_weight: float = 1e-6,
        validation_share: float = 0.2,
        device: str = "cpu",
    ) -> None:
        self.max_terms = max_terms
        self.n_instances = n_instances
        self.solver = solver
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state
        self.max_blocks = max_blocks
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.decay = decay
        self.decay_steps = decay_steps
        self.l1 = l1
        self.l2 = l2
        self.regularised_share = regularised_share
        self.precision = precision
        self.min_improvement = min_improvement
        self.stopping = stopping
        self.complexity_weight = complexity_weight
        self.validation_share = validation_share
        self.device = device

    @property
    def is_laurent_(self) -> bool:
        return self.result_.is_laurent

    def _search(self, data: Data, deadline: float | None, hasty: bool = False, **_: Any) -> Result:
        check_scalar(self.max_terms, "max_terms", Integral, min_val=1)
        check_scalar(self.n_instances, "n_instances", Integral, min_val=1)
        if self.solver not in ("lm", "adam"):
            raise ValueError(f'solver must be "lm" or "adam", not {self.solver!r}.')
        if self.noise not in PLAIN_NOISES:
            raise ValueError(f"noise must be one of {PLAIN_NOISES}; Ensemble has {self.noise!r}.")
        self.__dict__.pop("network_", None)
        if self.solver == "lm":
            settings = self.max_terms, self.n_instances, hasty
            return find_power_sum(
                data.for_search(), seed_of(self.random_state), deadline, *settings
            )
        if (result := _trained([self], [data], deadline)[0]) is None:
            raise ValueError('Every instance overflowed. Rescale the columns, or use solver="lm".')
        return result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The paper's recipe does not scale its inputs, so it fits scikit-learn's test rows poorly.
        tags.input_tags.positive_only = tags.regressor_tags.poor_score = self.solver == "adam"
        return tags


def fit_together(models: Sequence[GINNLP], tables: Sequence[tuple[Any, Any, Any]]) -> None:
    """Train Adam models that differ only in their seeds as one batch, on X, y and weights each.

    A model whose every instance overflowed stays unfitted.
    """
    data = [checked_data(model, *table) for model, table in zip(models, tables, strict=True)]
    results = _trained(models, data, deadline_in(models[0].time_limit))
    for model, rows, result in zip(models, data, results, strict=True):
        if result:
            model.adopt(rows, result)


def _trained(
    models: Sequence[GINNLP], data: list[Data], deadline: float | None
) -> list[Result | None]:
    from lawsmith.adam.recipe import Recipe
    from lawsmith.adam.training import Task, train

    tasks, recipe = [], Recipe.of(models[0])
    for model, rows in zip(models, data, strict=True):
        kept = (rows.X > 0).all(axis=1)
        if (rows.X < 0).any() or kept.sum() < 2:
            column = rows.names[int((rows.X <= 0).any(axis=0).argmax())]
            raise ValueError(
                f'Negative values in data, or zeros: solver="adam" takes logarithms, and {column} '
                'is not always positive. Use solver="lm".'
            )
        if not kept.all():
            message = (
                f'solver="adam" takes logarithms, so it left out {(~kept).sum()} rows with a zero.'
            )
            warnings.warn(message, stacklevel=5)
        seed = check_random_state(model.random_state).randint(2**31)
        tasks.append(Task(rows.X[kept], rows.y[kept], rows.weights[kept] ** 2, seed))
    with quiet_arithmetic():
        trained = train(tasks, recipe, models[0].device, Budget(deadline))
    for model, each in zip(models, trained, strict=True):
        if each:
            model.network_ = each.network
    return [
        each and Result(each.equation, is_laurent=is_laurent(each.equation)) for each in trained
    ]
