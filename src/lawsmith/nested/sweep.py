"""Every law that is a monomial with one bent input, tried in turn.

On few rows a long imitation soon leaves nothing but noise, and then no residual guides the
search. These short forms are few enough to do without a guide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from lawsmith.equation.constants import ONE
from lawsmith.equation.structure import Power, Sum, Term, power
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.sample import Sample
from lawsmith.ginn.blocks import first_block
from lawsmith.nested.substitutions import BENDS, bent

MAX_INPUTS = 4
RATES = (1.0, 4.0)  # A bend may come in the middle of the data, or early in it.


def bent_monomials(inputs: Sequence[int], sample: Sample) -> Iterator[Sum]:
    """c · Π x_j^w_j · h(a·x)^±1, with w from a regression on logarithms."""
    for feature, name, rate, exponent in product(inputs[:MAX_INPUTS], BENDS, RATES, (ONE, -ONE)):
        u = Term(rate / float(sample.scales[feature]), (Power(feature, ONE),))
        factor = bent(name, u, sample.x[feature])[0]._replace(exponent=exponent)
        rest = sample.y / predictions((Term(1.0, (), (factor,)),), sample)
        if np.isfinite(rest).all():
            block = first_block(replace(sample, y=rest, varying=tuple(inputs)))
            powers = tuple(
                power(j, block.exponents[j], block.odd[j], sample.signed[j])
                for j in inputs
                if block.exponents[j]
            )
            yield normalise((Term(1.0, powers, (factor,)),), sample)
