"""Bring a column to the unit that a model was fitted in."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.quantities.unit_names import registry
from lawsmith.quantities.units import PURE, Unit, stem_of, unit_of

# A rise of 9 °F is one of 5 °C, though 9 °F is −12.8 °C.
_DIFFERENCE = re.compile(
    r"^(?:[Δ∆]|[dD]_?T\b|d_?temp|[Dd]elta|T\w* ?- ?T)|(?i:\bdiff(?:erence)?\b)"
)
_PERHAPS_DIFFERENCE = re.compile(
    r"(?i)(?<![a-z])(?:diff|rise|drop|change|anomaly|increase|range|warming|superheat|error|sd)(?![a-z])"
)
_LOGARITHM = re.compile(r"(?i)(?:log\d*|ln|lg)(?![a-z])")


def converted(values: Any, stated: str, wanted: str, is_difference: bool = False) -> Vector | None:
    """None if the one unit is no multiple of the other."""
    source, target = unit_of(stated), unit_of(wanted)
    if not (source and target):
        return None
    source, target = (_in_pint(unit, is_difference) for unit in (source, target))
    # Pint takes an angle for a pure number, and would make 60 rpm 6.28 Hz. Root units keep it.
    if len({registry().get_root_units(unit)[1] for unit in (source, target)}) > 1:
        return None
    try:
        return registry().convert(values, source, target)
    except TypeError:  # A temperature is no difference of temperatures.
        return None


def in_unit(
    values: Vector, name: str, stated: str | None, wanted: str | None
) -> tuple[Vector, list[str]]:
    """And what there is to say about it. Either unit may be unknown."""
    if stated == wanted or (wanted is None and not unit_of(str(stated))):
        return values, []
    if wanted is None:
        return values, [f'The model has no unit for "{name}", so its {stated} is not converted.']
    if stated is None:
        return values, [f'"{name}" has no unit, and is taken to be in {wanted}.']
    source, target, stem = unit_of(stated), unit_of(wanted), stem_of(name)
    if source and source == target:
        return values, []
    # As when a whole header is in capitals. An mU and an MU, both unknown, may still differ.
    if not source and stated.casefold() == wanted.casefold() and (target or _is_recased(name)):
        return values, [f'Took the {stated} of "{name}" for {wanted}.']
    is_difference = bool(_DIFFERENCE.search(stem))
    has_zero = bool(converted(0.0, stated, wanted))
    result = converted(values, stated, wanted, is_difference)
    if result is None or _LOGARITHM.match(stem):
        raise ValueError(
            f'"{name}" is in {stated}, which cannot be converted to the model\'s {wanted}. '
            f"Give it in {wanted}."
        )
    if has_zero and not is_difference and _PERHAPS_DIFFERENCE.search(stem):
        raise ValueError(
            f'"{name}" may be a temperature or a difference of two, which convert differently. '
            f"Give it in the model's {wanted}."
        )
    how = ", as differences" if has_zero and is_difference else ""
    return result, [f'Converted "{name}" from {stated} to {wanted}{how}.']


def _is_recased(name: str) -> bool:
    return len(stem_of(name)) > 2 and (name.isupper() or name.islower())


class Measured(NamedTuple):
    values: Vector
    name: str
    unit: str | None


def uncertainty_in_unit(uncertainty: Measured, measured: Measured) -> tuple[Vector, list[str]]:
    """In the unit of what was measured; and notes."""
    (errors, name, stated), (values, of, wanted) = uncertainty, measured
    own, other = (None if text is None else unit_of(text) for text in (stated, wanted))
    if not (own and stated) or own == other or (own == PURE and not other and stated != "fraction"):
        return errors, []
    shares = converted(errors, stated, "fraction")
    if shares is not None and other and wanted and converted(1.0, wanted, "fraction") is None:
        return shares * np.abs(values), [f'"{name}" is taken as a share of "{of}".']
    if shares is not None and not other:
        raise ValueError(
            f'"{name}" may be a share of "{of}", or in its unit. Write both in one unit, or give '
            f'"{of}" its own in the header.'
        )
    if not (other and wanted):
        return errors, []
    if (result := converted(errors, stated, wanted, is_difference=True)) is None:
        raise ValueError(
            f'"{name}" is in {stated}, and "{of}" in {wanted}. Write both in one unit.'
        )
    return result, [f'Converted "{name}" from {stated} to {wanted}.']


def namesake(
    name: str, unit: str | None, units: Mapping[str, str | None], fold: Callable[[str], str] = str
) -> str | None:
    """The column with the same name but for its unit. `units` has each column's, if it is known."""
    found = [
        own
        for own, stated in units.items()
        if unit is not None
        and stated is not None
        and fold(stem_of(own)) == fold(stem_of(name))
        and (unit_of(stated) or unit_of(unit))
    ]
    if found[1:]:
        found = [own for own in found if stem_of(own) == stem_of(name)] or found
        found = [own for own in found if converted(1, str(units[own]), str(unit)) is not None]
    return found[0] if len(found) == 1 else None


def _in_pint(unit: Unit, is_difference: bool) -> Any:
    product = registry().Unit("")
    is_difference |= [w for _, w in unit.powers] != [1]
    for name, w in unit.powers:
        has_zero = name in ("degree_Celsius", "degree_Fahrenheit")
        product *= registry().Unit(f"delta_{name}" if has_zero and is_difference else name) ** w
    return product
