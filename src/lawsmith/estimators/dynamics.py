"""Differential equations from a time series."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from sympy import Expr

from lawsmith.discovery.systems import SystemKnowledge, discover_system
from lawsmith.dynamics.forms import GivenForm
from lawsmith.dynamics.names import Names, check_names
from lawsmith.dynamics.series import NOISES, series_of
from lawsmith.dynamics.system import System
from lawsmith.estimators.base import seed_of
from lawsmith.fitting.budget import deadline_in, watched
from lawsmith.inference.constants import Constant
from lawsmith.models.form import mentioned_columns
from lawsmith.search.problem import Limits, function_codes
from lawsmith.search.searcher import Searcher

Columns = str | Iterable[str] | None


class Dynamics(BaseEstimator):
    """Finds the rate of each state. docs/dynamics.md explains the parameters.

    >>> import numpy as np
    >>> t = np.linspace(0, 5, 40)
    >>> model = Dynamics(random_state=0).fit(pd.DataFrame({"t": t, "x": np.exp(-t)}), time="t")
    >>> model.sympy(), model.verdict_
    ({'x': -x}, 'exact')
    """

    def __init__(
        self,
        order: int = 1,
        inputs: Columns = None,
        form: GivenForm = None,
        start: Mapping[str, float] | None = None,
        functions: Collection[str] | None = None,
        effort: float = 1.0,
        time_limit: float | None = None,
        random_state: Any = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        noise: str = "auto",
        pick: int = 0,
        varies: Columns = None,
        map: bool = False,
        derive: Columns = None,
        profile: bool = False,
        warm_start: bool = False,
    ) -> None:
        self.order, self.inputs, self.form, self.start = order, inputs, form, start
        self.functions, self.effort, self.time_limit = functions, effort, time_limit
        self.random_state, self.bounds, self.noise, self.pick = random_state, bounds, noise, pick
        self.varies, self.map, self.derive, self.profile = varies, map, derive, profile
        self.warm_start = warm_start

    def fit(
        self,
        frame: pd.DataFrame | Mapping[str, Any],
        time: str,
        by: str | None = None,
        inputs: Columns = None,
        states: Columns = None,
        subject: str | None = None,
        sigma: str | Mapping[str, str] | None = None,
    ) -> Self:
        """Without `states`, every other column of numbers is one. `sigma` names the column of
        uncertainties: of all states, or of each.
        """
        if by and subject:
            raise ValueError("`subject` names the runs, so leave out `by`.")
        for name, value in {"effort": self.effort, "time_limit": self.time_limit}.items():
            is_positive = isinstance(value, Real) and 0 < float(value) < math.inf
            if not (is_positive or (value is None and name == "time_limit")):
                raise ValueError(f"{name} must be a positive number, not {value!r}.")
        if self.noise not in NOISES:
            raise ValueError(f"noise must be one of {NOISES}, not {self.noise!r}.")
        limits, deadline = Limits(function_codes(self.functions)), deadline_in(self.time_limit)
        drives = _listed(self.inputs if inputs is None else inputs)
        errors = _listed(sigma.values() if isinstance(sigma, Mapping) else sigma)
        names = Names(str(time), _listed(states), drives, self.order, by or subject, bool(self.map))
        table, names = _checked(frame, names, errors)
        check_names(names, mentioned_columns(_text_of(self.form), list(table)))
        searcher = Searcher(limits, seed_of(self.random_state), self.effort, 1, deadline)
        columns = sigma if isinstance(sigma, Mapping) else dict.fromkeys(names.states, sigma)
        if sigma and (lacking := [name for name in names.states if name not in columns]):
            raise ValueError(f'sigma has no column for "{lacking[0]}".')
        sigmas = table[[columns[name] for name in names.states]].to_numpy(float) if sigma else None
        series = series_of(table, names, sigmas=sigmas)._replace(noise=self.noise)
        varies = None if self.varies is None else _listed(self.varies)
        knowledge = SystemKnowledge(
            self.form, self.start or {}, self.bounds or {}, varies, bool(subject),
            _listed(self.derive), self.profile,
        )  # fmt: skip
        state = getattr(self, "state_", None) if self.warm_start else None
        keep = partial(setattr, self, "state_")
        with watched():
            found = discover_system(series, knowledge, searcher, self.pick, state, keep)
        self.system_ = found.system
        return self

    @property
    def law_(self) -> System:
        """The `System`, under the name that the other estimators give their result."""
        check_is_fitted(self)
        return self.system_

    @property
    def verdict_(self) -> str:
        """One of "exact", "consistent", "approximate" and "none"."""
        return self.law_.verdict

    @property
    def constants_(self) -> tuple[Constant, ...]:
        return self.law_.constants

    def sympy(self) -> dict[str, Expr]:
        """Each state's rate; at order 2, its second derivative."""
        return self.law_.sympy()

    def simulate(
        self, start: Any, times: Any, inputs: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """A column for each state, from `start` at the first of the times."""
        return self.law_.simulate(start, times, inputs)


def _text_of(form: GivenForm) -> str:
    parts = (
        [form] if isinstance(form, str) else form.values() if isinstance(form, Mapping) else form
    )
    return ";".join(map(str, parts or ()))


def _listed(columns: Columns) -> tuple[str, ...]:
    given = [columns] if isinstance(columns, str) else () if columns is None else columns
    return tuple(dict.fromkeys(map(str, given)))


def _checked(frame: Any, names: Names, errors: Iterable[str]) -> tuple[pd.DataFrame, Names]:
    table = pd.DataFrame(frame).rename(columns=str).infer_objects()
    if names.time not in table and names.time in table.index.names:
        table = table.reset_index()
    if table.columns.has_duplicates:
        raise ValueError(f'Two columns are named "{table.columns[table.columns.duplicated()][0]}".')
    roles = [names.time, *names.inputs, *errors, *filter(None, [names.by])]
    if missing := [name for name in (*roles, *names.states) if name not in table]:
        raise ValueError(f'"{missing[0]}" is not among the columns, which are {list(table)}.')
    others = [name for name in table if name not in roles]
    for name in {*(names.states or others), *names.inputs} - {names.time}:
        cells = table[name].dropna()
        if cells.dtype.kind in "Mm" and name in (*names.states, *names.inputs):
            raise ValueError(f'"{name}" holds dates or durations, which only the time may.')
        if cells.dtype.kind in "iufbMm" or cells.dtype == "category":
            continue
        is_text = pd.to_numeric(cells, errors="coerce").isna()
        if is_text.any() and (is_text.mean() <= 0.5 or name in (*names.states, *names.inputs)):
            place, cell = next(iter(cells[is_text].items()))
            raise ValueError(f'row {place}, column "{name}": {cell!r} is not a number.')
        if len(cells) and not is_text.any():
            table[name] = pd.to_numeric(table[name])
    states = names.states or tuple(name for name in others if table[name].dtype.kind in "iuf")
    return table, replace(names, states=states)
