import numpy as np
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.quantities.conversion import Measured, in_unit, uncertainty_in_unit
from lawsmith.quantities.units import stated_unit, unit_of

PINT = pint.UnitRegistry()
MEANT = {
    "W/(m**2*K)": ["W/m2 K", "W/m²K", "W/(m²·°C)", "W m-2 K-1", "W/m^2/K"],
    "J/(kg*K)": ["J/kg·K", "J/kgK", "J/kg.K", "J/kg*K", "J/kg C", "J/kg℃", "J kg⁻¹ K⁻¹"],
    "W/(m*K)": ["W/mK", "W/m·K"],
    "N*m": ["Nm", "N·m", "N m"],
    "mPa*s": ["mPas"],
    "m/s**2": ["ms-2", "m/s2", "metres per second^2"],
    "percent": ["pct", "%"],
    "degC": ["℃", "deg C", "ºC", "degrees Celsius"],
    "ug/mL": ["µg/ml", "μg/mL", "ug per mL"],
    "mK": ["mK"],
    "1/d": ["per day", "d-1", "/d"],
    "m**0.5": ["m^(1/2)", "m**0.5"],
}


@pytest.mark.parametrize(("meant", "text"), [(k, t) for k, texts in MEANT.items() for t in texts])
def test_a_unit_is_read_as_its_field_means_it(meant, text):
    assert PINT.Unit(str(unit_of(text))) == PINT.Unit(meant)


@pytest.mark.parametrize(
    "text",
    [
        "d7", "d2", "h24", "N2", "ppt", "ms-1", "kg N/ha", "mg/L N", "mol%", "V/mK", "mass",
        "pH", "dB", "ton", "G", "m/", "(m", "m)", "10^3 m", "m**9**9**9",
        "((((((m**9)**9)**9)**9)**9)**9)**9",
        "(" * 29 + "h" + ")" * 29 + "9", "(9)**(9)**(9)**(9)", "m^(1/0)",
    ],
)  # fmt: skip
def test_what_could_be_several_things_is_unknown(text):
    assert unit_of(text) is None


@given(st.lists(st.sampled_from([*"()/*^-19. ·²", "**", "m", "h", "d", "°C", "%", "mol"])))
def test_any_text_is_a_finite_unit_or_none(pieces):
    unit = unit_of("".join(pieces))
    assert unit is None or np.isfinite(unit.vector).all()


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("T (K)", "K"), ("v [m/s]", "m/s"), ("Temp (C)", "°C"), ("q (C)", "C"), ("t(s)", "s"),
        ("share (-)", "dimensionless"), ("signal (raw)", None), ("y(t)", None), ("y (t)", None),
        ("flow (in)", None), ("I (a.u.)", None), ("sales (2020)", None), ("length (a)", None),
    ],
)  # fmt: skip
def test_a_name_states_its_unit_or_none(name, unit):
    text = stated_unit(name, [name, "t (s)", "flow (out)"])
    found = text is not None and unit_of(text)
    assert (str(found) if found else None) == unit


@pytest.mark.parametrize(
    ("name", "stated", "wanted", "result"),
    [
        ("m", "g", "kg", 0.05), ("T", "°F", "°C", 10), ("T", "℃", "K", 323.15),
        ("P", "MW", "mW", 5e10),
        ("ΔT", "°F", "K", 250 / 9), ("T1-T2", "°C", "K", 50), ("droplet T", "°C", "K", 323.15),
        ("c", "mM", "mol/L", 0.05), ("rate", "°F/min", "K/h", 5000 / 3), ("t", "MS", "ms", 50),
        ("angle", "deg", "rad", np.radians(50)), ("share", "%", "-", 0.5), ("l", "in", "cm", 127),
    ],
)  # fmt: skip
def test_a_column_is_converted(name, stated, wanted, result):
    assert in_unit(np.array([50.0]), name, stated, wanted)[0] == pytest.approx([result])


@pytest.mark.parametrize(
    "column",
    [
        ("x", "m", "kg"), ("f", "rpm", "Hz"), ("c", "ppt", "ppm"), ("p", "€", "$"),
        ("c", "mm", "mM"),
        ("A", "MU/L", "mU/L"), ("log c", "µM", "mM"), ("temp rise", "°F", "°C"),
    ],
)  # fmt: skip
def test_what_cannot_be_converted_is_refused(column):
    with pytest.raises(ValueError, match="Give it in"):
        in_unit(np.ones(1), *column)


@pytest.mark.parametrize(
    ("stated", "wanted", "result"),
    [("mm", "m", 0.002), ("K", "°C", 2), ("%", "m", 0.6), ("%", "%", 2), (None, "m", 2)],
)
def test_an_uncertainty_gets_the_unit_of_its_value(stated, wanted, result):
    own, of = Measured(np.array([2.0]), "s", stated), Measured(np.array([-30.0]), "y", wanted)
    assert uncertainty_in_unit(own, of)[0] == pytest.approx([result])


@pytest.mark.parametrize(("stated", "wanted"), [("%", None), ("s", "m")])
def test_an_uncertainty_in_a_doubtful_unit_is_refused(stated, wanted):
    with pytest.raises(ValueError, match="Write both in one unit"):
        uncertainty_in_unit(Measured(np.ones(1), "s", stated), Measured(np.ones(1), "y", wanted))
