"""What a user knows of a law before it is fitted."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lawsmith.expression.defined import Definition, read_definition
from lawsmith.expression.formula import Formula
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.data import Data
from lawsmith.models.form import read_form
from lawsmith.models.model import Hole, Model, parameters_of
from lawsmith.search.problem import DEFAULT_COMPLEXITY, Limits, function_codes

MAX_DEFINITIONS = 20


@dataclass(frozen=True)
class Knowledge:
    form: str | None = None
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    shared: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    positive: bool = False
    define: Sequence[str] = ()
    functions: Collection[str] | None = None
    max_complexity: int = DEFAULT_COMPLEXITY
    random: Sequence[str] = ()

    @cached_property
    def definitions(self) -> list[Definition]:
        if len(self.define) > MAX_DEFINITIONS:
            raise ValueError(f"There may be {MAX_DEFINITIONS} definitions, not {len(self.define)}.")
        found = [read_definition(text) for text in self.define]
        if len({each.name for each in found}) < len(found):
            raise ValueError("Two definitions have the same name.")
        return found

    def limits(self, data: Data) -> Limits:
        codes = tuple(each.code for each in self.definitions)
        functions = function_codes(self.functions)
        return Limits(functions, self.max_complexity, self._constraints(data), codes)

    def model_for(self, data: Data) -> tuple[Formula, Model]:
        """The left-hand side, and the model of it."""
        text, bodies = (
            "?" if self.form is None else self.form,
            {d.name: d.body for d in self.definitions},
        )
        form = read_form(str(text), [*data.names, data.target], data.symbols, bodies, data.levels)
        for each in () if form.holes else self.definitions:
            if not re.search(rf"\b{each.name}\s*\(", text):
                raise ValueError(
                    f"{each.name} is defined, but the form neither calls it nor has a ?."
                )
        parameters = parameters_of(
            form.constants, self.start, self.bounds, self.shared, self.random
        )
        if self.random and not data.subjects:
            raise ValueError("Constants can be random only between subjects, and none are named.")
        if self.shared and not data.groups:
            raise ValueError("Constants can be shared only among groups, and none are named.")
        if (count := len(data.measured().y)) <= len(form.constants):
            raise ValueError(
                f"{count} rows are too few for the form's {len(form.constants)} constants."
            )
        if data.family and form.left.kind != "name":
            raise ValueError(
                f"With {data.noise} noise, the form's left-hand side is the target alone."
            )
        holes = {h: Hole(0, tuple(map(data.symbols.index, own))) for h, own in form.holes.items()}
        return form.left, Model((form.right,), parameters, holes)

    def _constraints(self, data: Data) -> Constraints:
        trends = dict.fromkeys(self.increasing, 1) | dict.fromkeys(self.decreasing, -1)
        if not (trends or self.positive):
            return ANY_SHAPE
        if both := set(self.increasing) & set(self.decreasing):
            raise ValueError(f'The law cannot be both increasing and decreasing in "{min(both)}".')
        if unknown := [name for name in trends if name not in data.names]:
            raise ValueError(
                f'The law cannot rise or fall with "{unknown[0]}", which is not among its inputs: '
                f"{', '.join(data.names)}."
            )
        return Constraints(
            tuple((list(data.names).index(name), sign) for name, sign in trends.items()),
            bool(self.positive),
            tuple(data.X.min(axis=0).tolist()),
            tuple(data.X.max(axis=0).tolist()),
            tuple(data.names),
        )
