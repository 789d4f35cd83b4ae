"""Saving and restoring a simulated env's state, as a tree search needs."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from ..common.errors import InputError


@dataclass(frozen=True, eq=False)
class State:
    """An episode so far, as the random numbers that it began with and its actions. It can be pickled."""

    rng: np.random.Generator
    options: dict[str, Any] | None
    actions: tuple[Any, ...] = ()


class Restorable(gym.Env):
    """An env that notes each `reset` and `step`, and so can play an episode again."""

    _start: State | None = None

    def save_state(self) -> State:
        """The episode as it stands. Saving costs next to nothing, and a state can be restored any number of times."""
        if self._start is None:
            raise gym.error.ResetNeeded("Call env.reset() before saving its state.")
        return replace(self._start, actions=tuple(self._actions_taken))

    def restore_state(self, state: State) -> None:
        """Returns to a saved state, noise included, in this env or in another with the same arguments.

        It plays the episode's pushes again, so it takes as long as they did. Wrappers keep their own state, such as
        the count of a time limit, so search on `env.unwrapped`.
        """
        if not isinstance(state, State):
            raise InputError(f"restore_state takes what save_state gave, not {state!r}.")
        self.np_random = deepcopy(state.rng)
        self.reset(options=state.options)
        for action in state.actions:
            self.step(action)

    def _note_reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        """Seeds the env, as `gym.Env.reset` does."""
        gym.Env.reset(self, seed=seed)
        self._start = State(deepcopy(self.np_random), deepcopy(options))
        self._actions_taken: list[Any] = []

    def _note_step(self, action: Any) -> None:
        self._actions_taken.append(np.array(action))
