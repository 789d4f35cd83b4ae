"""Two policies to measure others against: one that never adapts, and one that knows the answer."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from scipy.special import softmax

from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.probe import spaces
from ..belief import Beliefs
from ..mechanics.belief import PropertyBelief
from ..mechanics.choice import HEIGHT, LENGTH, SPEED, ends_outside
from ..models.model import Model
from .agent import Agent
from .min_ent import MinEnt

SIDE_ANGLES = np.radians(np.arange(180))


class FixedSequence(Agent):
    """Makes the same pushes in the object's frame, whatever they show, and starts again after the last.

    Args:
        model: As for `Agent`.
        env: As for `Agent`.
        seed: As for `Agent`.
        sequence: Indices of `actions`. For free pushes, pairs: the direction in degrees from the object's long side,
            and the position across it. Where the zone has no room for one, its line is pushed from the other end.
        **options: As for `Agent`.
    """

    def __init__(
        self, model: Model, env: gym.Env, seed: int | None = None, *, sequence: Sequence[Any], **options: Any
    ) -> None:
        super().__init__(model, env, seed, **options)
        if not len(sequence):
            raise InputError("The sequence needs at least one push.")
        self._sequence, self._env = sequence, env.unwrapped
        self._made = 0
        self._long_sides: dict[int, float] = {}  # by the outline's number, as each has a frame of its own

    def reset(self, prior: Any = None) -> None:
        super().reset(prior)
        self._made, self._long_sides = 0, {}

    def costs(self, beliefs: Beliefs) -> Array:
        """(episodes, actions): 0 for the action that is due, and 1 for the others."""
        due = self._sequence[beliefs.measured.shape[1] % len(self._sequence)]
        return np.tile(np.arange(len(self.actions)) != due, (beliefs.episodes, 1))

    def act(self) -> Any:
        belief = self.belief
        if not isinstance(belief, PropertyBelief):
            return super().act()
        widths = np.ptp(belief.outline @ [-np.sin(SIDE_ANGLES), np.cos(SIDE_ANGLES)], axis=0)
        long_side = self._long_sides.setdefault(belief.outline_number, SIDE_ANGLES[widths.argmin()])
        turn, position = self._sequence[self._made % len(self._sequence)]
        self._made += 1
        direction = np.degrees(long_side + belief.pose[2]) + turn
        ends = [(direction, position), (direction + 180, -position)]
        pushes = np.array([((angle + 180) % 360 - 180, across, HEIGHT, SPEED, LENGTH) for angle, across in ends])
        env: Any = self._env
        commands = spaces.as_command(pushes[ends_outside(belief, pushes, env.zone).argsort(stable=True)])
        return next((command for command in commands if env.can_push(command)), commands[0])


class Oracle(MinEnt):
    """Knows the truth, and chooses the push that should best show it. Its belief learns from the pushes alone.

    It does not know a push's noise beforehand, so it is a guide to what choosing can gain, and no strict bound.
    """

    _truth: dict[str, Any] | None = None

    def reveal(self, info: dict[str, Any]) -> None:
        """Takes the truth from the `info` of each `reset` and `step`."""
        self._truth = info

    def costs(self, beliefs: Beliefs) -> Array:
        """(episodes, actions): the surprisal of the true class, or the entropy if pushes are imagined on the truth."""
        if self._truth is None:
            raise InputError("An Oracle needs the truth. Give `reveal` each info, as the suite does.")
        if isinstance(beliefs, PropertyBelief):
            return self.binding.expected_entropy(beliefs, centre=self._truth["true_centre_of_mass_m"])
        return super().costs(beliefs)

    def _costs(self, log_weights: Array) -> Array:
        assert self._truth
        label = self.model.classes.index(self._truth["object"])
        return self._table.expected_surprisal(softmax(log_weights, axis=1), label)
