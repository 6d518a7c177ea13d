"""The supplement's Algorithm 1: add the best term, back-fit, and stop when that gains little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.fitting.budget import Budget
from lawsmith.pursuit.additive import additive_ridges
from lawsmith.pursuit.backfitting import Model, Ridge, Target, backfit
from lawsmith.pursuit.comparison import outdoes
from lawsmith.pursuit.curves import NEARLY_EXACT, profile, ranked_curves
from lawsmith.pursuit.projection import Affine, Clipped
from lawsmith.pursuit.scouting import leads
from lawsmith.pursuit.shapes import LINEAR, Named, Shape

DECISIVE_RATIO = 0.1  # Past the tolerance, only a term that the black box really has is wanted.
NAMING_LOSS, NAMING_ROUNDS = 1e-3, 2
LEADS_TRIED = 2
TRIAL_ITERATIONS, ITERATIONS = 5, 25
RESHAPE_GAIN = 0.03  # A term gets a new curve if one could remove this share of the loss.


@dataclass(frozen=True)
class Pursuit:
    projection: Affine | Clipped
    y: Vector
    held_out: Affine | Clipped
    held_out_y: Vector
    shapes: Sequence[Shape]
    budget: Budget

    def run(
        self, max_terms: int, ratio: float, tolerance: float, rng: np.random.Generator
    ) -> Model:
        """Each term must cut the loss to `ratio` of what it was, and help the held-out points."""
        model = Model([], Target(self.projection, self.y, np.full(len(self.y), 1 / len(self.y))))
        if not (len(self.projection.x) and self.y.any()):
            return model
        plane = backfit([self._plane()], model.target, TRIAL_ITERATIONS)
        if plane.loss < 1e-20:
            return plane
        while len(model.ridges) < max_terms and model.loss > tolerance**2 * bool(model.ridges):
            needed = (len(model.ridges) + 1) * (len(self.projection.x) + 5)
            if self.budget.is_late or needed > len(self.y):
                break
            grown = self._grown(model, rng)
            wanted = ratio if model.loss > tolerance else min(ratio, DECISIVE_RATIO)
            helps = self.held_out_loss(grown) < math.sqrt(wanted) * self.held_out_loss(model)
            if not (helps and grown.loss < wanted * model.loss):
                break
            model = self._named_throughout(grown)
        if isinstance(self.projection, Affine) and model.loss > 1e-20 and not self.budget.is_late:
            ridges = additive_ridges(self.projection, self.y, self.shapes, max_terms)
            model = min(model, backfit(ridges, model.target, ITERATIONS), key=self.held_out_loss)
        plane_suffices = not outdoes(model, plane) if model.ridges else outdoes(plane, model)
        if plane_suffices:
            return plane
        # The linear surrogate is a model of one term, and the result is never worse than it.
        return min(plane, model, key=self.held_out_loss) if np.isfinite(plane.loss) else model

    def held_out_loss(self, model: Model) -> float:
        if not np.isfinite(model.loss):
            return np.inf
        misses = self.held_out_y - model.intercept
        for ridge, weight in zip(model.ridges, model.weights, strict=True):
            t = self.held_out.positions(ridge.direction)
            misses = misses - weight * ridge.shape.values(ridge.parameters, t)
        return float(np.nan_to_num(np.mean(misses**2), nan=np.inf))

    def own_part(self, model: Model, k: int) -> Vector:
        """What term k would have to be for the loss to vanish."""
        return (model.residual + model.sizes[k] * model.columns[k]) / model.target.roots

    def _plane(self) -> Ridge:
        x = self.projection.x
        slopes = np.linalg.lstsq((x - x.mean(axis=1, keepdims=True)).T, self.y, rcond=1e-9)[0]
        return Ridge(LINEAR, np.empty(0), self._facing_data(slopes))

    def _facing_data(self, direction: Vector) -> Vector:
        """A clipped projection sees only the points on its positive side."""
        turned = not self.projection.can_shift and np.median(direction @ self.projection.x) < 0
        return direction / (np.linalg.norm(direction) + 1e-300) * (-1 if turned else 1)

    def _grown(self, model: Model, rng: np.random.Generator) -> Model:
        trials = []
        for lead in leads(model, rng)[:LEADS_TRIED]:
            direction = self._facing_data(lead.direction)
            curves = ranked_curves(self.projection, direction, lead.values, lead.loss, self.shapes)
            for ridge in curves[:1]:
                trials.append(backfit([*model.ridges, ridge], model.target, TRIAL_ITERATIONS))
        best = min(trials, key=lambda trial: trial.score, default=model)
        if not np.isfinite(best.loss):
            return model
        best = backfit(best.ridges, best.target, ITERATIONS // 2)
        return backfit(self._reshaped(best).ridges, best.target, ITERATIONS // 2)

    def _named_throughout(self, model: Model) -> Model:
        """Close to an exact fit, G-functions cover for each other, and none can go by itself."""
        names = [shape for shape in self.shapes if isinstance(shape, Named)]
        trial = model
        for _ in range(NAMING_ROUNDS * bool(names)):
            if not 1e-20 < trial.loss < NAMING_LOSS or self.budget.is_late:
                break
            ridges = []
            for k, ridge in enumerate(trial.ridges):
                part = self.own_part(trial, k)
                curves = ranked_curves(self.projection, ridge.direction, part, trial.loss, names)
                ridges.append(curves[0] if curves else ridge)
            trial = backfit(ridges, model.target, ITERATIONS, 0.02)
            if trial.score < model.score:
                model = trial
            if trial.loss > NEARLY_EXACT:
                break
        return model

    def _reshaped(self, model: Model) -> Model:
        """Back-fitting moves the directions, after which other curves may suit them better."""
        for k, ridge in enumerate(model.ridges):
            left = model.residual / model.target.roots
            seen = profile(self.projection, ridge.direction, left, 0.0).target
            gain = float(seen.shares @ seen.y**2) - model.loss * len(seen.y) / len(left)
            if gain < RESHAPE_GAIN * model.loss or self.budget.is_late:
                continue
            part, rest = self.own_part(model, k), max(model.loss - gain, 0.0)
            for curve in ranked_curves(self.projection, ridge.direction, part, rest, self.shapes)[
                :1
            ]:
                trial = Model(swapped(model, k, curve), model.target, model.shrinkage)
                model = min(model, trial, key=lambda each: each.score)
        return model


def swapped(model: Model, k: int, *new: Ridge) -> list[Ridge]:
    return [*model.ridges[:k], *new, *model.ridges[k + 1 :]]
