"""What a user knows of a law before it is fitted."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lawsmith.expression.defined import Definition, read_definition
from lawsmith.expression.formula import Formula
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.data import Data
from lawsmith.models.form import Form, read_form
from lawsmith.models.model import Hole, Model, parameters_of
from lawsmith.search.problem import DEFAULT_COMPLEXITY, Limits, function_codes

MAX_DEFINITIONS, MAX_FORMS = 20, 20


@dataclass(frozen=True)
class Knowledge:
    form: str | Sequence[str] | None = None  # Several are compared.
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
    derive: Sequence[str] = ()
    profile: bool = False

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

    def for_each_form(self, data: Data) -> list["Knowledge"]:
        """What is said of a constant holds in each form that has it."""
        texts = [self.form] if self.form is None or isinstance(self.form, str) else list(self.form)
        if not 0 < len(texts) <= MAX_FORMS:
            raise ValueError(f"There may be 1 to {MAX_FORMS} forms, not {len(texts)}.")
        each = [replace(self, form=text) for text in texts]
        if len(each) == 1:
            return each
        forms = [own.read(data) for own in each]
        if other := next(
            (t for t, f in zip(texts, forms, strict=True) if f.left != forms[0].left), None
        ):
            raise ValueError(
                f"The forms {texts[0]!r} and {other!r} have different left-hand sides, so their "
                "likelihoods cannot be compared."
            )
        if sum(bool(form.holes) for form in forms) > 1:
            raise ValueError("Only one of the forms may have a ? to search for.")
        every = [*dict.fromkeys(word for form in forms for word in form.constants)]
        parameters_of(every, self.start, self.bounds, self.shared, self.random)
        return [
            replace(
                own,
                start={w: v for w, v in self.start.items() if w in form.constants},
                bounds={w: v for w, v in self.bounds.items() if w in form.constants},
                shared=[w for w in self.shared if w in form.constants],
                random=[w for w in self.random if w in form.constants],
                define=[
                    t
                    for t, d in zip(self.define, self.definitions, strict=True)
                    if form.holes or d.name in str(own.form)
                ],
            )
            for own, form in zip(each, forms, strict=True)
        ]

    def read(self, data: Data) -> Form:
        bodies = {each.name: each.body for each in self.definitions}
        text, names = "?" if self.form is None else str(self.form), [*data.names, data.target]
        return read_form(text, names, data.symbols, bodies, data.levels)

    def model_for(self, data: Data) -> tuple[Formula, Model]:
        """The left-hand side, and the model of it."""
        text, form = str(self.form), self.read(data)
        for each in () if form.holes else self.definitions:
            if not re.search(rf"\b{each.name}\s*\(", text):
                raise ValueError(
                    f"{each.name} is defined, but the form neither calls it nor has a ?."
                )
        bounds = {**_chances(form, data), **self.bounds}
        parameters = parameters_of(form.constants, self.start, bounds, self.shared, self.random)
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
        return form.left, Model((form.right,), parameters, holes, form.uses).with_held()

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


def _chances(form: Form, data: Data) -> dict[str, tuple[float, float]]:
    """The floor and the ceiling of a named curve of chances lie between 0 and 1."""
    if data.noise != "binomial" or len(form.uses) != 1:
        return {}
    kinds = form.uses[0].kinds
    is_whole = len(kinds) == len(form.constants) and not form.holes
    return {word: (0, 1) for word, kind in kinds.items() if is_whole and kind in ("low", "high")}
