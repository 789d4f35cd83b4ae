"""`pushsense/Replay-v0`: the push loop on recorded effects."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, require_known, require_known_arguments
from ..common.names import as_name
from ..task import spaces
from ..task.record import FAILURE_OF_ENDING, Ending, PushRecord
from ..task.restoring import Restorable
from ..task.senses import FORCE_NAMES, LOOK_NAMES, Senses, as_senses
from ..task.spaces import Observation
from ..task.vector import Batch, NativeVectorEnv
from .menu import action_menu, nearest_actions
from .push_log import PushLog
from .sampler import NO_ROW, RowSampler, look_sampler

NO_READING = "recorded push gave no reading"
NO_RECORD = "no recorded push for this object and action"


class ReplayEnv(Restorable):
    """The push task on a log: each step draws a recorded push of the hidden object, with replacement.

    It has the loop of `PushEnv`, needs no simulator, and takes any action and effect columns.

    **Actions.** `Discrete(n)`: an index into `actions`.

    **Observations.** A dictionary, in the log's units:

    - `action` (action columns,): that of the recorded push, which may differ a little from the one asked for.
    - `effect` (effect columns,): zeros without a reading.
    - `ending`: an `Ending`, as the log's column `failure` gives it: 1 toppled, 2 left the view, 3 did not move, else 0.
    - `measured`: 1 if the push gave a reading.
    - `pushes` (1,): how many this episode has had; 0 marks a reset.
    - With senses, those of `PushEnv`. Each push is drawn with its own `look_before`, as if the object had been put
      back. So `look` is that of a random push at a reset, and zeros after it.

    **Info.** What an agent must not see: `object`; `failure`, why there was no reading; and `row`, the push's index in
    the log, or -1 if it has none for this object and action.

    **Rewards and episodes.** The reward is 0, and `gym.make` truncates an episode after 30 pushes. `reset` hides a
    random object, or the one in `options={"object": name}`.

    Args:
        log: A CSV file or a `PushLog`; the built-in log by default.
        columns: Maps the file's column names to ours, as in `PushLog.read`.
        bins: Cuts each action column into this many bins. By default, actions that repeat are offered as they are,
            and others are cut into at most 32 groups.
        actions: (n, action columns), the actions to offer instead. A push counts for the nearest.
        render_mode: `rgb_array` gives the last push in words, as a picture.
        senses: Any of `look` and `force` that the log has. Without them, the replay is blind.

    Attributes:
        objects: The names of the log's objects, sorted.
        actions: (n, action columns), the actions on offer.
        action_names: As in the log.
        effect_names: As in the log.
        settings: As in the log.
        on_hardware: As in the log.

    Raises:
        InputError: The log cannot be read, an argument is unknown, or `bins` makes over 500 actions. From `reset` or
            `step`: the object or the action is unknown.
    """

    metadata = spaces.RENDERING

    def __init__(
        self,
        log: PushLog | str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        bins: int | None = None,
        actions: Any = None,
        render_mode: str | None = None,
        senses: Senses = (),
        **unknown: object,
    ) -> None:
        require_known_arguments(unknown, ("log", "columns", "bins", "actions", "senses"))
        if render_mode is not None:
            require_known("render mode", [render_mode], self.metadata["render_modes"])
        self.render_mode = render_mode
        if log is None:
            log = PushLog.builtin(senses)
        elif not isinstance(log, PushLog):
            log = PushLog.read(log, columns)

        self.senses = as_senses(senses)
        log.require_senses(self.senses)
        self.look_names, self.force_names = LOOK_NAMES, FORCE_NAMES
        self.force_error = float(np.nanmedian(log.forces[:, -1])) if "force" in self.senses else 0.0
        self.objects = log.classes
        self.settings = dict(log.settings)
        self.on_hardware = log.on_hardware
        self.action_names = log.action_names
        self.effect_names = log.effect_names
        if actions is None:
            self.actions, action_of_row = action_menu(log, bins)
        else:
            self.actions, action_of_row = nearest_actions(log, actions)
        self.action_space = gym.spaces.Discrete(len(self.actions))
        observable_actions = np.vstack([log.actions, self.actions])
        self.observation_space = spaces.observation_space(observable_actions, log.effects[log.measured], self.senses)

        shape = (len(self.objects), len(self.actions))
        self.sampler = RowSampler(np.arange(len(log)), log.labels, action_of_row, shape)
        # Each ends in one more row, of zeros, which `NO_ROW` picks.
        effects = np.where(log.measured[:, None], log.effects, 0)
        self.row_actions = np.vstack([log.actions, np.zeros(len(self.action_names))])
        self.row_effects = np.vstack([effects, np.zeros(len(self.effect_names))])
        self.row_measured = np.append(log.measured, False).astype(np.int64)
        self.row_endings = np.append(log.endings, Ending.USUAL)
        self.row_failures = np.append(_failures(log), NO_RECORD)
        self._row_looks, self._row_forces = (
            np.pad(np.nan_to_num(values), [(0, 1), (0, 0)]) for values in (log.looks, log.forces)
        )
        self._look_sampler = look_sampler(log, np.arange(len(log)))

        self._label: int | None = None  # of the hidden object
        self._pushes = 0

    def label_in(self, options: Mapping[str, Any] | None) -> int | None:
        """The index of the object that the options of `reset` ask for, or None if they ask for none."""
        require_known("option", options or {}, ("object",))
        if not options:
            return None
        name = as_name(options["object"])
        require_known("object", [name], self.objects)
        return self.objects.index(name)

    def sensations(self, rows: Array | int) -> Observation:
        """The keys that the senses add to the observations of these rows."""
        values = {}
        if "look" in self.senses:
            values["look_before"] = self._row_looks.take(rows, axis=0)
            values["look"] = np.zeros_like(values["look_before"])
        if "force" in self.senses:
            values["force"] = self._row_forces.take(rows, axis=0)
        return values

    def first_looks(self, labels: Array | int, rng: np.random.Generator) -> Observation:
        """The key `look` at a reset, if there is that sense."""
        if "look" not in self.senses:
            return {}
        rows = self._look_sampler.draw(labels, 0, rng.random(np.shape(labels)))
        return {"look": self._row_looks.take(rows, axis=0)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Hides an object, and returns an observation of zeros, apart from any `look`, with its `info`."""
        label = self.label_in(options)
        self._note_reset(seed, options)
        self._label = int(self.np_random.integers(len(self.objects))) if label is None else label
        self._pushes = 0
        observation = PushRecord(self.row_actions[NO_ROW]).observation(0, len(self.effect_names))
        observation |= self.sensations(NO_ROW) | self.first_looks(self._label, self.np_random)
        self._shown = observation
        return observation, {"object": self.objects[self._label], "failure": "", "row": NO_ROW}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Draws a push for this action. Returns the observation, a reward of 0, two falses and the `info`."""
        if self._label is None:
            raise gym.error.ResetNeeded("Call env.reset() before env.step().")
        asked = spaces.parameters_of(action, self.action_space, self.actions)
        row = int(self.sampler.draw(self._label, np.asarray(action).item(), self.np_random.random()))
        self._note_step(action)
        self._pushes += 1
        if row == NO_ROW:
            push = PushRecord(asked, failure=NO_RECORD)
        elif self.row_measured[row]:
            push = PushRecord(self.row_actions[row], self.row_effects[row])
        else:
            push = PushRecord(self.row_actions[row], failure=self.row_failures[row])
        info = {"object": self.objects[self._label], "failure": push.failure, "row": row}
        self._shown = push.observation(self._pushes, len(self.effect_names)) | self.sensations(row)
        return self._shown, 0.0, False, False, info

    def render(self) -> Any:
        from ..task.sketch import sketch_record  # on demand, as it loads OpenCV

        return self.render_mode and sketch_record(self._shown, self.action_names, self.effect_names)


class ReplayVectorEnv(NativeVectorEnv):
    """Many replays in one array operation."""

    def __init__(self, num_envs: int, max_episode_steps: int = spaces.EPISODE_PUSHES, **arguments: Any) -> None:
        self._single = single = ReplayEnv(**arguments)
        super().__init__(num_envs, max_episode_steps, single.action_space, single.observation_space)
        self.objects, self.settings, self.on_hardware = single.objects, single.settings, single.on_hardware
        self.senses, self.force_error = single.senses, single.force_error
        self.actions, self.action_names, self.effect_names = single.actions, single.action_names, single.effect_names
        self._names = np.array(single.objects, dtype=object)
        self._labels = np.zeros(num_envs, int)  # of the hidden objects

    def every_row(self) -> Observation:
        """The observation for each value of `info["row"]`, with -1 last."""
        return self._observations(np.arange(len(self._single.row_measured)))

    def _begin(self, rows: Array, options: dict[str, Any]) -> Batch:
        label = self._single.label_in(options)
        labels = self.np_random.integers(len(self.objects), size=len(rows))
        if label is not None:
            labels[:] = label
        self._labels[rows] = labels
        none = np.full(len(rows), NO_ROW)
        info = {"object": self._names[labels], "failure": np.full(len(rows), "", object), "row": none}
        return self._observations(none) | self._single.first_looks(labels, self.np_random), info

    def _push(self, actions: Array) -> Batch:
        rows = self._single.sampler.draw(self._labels, actions, self.np_random.random(self.num_envs))
        observation, unrecorded = self._observations(rows), rows == NO_ROW
        observation["action"][unrecorded] = self.actions[actions[unrecorded]]
        info = {"object": self._names[self._labels], "failure": self._single.row_failures[rows], "row": rows}
        return observation, info

    def _require_valid(self, actions: Array) -> None:
        count = len(self.actions)
        is_one_integer_each = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not is_one_integer_each or ((actions < 0) | (actions >= count)).any():
            raise InputError(f"Unknown actions {actions!r}. Valid: {self.num_envs} integers from 0 to {count - 1}.")

    def _observations(self, rows: Array) -> Observation:
        observation = {
            "action": self._single.row_actions.take(rows, axis=0),
            "effect": self._single.row_effects.take(rows, axis=0),
            "ending": self._single.row_endings[rows],
            "measured": self._single.row_measured[rows],
        }
        return observation | self._single.sensations(rows)


def _failures(log: PushLog) -> Array:
    """(pushes,): why each gave no reading, as text that is empty if it gave one."""
    by_ending = np.array([str(FAILURE_OF_ENDING.get(ending, NO_READING)) for ending in Ending], dtype=object)
    return np.where(log.measured, "", by_ending[log.endings])
