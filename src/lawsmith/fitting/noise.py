"""What is left after a fit: how its size varies over the rows, and whether it is just noise."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.equation.structure import features
from lawsmith.fitting.least_squares import Fit, predictions, refine, residuals
from lawsmith.fitting.sample import Sample

# Errors are taken to be of one size unless growing with the target explains them this many
# nats better.
RELATIVE_NOISE_COST = 8.0
NEIGHBOUR_ROWS = 2000  # Enough to see a smooth residual in ten dimensions.
STRUCTURE_SIGMAS = 4.5  # Pure noise passes this in about 1 look in 300,000.
MAX_RATIOS = 8


def tempered(sample: Sample, size: Vector, quantile: float) -> Sample:
    """Weights for errors that grow with `size`, and level off below a quantile of it."""
    size = np.abs(size)
    positive = size[size > 0]
    if not positive.size:
        return sample
    floor = float(np.quantile(positive, quantile))
    stated = floor * float(sample.scales[-1]) if quantile else 0.0
    return replace(sample.weighted(sample.weights / np.hypot(size, floor)), noise_floor=stated)


def exact_on(fit: Fit, sample: Sample) -> Fit | None:
    """An exact fit to some rows, refitted to all of `sample`; None unless it stays exact.

    The weights are relative, or a term could hide in the rounding of the largest targets.
    """
    if not fit.is_exact:
        return None
    confirmed = refine(fit.equation, tempered(sample, sample.y, 0.5), iterations=5)
    return confirmed if confirmed.is_exact else None


def under_best_noise_model(fit: Fit, sample: Sample) -> Fit:
    """Refit on `sample`, with the weights that make the equation's errors likeliest.

    Errors may be absolute, relative, or absolute for small values and relative for large ones.
    Digits lost in a file are relative errors too.
    """
    plain = refine(fit.equation, sample)
    if sample.noise_is_given or not math.isfinite(plain.loss):
        return plain
    size = predictions(fit.equation, sample)
    rivals = [refine(fit.equation, tempered(sample, size, q)) for q in (0.9, 0.5, 0.1, 0.0)]
    relative = min(rivals, key=_length_in_target_units)
    gain = _length_in_target_units(plain) - _length_in_target_units(relative)
    return relative if gain > RELATIVE_NOISE_COST else plain


def _length_in_target_units(fit: Fit) -> float:
    return fit.length - float(np.log(fit.sample.weights).sum())


def leaves_structure(fit: Fit, rng: np.random.Generator) -> bool:
    """Whether rows with similar inputs have similar residuals, which noise would not give."""
    if fit.is_exact:
        return False
    sample = fit.sample.draw(NEIGHBOUR_ROWS, rng)
    residual = residuals(refine(fit.equation, sample))
    # Ranks, so that a few wild rows neither make nor hide a pattern.
    ranked, inputs = ranks(residual[None])[0], ranks(sample.x)
    spaces = {tuple(features(fit.equation)), sample.varying}
    if any(
        _agreement(ranked, *near_pairs(inputs[list(s)])) > STRUCTURE_SIGMAS for s in spaces if s
    ):
        return True
    # A good approximation leaves fast ripples, too fine for neighbours in many dimensions. They
    # run along one input, or along the ratio of two of its terms.
    terms = np.array([predictions((term,), sample) for term in fit.equation[:MAX_RATIOS]])
    ripples = ranks(residual[None] * np.sign(terms[:1]))[0] if len(terms) else ranked
    lines = [(x, r) for x in inputs[list(sample.varying)] for r in (ranked, ripples)]
    lines += [(term / terms[0], ripples) for term in terms[1:]]
    shuffled = rng.permutation(sample.rows)  # Rows come sorted by target: break ties otherwise.
    orders = ((shuffled[np.argsort(x[shuffled], kind="stable")], r) for x, r in lines)
    return any(_agreement(r, order[1:], order[:-1]) > STRUCTURE_SIGMAS for order, r in orders)


def ranks(values: Matrix) -> Matrix:
    """For each row of `values`: ranks from -1/2 to 1/2, equal for equal values."""
    ordered = np.sort(values)
    doubled = [
        np.searchsorted(o, v, "left") + np.searchsorted(o, v, "right")
        for o, v in zip(ordered, values, strict=True)
    ]
    return np.array(doubled) / (2 * values.shape[1]) - 0.5


def near_pairs(inputs: Matrix) -> tuple[Indices, Indices]:
    """Each row with its three nearest neighbours, every pair once."""
    rows = inputs.shape[1]
    points = inputs.T + np.random.default_rng(0).uniform(0, 1e-9, inputs.T.shape)  # Breaks ties.
    _, nearest = KDTree(points).query(points, k=min(4, rows), eps=0.5)
    ends = np.broadcast_arrays(np.arange(rows)[:, None], nearest[:, 1:])
    return np.divmod(np.unique(np.minimum(*ends) * rows + np.maximum(*ends)), rows)


def _agreement(residual: Vector, first: Indices, second: Indices) -> float:
    """The correlation between the residuals of paired rows, in standard errors."""
    products = residual[first] * residual[second]
    return float(products.sum() / max(float(np.linalg.norm(products)), 1e-300))
