"""Noise whose size differs by label, or goes as a power of the mean."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from lawsmith.arrays import Indices, Vector
from lawsmith.fitting.correlation import lowest

SURE_FREEDOM = 6.0  # A label with fewer spare rows takes the rest from the others' noise.
WILD = 12.0  # Times its label's median miss. Such a row says nothing of the noise.
CHANCE = 0.002  # That equal noise is taken to differ.
POWERS = np.linspace(0, 2, 11)


def label_factors(misses: Vector, codes: Indices, count: int, spent: float) -> Vector:
    """Each label's noise over the whole table's. Its own constants have `spent` so many rows."""
    sizes = pd.Series(np.abs(misses))
    is_tame = (sizes <= WILD * sizes.groupby(codes).transform("quantile", 0.6)).to_numpy()
    squares = np.bincount(codes, is_tame * misses**2, count)
    freedoms = np.maximum(np.bincount(codes, is_tame, count) - spent, 0)
    whole = squares.sum() / max(freedoms.sum(), 1) or 1.0
    lent = np.maximum(SURE_FREEDOM - freedoms, 0)
    return np.sqrt(np.maximum((squares + lent * whole) / (freedoms + lent) / whole, 1e-12))


def label_gain(misses: Vector, codes: Indices, count: int, spent: float) -> float:
    """Nats that those factors save (Bartlett, 1937), were no row wild."""
    freedoms = np.maximum(np.bincount(codes, minlength=count) - spent, 0)
    squares, factors = (
        np.bincount(codes, misses**2, count),
        label_factors(misses, codes, count, spent),
    )
    kept = np.abs(misses) <= WILD * factors[codes] * np.sqrt(np.mean(misses**2))
    scaled = np.sum(kept * (misses / factors[codes]) ** 2) + 1e-300
    return float(
        freedoms.sum() / 2 * np.log(squares.sum() / scaled + 1e-300) - freedoms @ np.log(factors)
    )


def label_cost(count: int) -> float:
    return float(chdtri(count - 1, CHANCE)) / 2


def likeliest_power(misses: Vector, sizes: Vector) -> tuple[float, float]:
    """Of the sizes, for the misses to go as; and the nats that it saves."""
    logs = np.log(sizes) - np.log(sizes).mean()

    def nats(power: float) -> float:
        return (
            len(misses) / 2 * float(np.log(np.sum((misses / np.exp(power * logs)) ** 2) + 1e-300))
        )

    power = lowest(POWERS, np.array([nats(each) for each in POWERS]))
    return round(power, 2), nats(0) - nats(power)
