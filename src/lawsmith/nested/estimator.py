import numpy as np
from lawsmith.equation.structure import *
from lawsmith.fitting.regressor import EquationRegressor
from lawsmith.fitting.budget import Budget
from lawsmith.nested.limits import Limits
from lawsmith.nested.search import find_equation
class NestedGINN(EquationRegressor):
    def __init__(self, *, work=20, random_state=None):
        self.work=work; self.random_state=random_state
    def _search(self, sample, rng):
        self.budget_=Budget(self.work)
        return find_equation(sample, Limits(frozenset(range(1,12)),80), self.budget_, rng).best.equation
