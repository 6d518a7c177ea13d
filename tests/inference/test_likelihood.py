import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime, curve_fit

from lawsmith import FormRegressor
from lawsmith.discovery.candidates import Candidate
from lawsmith.expression.formula import name
from lawsmith.expression.parse import read
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import FAMILIES
from lawsmith.fitting.noise import Refit
from lawsmith.inference.likelihood import Likelihood
from lawsmith.models.curve import Curve

X, TRIALS = np.linspace(0.2, 5, 60), 30
DISTRIBUTIONS = {
    "absolute": lambda mean: stats.norm(mean, 1),
    "lognormal": lambda mean: stats.lognorm(1, scale=mean),
    "poisson": stats.poisson,
    "binomial": lambda mean: stats.binom(TRIALS, mean / 50),
}


def decay(a, k):
    return a * np.exp(-k * X)


def curve_of(likelihood, a, k):
    return Curve.of(read("a*exp(-k*x)"), {"a": a, "k": k}, ["x"], likelihood.objective)


def likelihood_of(y, noise, weight=1.0):
    data = Data.of(X[:, None], y, np.full(len(X), weight), ["x"], "y", noise, np.arange(len(X)))
    return Likelihood.of(data, name("y"))


@pytest.fixture(params=DISTRIBUTIONS)
def drawn(request, rng):
    """A curve at any constants, and SciPy's log-likelihood of them."""
    noise, distribution = request.param, DISTRIBUTIONS[request.param]
    y, trials = (
        1.0 * distribution(decay(40, 0.6)).rvs(random_state=rng),
        TRIALS if noise == "binomial" else 1,
    )
    likelihood = likelihood_of(y / trials, noise, trials**0.5)

    def log_likelihood(point):
        own = distribution(decay(*point))
        return (own.logpmf(y) if hasattr(own, "pmf") else own.logpdf(y)).sum()

    return lambda a, k: curve_of(likelihood, a / (50 if trials > 1 else 1), k), log_likelihood


def deviance(curve):
    return (curve.misfit * curve.objective.unit / curve.objective.reference) ** 2


def test_the_deviance_is_scipys(drawn):
    curve, log_likelihood = drawn
    gain = 2 * (log_likelihood((41, 0.55)) - log_likelihood((33, 0.7)))
    assert deviance(curve(33, 0.7)) - deviance(curve(41, 0.55)) == pytest.approx(gain, rel=1e-9)


def test_the_normal_equations_have_the_slope_of_the_log_likelihood(drawn):
    curve, log_likelihood = drawn
    own = curve(33, 0.7)
    triangle, rows = own.triangle(), own.objective
    slopes = triangle[:, :-1].T @ triangle[:, -1] * (rows.unit / rows.reference) ** 2
    expected = approx_fprime([33, 0.7], log_likelihood, 1e-7) * [33, 0.7]
    assert slopes * list(own.constants.values()) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("draw", "family", "is_relative", "bad"),
    [
        (lambda rng, mean: rng.normal(mean, 0.5), "normal", False, []),
        (lambda rng, mean: mean * rng.normal(1, 0.03, 60), "normal", True, []),
        (lambda rng, mean: mean * rng.lognormal(0, 0.7, 60), "lognormal", False, []),
        (lambda rng, mean: -mean * rng.lognormal(0, 0.7, 60), "lognormal", False, []),
        (lambda rng, mean: 1.0 * rng.poisson(mean), "poisson", False, []),
        (lambda rng, mean: rng.normal(mean, 0.5) + 9 * (X[7] == X), "normal", False, [7]),
    ],
)
def test_the_noise_that_made_the_rows_is_the_likeliest(rng, draw, family, is_relative, bad):
    y = draw(rng, decay(40, 1.0))
    likelihood = likelihood_of(y, "auto")
    start = Candidate(curve_of(likelihood, 40 * np.sign(y[0]), 1.0), {})
    with np.errstate(all="ignore"):
        fit, chosen = likelihood.likeliest([Refit(start.refitted, start.values)], start.curve)
    assert (chosen.family, chosen.floor is not None) == (FAMILIES[family], is_relative)
    assert ([] if fit.kept is None else np.flatnonzero(~fit.kept).tolist()) == bad


def test_lognormal_noise_is_the_regression_on_logarithms(rng):
    y = decay(40, 0.6) * rng.lognormal(0, 0.3, len(X))
    model = FormRegressor("a*exp(-k*x0)", noise="lognormal").fit(X[:, None], y)
    best, covariance = curve_fit(lambda _, a, k: np.log(decay(a, k)), X, np.log(y), [40, 0.6])
    assert model.constants_.value.tolist() == pytest.approx(best, rel=1e-5)
    assert model.constants_.stderr.tolist() == pytest.approx(covariance.diagonal() ** 0.5, rel=1e-4)
    with pytest.raises(ValueError, match='"y" cannot be 0'):
        model.fit(X[:, None], y * (X > 1))


@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize("known", [{"bounds": {"a": (0, None)}}, {"increasing": "x0"}])
def test_errors_respect_what_holds_the_constants(rng, known, groups):
    """With the slope held at zero, the level is a mean, and has the error of a mean."""
    y, by = rng.normal(7 - 0.3 * X, 0.5), {"by": np.arange(len(X)) % groups} if groups > 1 else {}
    law = FormRegressor("a*x0 + b", noise="absolute", **known).fit(X[:, None], y, **by).law_
    slope, level = (law.group(0) if by else law).constants
    assert (slope.value, slope.bound, slope.interval[0]) == (0, "lower", 0)
    assert level.value == pytest.approx(y[::groups].mean())
    assert level.stderr == pytest.approx(law.noise.scale / np.sqrt(len(X) / groups), rel=1e-3)
    band = (law.group(0) if by else law).predict_interval({"x0": [1.0, 1000.0]})
    assert band.upper[1] == pytest.approx(band.upper[0], rel=0.01)
