"""Which kind of noise makes what a fit leaves likeliest."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.special import chdtrc, fdtrc

from lawsmith.arrays import Mask, Vector, norm
from lawsmith.expression.program import Program
from lawsmith.fitting.families import LOGNORMAL, NORMAL, POISSON, Family, poisson_floor
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.patterns import are_clustered
from lawsmith.fitting.reweighting import EXPECTED_OUTLIERS, FULL_DEVIANCE, kept_rows

# Errors are taken to be of one size unless growing with the target explains them this many
# nats better.
RELATIVE_NOISE_COST = 8.0
FLOORS = (0.9, 0.5, 0.1, 0.0)  # Quantiles of the target below which its errors may level off.
LEAST_LOGNORMAL_LOSS = 0.02  # Smaller errors by a factor are just relative errors.
ZEROS_CREDIT = 15.0  # Nats, times the share of zeros: whole numbers with many of those are counts.
CLUSTER_ALARMS = 1e-4
ABRUPT = 8.0  # A wrong form's misses fade. Rows that all miss by this many times any other are bad.
# Nats against a noise, for each row that it cannot explain. A row is bad only if none can.
ASIDE_COST, MOST_ASIDE = 2.5, 12
ROBUST_ROWS = 500  # In a larger table no single row can buy a term, so bad rows are sought later.


class NoiseModel(NamedTuple):
    floor: float | None = None  # The quantile of relative noise.
    family: Family | None = None  # None leaves the objective's, with its price.
    outlier_price: float = math.inf

    def on(self, rows: Objective, program: Program) -> Objective:
        """`program` says how large each row is."""
        rows = rows if self.floor is None else rows.tempered(self.floor, rows.values(program))
        return rows if self.family is None else rows.under(self.family, self.outlier_price)


AS_GIVEN = NoiseModel()


class Fitted(Protocol):
    """As a `Fit` has them."""

    @property
    def objective(self) -> Objective: ...
    @property
    def values(self) -> Vector: ...
    @property
    def kept(self) -> Mask | None: ...
    @property
    def loss(self) -> float: ...
    @property
    def length(self) -> float: ...
    @property
    def free(self) -> int: ...


F = TypeVar("F", bound=Fitted)


class Refit(NamedTuple, Generic[F]):
    """A model, as the choice of noise needs it."""

    to: Callable[[Objective, int], F]  # Its fit to these rows, in at most so many steps.
    values: Vector  # As it stands. They say how large each row is.


def refit_of(program: Program, rows: Objective) -> Refit[Fit]:
    return Refit(partial(Fit, program), rows.values(program))


def exact_on(fit: Fit, objective: Objective) -> Fit | None:
    """An exact fit to some rows, refitted to all of `objective`; None unless it stays exact.

    The weights are relative, or a term could hide in the rounding of the largest targets.
    """
    if not fit.is_exact:
        return None
    confirmed = Fit(fit.program, objective.tempered(0.5), iterations=5)
    return confirmed if confirmed.is_exact else None


def likeliest_floor(refit: Refit[F], objective: Objective) -> tuple[F, float | None]:
    """Refit under the weights that make the errors likeliest; and their quantile, if relative.

    Errors may be absolute, relative, or absolute for small values and relative for large ones.
    Digits lost in a file are relative errors too.
    """
    plain = refit.to(objective, 8)
    if objective.noise_is_given or not math.isfinite(plain.loss):
        return plain, None
    floors = FLOORS if refit.values.all() else FLOORS[:-1]  # A zero has some error too.
    rivals = [(refit.to(objective.tempered(q, refit.values), 4), q) for q in floors]
    best = min(rivals, key=lambda rival: nats_of(rival[0]))
    return best if nats_of(plain) - nats_of(best[0]) > RELATIVE_NOISE_COST else (plain, None)


def likeliest_noise(
    models: Sequence[Refit[F]], rows: Objective, family: Family | None, outlier_price: float
) -> tuple[F, NoiseModel]:
    """The model and the noise that together state the rows most briefly.

    `rows` are plain. Without a `family`, that is chosen too.
    """
    if family and family is not NORMAL:
        fits = (refit.to(rows.under(family), 8) for refit in models)
        return min(fits, key=lambda fit: fit.length), NoiseModel(None, family)

    def rivals(refit: Refit[F], price: float) -> list[tuple[float, F, NoiseModel]]:
        normal, floor = likeliest_floor(refit, rows.under(NORMAL, price))
        extra = RELATIVE_NOISE_COST * (floor is not None)
        found = [(nats_of(normal) + extra, normal, NoiseModel(floor, NORMAL, price))]
        for other in () if family or rows.noise_is_given else _families(rows):
            rival = refit.to(rows.under(other, price), 6)
            if other is POISSON or rival.loss > LEAST_LOGNORMAL_LOSS:
                zeros = float(np.mean(rows.target() == 0))
                extra = RELATIVE_NOISE_COST if other is LOGNORMAL else -ZEROS_CREDIT * zeros
                found.append((nats_of(rival) + extra, rival, NoiseModel(None, other, price)))
        return found

    def best(price: float) -> tuple[F, NoiseModel]:
        return min((r for own in models for r in rivals(own, price)), key=lambda r: r[0])[1:]

    if outlier_price == math.inf or rows.rows > ROBUST_ROWS:
        found = best(math.inf)
        if not has_bad_rows(found[0], outlier_price):
            return found
    found = best(outlier_price)
    is_sound = found[0].kept is None or has_bad_rows(found[0], outlier_price)
    return found if is_sound else best(math.inf)


def has_bad_rows(fit: Fitted, price: float) -> bool:
    """Whether rows here and there are worth setting aside. Many together are the form's fault."""
    rows = fit.objective.under(fit.objective.family, price)
    if rows.outlier_price == math.inf or fit.loss == math.inf:
        return False
    return good_rows(rows, fit.values, fit.free) is not None


def good_rows(rows: Objective, values: Vector, free: int) -> Mask | None:
    """As `kept_rows`, but None too if the others lie together and are the form's fault."""
    if (kept := kept_rows(rows, values, free)) is None or rows.outlier_price <= EXPECTED_OUTLIERS:
        return kept
    sizes = np.abs(rows.misses(values))
    if sizes[~kept].min() > ABRUPT * sizes[kept].max():
        return kept
    few = np.arange(0, rows.rows, rows.rows // 5000 + 1)
    return None if are_clustered(~kept[few], values[few], rows.take(few), CLUSTER_ALARMS) else kept


def chance_of_gain(rows: Objective, misfit: float, free: int) -> float:
    """That noise lets a form chosen in advance beat the mean by so much."""
    freedom, extra = rows.rows - free, max(free - 1, 1)
    ratio = min(norm(rows.misses(rows.mean())) / max(misfit, 1e-300), 1e100) ** 2
    deviance = (misfit * rows.unit / rows.reference) ** 2
    if rows.family.is_counted and deviance < FULL_DEVIANCE * freedom:
        return float(chdtrc(extra, max(ratio - 1, 0) * max(deviance, 1e-150)))
    return float(fdtrc(extra, freedom, max(ratio - 1, 0) * freedom / extra)) if freedom > 0 else 1.0


def _families(rows: Objective) -> list[Family]:
    """Beside the normal one. Counts are told by their zeros, where a normal error cannot be."""
    target = rows.target()
    if target.min() > 0 or target.max() < 0:
        return [LOGNORMAL] * bool(np.abs(target).max() > 5 * np.abs(target).min())
    is_whole = target.min() == 0 and np.abs(target - np.rint(target)).max() < 1e-9
    return [POISSON] * bool(is_whole and np.ptp(rows.weights) == 0 and rows.censored is None)


def nats_of(fit: Fitted) -> float:
    """The description length, on one scale for all weights and families."""
    rows = fit.objective
    if rows.family is POISSON:
        variance = (rows.reference / rows.unit) ** 2
        if not fit.loss < 1.3 * variance * math.exp(FULL_DEVIANCE - 1):
            return math.inf
        unit = math.log(variance * 2 * math.pi) / 2 + math.log(rows.scales[-1])
        return fit.length + poisson_floor(rows.target()) - rows.rows * unit
    # A limit has a chance, and no density for a change of scale to stretch.
    own = slice(None) if rows.censored is None else rows.censored == 0
    target, values = rows.target()[own], fit.values[own]
    sizes = np.log(np.abs(target / rows.scales[-1])).sum() if rows.family is LOGNORMAL else 0.0
    # A zero that is met exactly says nothing of the noise.
    weights = rows.weights[own][(target != 0) | (values != 0)]
    aside = 0 if fit.kept is None else min(int(np.sum(~fit.kept)), MOST_ASIDE)
    return (
        fit.length
        + ASIDE_COST * aside
        + float(sizes - np.log(weights).sum() * rows.measured / max(len(weights), 1))
    )
