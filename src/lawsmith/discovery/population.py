"""From a search in which each subject was a group to the law of their population."""

from dataclasses import replace

from lawsmith.discovery.choices import Choice
from lawsmith.discovery.findings import Findings
from lawsmith.discovery.subjects import mixed, of_population
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.probabilities import Standing
from lawsmith.models.curve import Curve
from lawsmith.models.model import Model


def as_population(found: Findings, model: Model, likelihood: Likelihood) -> Choice:
    choice, data = found.choice, likelihood.data
    own = choice.likelihood
    likelihood = replace(likelihood, family=own.family, floor=own.floor, power=own.power)
    given = [each.name for each in model.parameters if each.varies]

    def converted(curve: Curve) -> Curve:
        return of_population(curve, likelihood, given, model.constants)

    def standing(_: Estimate) -> Standing[Curve]:
        return choice.standing(found.estimate).of(converted)

    curve = mixed(converted(choice.curve), likelihood, model.random).robust(data.outlier_price)
    return Choice(curve, likelihood, choice.origin._replace(held_out_share=None), standing)
