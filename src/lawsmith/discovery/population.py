"""From a search in which each subject was a group to the law of their population."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from lawsmith.arrays import Matrix
from lawsmith.discovery.choices import Choice
from lawsmith.discovery.findings import Findings
from lawsmith.discovery.level_effects import EFFECT_CREDIT, with_effects
from lawsmith.discovery.subjects import STEPS, mixed, of_population
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.probabilities import Standing
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.model import Model

CHANCE, FITTED_OPTIONS = 0.05, 3  # Of the columns and constants that go together most clearly.


def as_population(found: Findings, model: Model, likelihood: Likelihood) -> Choice:
    choice, data = found.choice, likelihood.data
    own = choice.likelihood
    likelihood = replace(likelihood, family=own.family, floor=own.floor, power=own.power)
    given = [each.name for each in model.parameters if each.varies]

    def converted(curve: Curve) -> Curve:
        return of_population(curve, likelihood, given, model.constants)

    def standing(_: Estimate) -> Standing[Curve]:
        return choice.standing(found.estimate).of(converted)

    curve = mixed(converted(choice.curve), likelihood, model.random)
    curve = (_with_covariates(curve, likelihood) if model.is_open else curve).robust(
        data.outlier_price
    )
    return Choice(curve, likelihood, choice.origin._replace(held_out_share=None), standing)


def _with_covariates(curve: GroupCurve, likelihood: Likelihood) -> GroupCurve:
    """What each subject has one value of, such as its treatment, hides in its own constants."""
    data, done = likelihood.data, set[tuple[str, tuple[int, ...]]]()
    while options := sorted(o for o in _covariates(curve, data) if o[1:] not in done):
        trials = {}
        for _, word, columns in (o for o in options[:FITTED_OPTIONS] if o[0] < CHANCE):
            trials[word, columns] = _regressed(curve, data, word, columns).fitted(STEPS)
        best = min(trials, key=lambda own: trials[own].length(0.0), default=None)
        cost = math.log(len(options)) - EFFECT_CREDIT
        if not (best and trials[best].length(cost) < curve.length(0.0)):
            break
        curve = mixed(trials[best], likelihood)
        done.add(best)
    return curve


def _regressed(curve: GroupCurve, data: Data, word: str, columns: Sequence[int]) -> GroupCurve:
    """With effects of the columns on a random constant, which leave each subject where it is."""
    symbols, taken = [data.symbols[j] for j in columns], [*data.symbols, *curve.constants]
    form, effects = with_effects(curve.form, word, symbols, taken)
    design = np.c_[np.ones(len(curve.random[word])), _of_subjects(data)[:, columns]]
    sizes = np.linalg.lstsq(design, curve.random[word])[0]
    table = curve.table | dict(zip(effects, sizes[1:], strict=True))
    table[word] = table[word] + sizes[0]
    random = curve.random | {word: curve.random[word] - design @ sizes}
    plain = replace(curve, form=form)
    return GroupCurve.starting(plain, table, curve.by_group, data.group_count, random)


def _of_subjects(data: Data) -> Matrix:
    """Each one's first row."""
    assert data.subjects
    return data.X[np.unique(data.subjects.codes, return_index=True)[1]]


def _covariates(curve: GroupCurve, data: Data) -> Iterator[tuple[float, str, tuple[int, ...]]]:
    """The chance of so close a regression of a random constant on such a column, or its levels."""
    assert data.subjects
    codes, numbers = (
        data.subjects.codes,
        [j for j, n in enumerate(data.names) if n not in data.levels],
    )
    table = _of_subjects(data)
    for columns in (*data.categories.values(), *([j] for j in numbers)):
        if not (len(columns) and (table[codes][:, columns] == data.X[:, columns]).all()):
            continue
        basis = tangent_basis(np.vstack([np.ones(len(table)), table[:, columns].T]))[1:]
        left = len(table) - 1 - len(basis)
        for word, own in curve.random.items() if len(basis) and left > 0 else ():
            share = min(np.sum((basis @ own) ** 2) / (len(own) * own.var() + 1e-300), 1 - 1e-15)
            ratio = share / (1 - share) * left / len(basis)
            yield float(fdtrc(len(basis), left, ratio)), word, tuple(columns)
