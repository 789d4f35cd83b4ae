"""Each class's *behaviour*: the distribution of how one push on it ends and what it reads, given the action."""

from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from . import student
from .density import PARTS, Densities
from .endings import EndingRates
from .ingredients import Ingredients
from .pushes import Pushes, group_rows
from .trend import TrendFit

OUTLIERS = 0.01  # share of pushes that have nothing to do with the object
UNKNOWN_OUTLIERS = 0.15  # the same for an unknown object, whose pushes may be unlike any that were seen
CAUCHY = 1  # degrees of freedom of a wild reading
MOST_AT_ONCE = 2**19  # pushes × classes, which bounds memory


class Kernels(NamedTuple):
    """What cross-validation chooses for each class."""

    action_weights: Array  # (classes,): how much two actions' own distance counts in their likeness
    shares: Array  # (classes, parts): of the parts of its density


class Behaviours:
    """Learns from pushes with unit actions and standardised effects. Each gave a reading or has a telling ending.

    Its *components* are the behaviours of the classes, and then that of an unknown object: a blur of them all.
    """

    def __init__(
        self,
        labels: Array,
        pushes: Pushes,
        widest_kernels: Array,
        ingredients: Ingredients,
        fit: TrendFit | None,
    ) -> None:
        by_class = [pushes[labels == label] for label in range(labels.max() + 1)]
        self._endings = EndingRates([own.actions for own in by_class], [own.endings for own in by_class])
        # A class without readings is never expected to give one, so any density will do for it.
        stand_in = Pushes.of(pushes.actions[:1], np.zeros_like(pushes.effects[:1]))
        readings = [own[own.measured] if own.measured.any() else stand_in for own in by_class]
        actions, effects = [own.actions for own in readings], [own.effects for own in readings]
        self.densities = Densities(actions, effects, widest_kernels, ingredients, fit)

        # Of n + 1 like pushes, the last is the one least like the others with a chance of 1 / (n + 1).
        novel = 1 / (np.bincount(labels) + 1)
        self._stray = np.append((OUTLIERS + novel) * ingredients.heavy_tails, UNKNOWN_OUTLIERS)
        self._unknown_part = PARTS - 1 if ingredients.modes else 0  # the widest kernels, or else the broad part
        self._size = pushes.effects.shape[1]

    def likelihoods(self, pushes: Pushes, kernels: Kernels) -> Array:
        """(n, components): the chance of each push's ending, times the density of the effects that it has."""
        likelihoods = np.empty((len(pushes), len(self._stray)))
        step = MOST_AT_ONCE // len(self._stray)
        patterns, pattern_of_row = group_rows(~np.isnan(pushes.effects))
        for number, is_sensed in enumerate(patterns):
            rows = np.flatnonzero(pattern_of_row == number)
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                likelihoods[batch] = self._likelihoods(pushes[batch], np.flatnonzero(is_sensed), kernels)
        return likelihoods

    def _likelihoods(self, pushes: Pushes, columns: Array, kernels: Kernels) -> Array:
        """For pushes that all have just these effects."""
        chances = self._endings.chances(pushes.actions)[np.arange(len(pushes)), :, pushes.endings]
        known, blurred, wild = chances, chances, chances.mean(axis=1)
        if len(columns):
            effects = pushes.effects[:, columns]
            parts = self.densities.parts(pushes.actions, effects, columns, kernels.action_weights)
            known = known * np.einsum("ncp,cp->nc", parts, kernels.shares)
            blurred = blurred * parts[..., self._unknown_part]
            wild = wild * student.density(effects, np.eye(len(columns)), CAUCHY)
        # A stray push is as likely under every class, which bounds what one push can do to a belief.
        stray = (known.mean(axis=1) + wild) / 2
        typical = np.column_stack([known, blurred.mean(axis=1)])
        return (1 - self._stray) * typical + self._stray * stray[:, None]

    def draw(self, action: Array, components: Array, kernels: Kernels, rng: np.random.Generator) -> Pushes:
        """A push from each of `components` (n,), under one action."""
        count, classes = len(components), len(kernels.shares)
        is_stray = rng.random(count) < self._stray[components]
        is_wild = is_stray & (rng.random(count) < 1 / 2)
        is_unknown = components == classes
        labels = np.where(is_stray | is_unknown, rng.integers(classes, size=count), components)
        parts = np.where(is_unknown & ~is_stray, self._unknown_part, draw_indices(kernels.shares[labels], rng))

        effects = self.densities.draw(action, labels, parts, kernels.action_weights, rng)
        effects[is_wild] = student.draw(np.tile(np.eye(self._size), (int(is_wild.sum()), 1, 1)), CAUCHY, rng)
        endings = draw_indices(self._endings.chances(action[None])[0, labels], rng)
        effects[endings > 0] = np.nan
        return Pushes.of(np.tile(action, (count, 1)), effects, endings)


def draw_indices(probabilities: Array, rng: np.random.Generator) -> Array:
    """One index (n,) from each row of probabilities (n, choices)."""
    return rng.multinomial(1, probabilities / probabilities.sum(axis=1, keepdims=True)).argmax(axis=1)
