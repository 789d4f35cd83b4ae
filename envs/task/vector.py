"""What the native vector envs share: each episode's count of pushes, and restarting some episodes among many."""

from abc import abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..common.arrays import Array
from ..common.errors import InputError
from .spaces import Observation

Batch = tuple[Observation, dict[str, Any]]
"""Observations and infos, in which each value has a row for each env."""


class NativeVectorEnv(VectorEnv):
    """An episode that is truncated restarts on the next step. `options={"reset_mask": mask}` restarts some at once."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int, episode_pushes: int, actions: gym.Space, observations: gym.Space) -> None:
        self.num_envs, self._episode_pushes = num_envs, episode_pushes
        self.single_action_space, self.single_observation_space = actions, observations
        self.action_space, self.observation_space = batch_space(actions, num_envs), batch_space(observations, num_envs)
        self._pushes = np.zeros(num_envs, np.int64)
        self._last: Batch | None = None

    @abstractmethod
    def _begin(self, rows: Array, options: dict[str, Any]) -> Batch:
        """Starts these episodes anew, and gives the first observations of those alone."""

    @abstractmethod
    def _push(self, actions: Array) -> Batch: ...

    @abstractmethod
    def _require_valid(self, actions: Array) -> None: ...

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Batch:
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool or (self._last is None and not mask.all()):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, and the first reset is of all.")
        super().reset(seed=seed)
        self._restart(np.flatnonzero(mask), options)
        return self._presented()

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        if self._last is None:
            raise gym.error.ResetNeeded("Call env.reset() before env.step().")
        self._require_valid(np.asarray(actions))
        ended = np.flatnonzero(self._pushes == self._episode_pushes)
        if len(ended) < self.num_envs:
            self._last = self._push(np.asarray(actions))
            self._pushes += 1
        if len(ended):
            self._restart(ended, {})
        observation, info = self._presented()
        truncated = self._pushes == self._episode_pushes
        return observation, np.zeros(self.num_envs), np.zeros(self.num_envs, bool), truncated, info

    def _restart(self, rows: Array, options: dict[str, Any]) -> None:
        first = self._begin(rows, options)
        self._pushes[rows] = 0
        if self._last is None or len(rows) == self.num_envs:
            self._last = first
        else:
            self._last = with_rows(self._last[0], rows, first[0]), with_rows(self._last[1], rows, first[1])

    def _presented(self) -> Batch:
        assert self._last
        observation, info = self._last
        masks = {f"_{key}": np.ones(self.num_envs, bool) for key in info}  # Gymnasium's way to say which envs have it
        return observation | {"pushes": self._pushes[:, None].copy()}, info | masks


def with_rows(batch: dict[str, Array], rows: Array, values: dict[str, Array]) -> dict[str, Array]:
    """A copy of each array, in which these rows are replaced."""
    merged = {key: array.copy() for key, array in batch.items()}
    for key, array in merged.items():
        array[rows] = values[key]
    return merged
