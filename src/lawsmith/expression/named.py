"""The curves that have names: for `--form "hill(dose)"`, and for the search's shapes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

# What a constant is like, which says where its fit may begin. The last four are never negative.
Kind = Literal[
    "size", "low", "high", "place", "number", "exponent", "pole", "over_x",
    "dose", "inhibition", "length", "rate",
]  # fmt: skip


class NamedForm(NamedTuple):
    formula: str  # Of x, and of an inhibitor i if it has one.
    kinds: Mapping[str, Kind]
    derived: Mapping[str, str] = {}
    grid: str | None = None  # The search's starts for it, if it is one of the search's shapes.

    @property
    def arguments(self) -> tuple[str, ...]:
        return ("x", "i") if "inhibition" in self.kinds.values() else ("x",)


def _peak(formula: str, fwhm: str, area: str, grid: str | None, **more: Kind) -> NamedForm:
    kinds: dict[str, Kind] = {"height": "size", "centre": "place", **(more or {"width": "length"})}
    return NamedForm(formula, kinds, {"peak_centre": "centre", "fwhm": fwhm, "area": area}, grid)


def _inhibition(below: str, **more: Kind) -> NamedForm:
    return NamedForm(
        f"vmax*x/({below})", {"vmax": "size", "km": "dose", "ki": "inhibition", **more}
    )


_HALF_LIFE = {"half_life": "log(2)/rate"}
_RATE: dict[str, Kind] = {"amplitude": "size", "rate": "rate"}
_WAVE: dict[str, Kind] = {"amplitude": "size", "angular_frequency": "rate", "phase": "number"}
_PERIOD = {"period": "2*pi/angular_frequency"}
_GROWTH: dict[str, Kind] = {"maximum": "high", "rate": "rate", "midpoint": "place"}
_KINK: dict[str, Kind] = {"slope": "size", "threshold": "place"}
_VOIGT = "faddeeva({}, gamma/(sqrt(2)*sigma))"

NAMED_FORMS = {
    "line": NamedForm("intercept + slope*x", {"intercept": "size", "slope": "size"}, grid="line"),
    "quadratic": NamedForm(
        "c0 + c1*x + c2*x**2",
        dict.fromkeys(("c0", "c1", "c2"), "size"),
        {"vertex": "-c1/(2*c2)"},
        "whole power",
    ),
    "power": NamedForm(
        "amplitude*x**exponent", {"amplitude": "size", "exponent": "exponent"}, grid="power"
    ),
    "logarithm": NamedForm(
        "intercept + slope*log(x)", {"intercept": "size", "slope": "size"}, grid="logarithm"
    ),
    "decay": NamedForm("amplitude*exp(-rate*x)", _RATE, _HALF_LIFE, "decay"),
    "rise": NamedForm("amplitude*(1 - exp(-rate*x))", _RATE, _HALF_LIFE, "rise"),
    "michaelis_menten": NamedForm(
        "vmax*x/(km + x)", {"vmax": "size", "km": "dose"}, grid="saturation"
    ),
    "bateman": NamedForm(
        "amplitude*(exp(-rate*x) - exp(-absorption*x))",
        _RATE | {"absorption": "rate"},
        _HALF_LIFE | {"peak_time": "log(absorption/rate)/(absorption - rate)"},
        "pulse",
    ),
    "hill": NamedForm(
        "bottom + (top - bottom)/(1 + (ec50/x)**slope)",
        {"bottom": "low", "top": "high", "ec50": "dose", "slope": "exponent"},
        grid="hill",
    ),
    "logistic": NamedForm(
        "maximum/(1 + exp(-rate*(x - midpoint)))",
        _GROWTH,
        {"doubling_time": "log(2)/rate"},
        "logistic",
    ),
    "gaussian": _peak(
        "height*exp(-((x - centre)/width)**2)",
        "2*sqrt(log(2))*width",
        "sqrt(pi)*height*width",
        "gaussian",
    ),
    "lorentzian": _peak(
        "height/(1 + ((x - centre)/width)**2)", "2*width", "pi*height*width", "lorentzian"
    ),
    "wave": NamedForm("amplitude*cos(angular_frequency*x + phase)", _WAVE, _PERIOD, "wave"),
    "damped_wave": NamedForm(
        "amplitude*exp(-rate*x)*cos(angular_frequency*x + phase)",
        _WAVE | {"rate": "rate"},
        _PERIOD | _HALF_LIFE,
        "damped wave",
    ),
    "pole": NamedForm("amplitude/(x - shift)", {"amplitude": "size", "shift": "pole"}, grid="pole"),
    "shifted_power": NamedForm(
        "amplitude*abs(x - shift)**exponent",
        {"amplitude": "size", "shift": "pole", "exponent": "exponent"},
        grid="shifted power",
    ),
    "hinge": NamedForm("slope*max(x - threshold, 0)", _KINK, grid="hinge"),
    "jump": NamedForm(
        "height*step(x - threshold)", {"height": "size", "threshold": "place"}, grid="step"
    ),
    "vee": NamedForm("slope*abs(x - threshold)", _KINK, grid="vee"),
    "growth": NamedForm("amplitude*exp(rate*x)", _RATE, {"doubling_time": "log(2)/rate"}),
    "competitive_inhibition": _inhibition("km*(1 + i/ki) + x"),
    "uncompetitive_inhibition": _inhibition("km + x*(1 + i/ki)"),
    "noncompetitive_inhibition": _inhibition("(km + x)*(1 + i/ki)"),
    "mixed_inhibition": _inhibition("km*(1 + i/ki) + x*(1 + i/kiu)", kiu="inhibition"),
    "substrate_inhibition": NamedForm(
        "vmax*x/(km + x + x**2/ki)",
        {"vmax": "size", "km": "dose", "ki": "dose"},
        {"optimum": "sqrt(km*ki)"},
    ),
    "langmuir": NamedForm(
        "capacity*affinity*x/(1 + affinity*x)", {"capacity": "high", "affinity": "rate"}
    ),
    "gompertz": NamedForm("maximum*exp(-exp(-rate*(x - midpoint)))", _GROWTH),
    "richards": NamedForm(
        "maximum*(1 + shape*exp(-rate*(x - midpoint)))**(-1/shape)", _GROWTH | {"shape": "exponent"}
    ),
    "weibull": NamedForm(
        "maximum*(1 - exp(-(x/scale)**shape))",
        {"maximum": "high", "scale": "dose", "shape": "exponent"},
    ),
    "arrhenius": NamedForm(
        "prefactor*exp(-activation_temperature/x)",
        {"prefactor": "size", "activation_temperature": "over_x"},
    ),
    "antoine": NamedForm("10**(A - B/(C + x))", {"A": "number", "B": "over_x", "C": "pole"}),
    # Its full width is that of Olivero and Longbothum (1977), which is good to 0.02%.
    "voigt": _peak(
        f"height*{_VOIGT.format('(x - centre)/(sqrt(2)*sigma)')}/{_VOIGT.format(0)}",
        "1.0692*gamma + sqrt(0.8664*gamma**2 + 8*log(2)*sigma**2)",
        f"sqrt(2*pi)*height*sigma/{_VOIGT.format(0)}",
        None,
        sigma="length",
        gamma="length",
    ),
}
