import numpy as np
import pytest

from lawsmith.expression.parse import read
from lawsmith.fitting.objective import as_given
from lawsmith.inference.constants import free_constants
from lawsmith.inference.verdict import Evidence, judge
from lawsmith.models.curve import Curve

X = np.random.default_rng(1).uniform(1, 5, 80)
NOISE = np.random.default_rng(2).normal(size=80)


def verdict_on(y, sigma=None, held_out=None, searched=False):
    """Of a line. Held-out rows leave the share `held_out`, or else what the fit leaves."""
    rows = as_given(X[:, None], y, np.full(len(X), 1 / (sigma or 1)))
    curve = Curve.of(read("a*x + b"), {"a": 1.0, "b": 1.0}, ["x"], rows).fitted()
    share = held_out or np.var(y - np.polyval(np.polyfit(X, y, 1), X)) / np.var(y)
    constants = free_constants(curve, curve.misfit / np.sqrt(curve.freedom))[0]
    with np.errstate(all="ignore"):
        verdict, notes = judge(
            Evidence(curve, constants, share, 1 - share, searched, bool(sigma), "x")
        )
    return verdict, " ".join(notes)


@pytest.mark.parametrize(
    ("y", "options", "verdict", "note"),
    [
        (2 * X + 1, {}, "exact", ""),
        (np.round(2 * X + 1, 5), {}, "exact", ""),
        (2 * X + 0.1 * NOISE, {}, "consistent", ""),
        (2 * X + 0.1 * NOISE, {"sigma": 0.1}, "consistent", ""),
        (2 * X + 0.1 * NOISE, {"sigma": 0.02}, "approximate", "times the stated uncertainties"),
        (2 * X + 0.1 * NOISE, {"held_out": 0.6}, "approximate", "a few rows decide"),
        (X**2 + 0.1 * NOISE, {}, "approximate", 'along "x"'),
        (np.floor(X), {}, "approximate", "moves in steps"),
        (NOISE, {}, "none", ""),
    ],
)
def test_each_verdict_has_its_reason(y, options, verdict, note):
    found, notes = verdict_on(y, **options)
    assert (found, note in notes, bool(notes)) == (verdict, True, bool(note))


def test_noise_is_seldom_called_a_law_and_a_law_seldom_doubted(rng):
    draws = rng.normal(size=(150, len(X)))
    assert sum(verdict_on(noise, searched=True)[0] != "none" for noise in draws) <= 2
    assert sum(verdict_on(noise)[0] != "none" for noise in draws) <= 13  # A test at 5%.
    assert sum(verdict_on(3 * X + noise)[0] != "consistent" for noise in draws) <= 3
