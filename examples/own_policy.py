"""A policy and a model of your own. From this folder:

pushsense benchmark --policy own_policy:Sweep --model own_policy:NearestAction --out out/own
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import norm

from pushsense.agents import Agent, Beliefs, Model
from pushsense.envs import PushLog


class Sweep(Agent):
    """Takes the actions in turn."""

    def costs(self, beliefs: Beliefs) -> NDArray:
        episodes, pushes_so_far = beliefs.measured.shape
        turns_away = (np.arange(len(self.actions)) - pushes_so_far) % len(self.actions)
        return np.tile(turns_away, (episodes, 1))


class NearestAction(Model):
    """Independent Gaussians on the eight pushes of each class whose actions are nearest."""

    def __init__(self, log: PushLog) -> None:
        super().__init__(log)
        self.logs = [log[log.measured & (log.objects == name)] for name in self.classes]

    @classmethod
    def fit(cls, log: PushLog, effects: Sequence[str] | None = None) -> Self:
        return cls(log.with_effects(effects or log.effect_names))

    def log_likelihood(self, actions: NDArray, effects: NDArray) -> NDArray:
        return norm.logpdf(effects[:, None], *self._moments(actions)).sum(axis=2)

    def sample(self, actions: NDArray, count: int, rng: np.random.Generator) -> NDArray:
        mean, spread = self._moments(actions)
        return np.moveaxis(rng.normal(mean, spread, (count, *mean.shape)), 0, 2)

    def _moments(self, actions: NDArray) -> tuple[NDArray, NDArray]:
        """The mean and standard deviation, each (actions, classes, effects)."""
        near = [log.effects[KDTree(log.actions).query(actions, min(8, len(log)))[1]] for log in self.logs]
        return np.stack([n.mean(axis=1) for n in near], axis=1), np.stack([n.std(axis=1) + 0.1 for n in near], axis=1)
