"""`pushsense/ProbeFast-v0`."""

from typing import Any

import gymnasium as gym
import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, require_known, require_known_arguments
from ..common.validation import require_between
from ..robots.force import LEAST_ERROR
from ..task.restoring import Restorable
from ..task.senses import FORCE_NAMES, LOOK_NAMES, SENSES
from ..task.settings import PushSettings
from ..task.sketch import sketch_free_push
from ..task.spaces import (
    EFFECT_NAMES,
    EFFECT_RANGE,
    EPISODE_PUSHES,
    RENDERING,
    Observation,
    observation_space,
    parameters_of,
)
from ..task.vector import Batch, NativeVectorEnv
from . import spaces
from .fast_cells import LAYOUT, FastCells

MOST_ENVS = 200_000  # about a gigabyte


class _Described:
    """What both envs say of themselves, as `Probe-v0` does."""

    objects = (spaces.CONTAINER,)
    actions, action_names, effect_names = spaces.ACTION_RANGE, spaces.ACTION_NAMES, EFFECT_NAMES
    senses, look_names, force_names, force_error = SENSES, LOOK_NAMES, FORCE_NAMES, LEAST_ERROR["wrist"]
    settings = PushSettings().recorded()
    zone = np.array(LAYOUT.zone)
    on_hardware = False
    _cells: FastCells | None = None

    def _started_cells(self) -> FastCells:
        if self._cells is None:
            raise gym.error.ResetNeeded("Call env.reset() first.")
        return self._cells


def _observation_space() -> gym.spaces.Dict:
    return observation_space(spaces.ACTION_RANGE, EFFECT_RANGE, SENSES, spaces.more_spaces(feels=True))


class ProbeFastEnv(_Described, Restorable):
    """`Probe-v0` on closed-form mechanics, with noise that is fitted to it, for training and for studies of coverage.

    It has the same actions, observations and `info`, and takes only `render_mode`. There is no arm or Bullet: the
    outline and the look are exact, and the object is always a sealed container. `gym.make_vec` gives a native vector
    env.
    """

    metadata = RENDERING

    def __init__(self, render_mode: str | None = None, **unknown: object) -> None:
        require_known_arguments(unknown, ())
        if render_mode is not None:
            require_known("render mode", [render_mode], self.metadata["render_modes"])
        self.render_mode = render_mode
        self.action_space, self.observation_space = spaces.action_space(), _observation_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draws a new container."""
        require_known("option", options or {}, ())
        self._note_reset(seed, options)
        self._cells, self._pushes = FastCells(1, self.np_random), 0
        return self._single(*self._cells.first_look())

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Makes one push. The reward is 0."""
        result = self._started_cells().push(parameters_of(action, self.action_space, self.actions)[None])
        self._note_step(action)
        self._pushes += 1
        observation, info = self._single(*result)
        return observation, 0.0, False, False, info

    def can_push(self, action: Any) -> bool:
        """Whether the push lies within the workspace."""
        return bool(self._started_cells().can_push(parameters_of(action, self.action_space, self.actions)[None]).item())

    def render(self) -> Any:
        """With `rgb_array`, the last push from above: (480, 480, 3), uint8."""
        return self.render_mode and sketch_free_push(self._shown, self.zone)

    def _single(self, observations: Observation, infos: dict[str, Any]) -> tuple[Observation, dict[str, Any]]:
        observation = {key: values[0] for key, values in observations.items()} | {"pushes": np.array([self._pushes])}
        self._shown = observation
        return observation, {key: values[0] if values.ndim > 1 else values.item() for key, values in infos.items()}


class ProbeFastVectorEnv(_Described, NativeVectorEnv):
    """Many of them in one array operation."""

    def __init__(
        self, num_envs: int, max_episode_steps: int = EPISODE_PUSHES, render_mode: None = None, **unknown: object
    ) -> None:
        require_known_arguments(unknown, ())
        require_between("num_envs", num_envs, 1, MOST_ENVS)
        if render_mode is not None:
            raise InputError('Only single envs render. Give make_vec vectorization_mode="sync".')
        super().__init__(num_envs, max_episode_steps, spaces.action_space(), _observation_space())

    def _begin(self, rows: Array, options: dict[str, Any]) -> Batch:
        require_known("option", options, ())
        fresh = FastCells(len(rows), self.np_random)
        if len(rows) == self.num_envs:
            self._cells = fresh
        else:
            self._started_cells().replace(rows, fresh)
        return fresh.first_look()

    def _push(self, actions: Array) -> Batch:
        return self._started_cells().push(spaces.as_parameters(actions))

    def _require_valid(self, actions: Array) -> None:
        are_numbers = actions.shape == self.action_space.shape and actions.dtype.kind in "iuf"
        if not (are_numbers and (abs(actions) <= 1).all()):
            raise InputError(f"Unknown actions {actions!r}. Valid: {self.num_envs} rows of 5 numbers from -1 to 1.")
