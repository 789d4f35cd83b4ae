"""A small network that scores free pushes. examples/learn_to_probe.py trains it."""

import json
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ...assets import LEARNED_POLICY
from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.probe import spaces
from ..belief import Beliefs
from ..mechanics.belief import DIRECTIONS_DEG, PropertyBelief
from ..mechanics.choice import CANDIDATES, LENGTH, POSITIONS, ends_outside
from ..models.model import Model
from .agent import Agent
from .failures import may_be_tried

FEATURES = 14
# In these units, each feature is of the order of one.
SCALE, USUAL_SPREAD, USUAL_WIDTH = 0.03, 0.01, 0.1  # m
USUAL_KNOWN = (5, 5, 1, 3)  # the summary's last four
TWICE_COS_30 = 1.73
COMMANDS = spaces.as_command(CANDIDATES)

_DIRECTION = np.repeat(np.arange(len(DIRECTIONS_DEG)), len(POSITIONS))  # of each candidate
_COS, _SIN = np.cos(np.radians(CANDIDATES[:, 0])), np.sin(np.radians(CANDIDATES[:, 0]))
# Which of the summary's reaches lie to each candidate's left and right, behind it, and 30° either side of that.
_REACHES = 5 + (_DIRECTION + np.array([3, -3, 6, 5, 7])[:, None]) % len(DIRECTIONS_DEG)
# These turn a covariance's xx, xy and yy into its variances across and along each candidate, and their covariance.
_ACROSS = np.array([_SIN**2, -2 * _SIN * _COS, _COS**2])
_ALONG = np.array([_COS**2, 2 * _SIN * _COS, _SIN**2])
_BOTH = np.array([-_SIN * _COS, _COS**2 - _SIN**2, _SIN * _COS])


def features(summaries: Array, zone: Array, tip_radius: float) -> Array:
    """(..., candidates, `FEATURES`): summaries (..., 21) of beliefs, as each candidate push would meet them."""
    centre, covariance, known = summaries[..., :2], summaries[..., 2:5], summaries[..., 17:]
    left, right, behind, behind_left, behind_right = np.moveaxis(summaries[..., _REACHES], -2, 0)
    lever = spaces.across(left, -right, CANDIDATES[:, 1], tip_radius)
    across, along = (np.sqrt(covariance @ turn + 1e-8) for turn in (_ACROSS, _ALONG))
    correlation = covariance @ _BOTH / (across * along)
    end_x, end_y = centre[..., :1] + LENGTH * _COS, centre[..., 1:] + LENGTH * _SIN
    (x_middle, y_middle), (x_room, y_room) = zone.mean(axis=1), (zone[:, 1] - zone[:, 0]) / 2
    outside = np.maximum(abs(end_x - x_middle) - x_room, abs(end_y - y_middle) - y_room)
    side = np.sign(lever)  # a push and its mirror image are alike

    columns = (
        abs(lever) / SCALE,
        behind / SCALE,
        (behind_left + behind_right - TWICE_COS_30 * behind) / SCALE,  # how flat the pushed side is
        side * (behind_left - behind_right) / SCALE,  # and how it slants
        outside / SCALE,
        np.log(across / USUAL_SPREAD),
        np.log(along / USUAL_SPREAD),
        side * correlation,
        side * CANDIDATES[:, 1],
        (left + right) / USUAL_WIDTH,
    )
    described = np.empty((*lever.shape, FEATURES), np.float32)
    for column, values in enumerate(columns):
        described[..., column] = values
    described[..., len(columns) :] = known[..., None, :] / USUAL_KNOWN
    return described


class Learned(Agent):
    """Takes the free push that a network scores highest. It asks the env nothing, so it decides very quickly.

    Args:
        model: A `MechanicsModel`.
        env: One with free pushes.
        seed: As for `Agent`.
        weights: A JSON file with each layer's matrix and bias. By default, ours.
        **options: As for `Agent`.
    """

    def __init__(
        self,
        model: Model,
        env: gym.Env,
        seed: int | None = None,
        *,
        weights: str | Path = LEARNED_POLICY,
        **options: Any,
    ) -> None:
        super().__init__(model, env, seed, **options)
        if not isinstance(self.belief, PropertyBelief):
            raise InputError("Learned is for a MechanicsModel and free pushes.")
        self._zone = env.unwrapped.zone  # type: ignore[attr-defined]
        self._tip_radius = self.belief.tip_radius
        self._layers = _read_layers(Path(weights))

    def costs(self, beliefs: Beliefs) -> Array:
        """(1, actions): the network's scores, negated."""
        values = features(beliefs.summary, self._zone, self._tip_radius)  # type: ignore[attr-defined]
        *hidden, (last, _) = self._layers
        for matrix, bias in hidden:
            values = np.tanh(values @ matrix.T + bias)
        return -last @ values.T

    def act(self) -> Any:
        """The best push among those that leave the object in the zone, as for any agent, but with no check of reach."""
        must_wait = ~may_be_tried(self._failures.counts)[0]
        order = np.lexsort([self.costs(self.belief)[0], ends_outside(self.belief, CANDIDATES, self._zone), must_wait])
        return COMMANDS[order[0]].copy()


def _read_layers(path: Path) -> list[tuple[Array, Array]]:
    try:
        layers = [
            (np.array(matrix, np.float32), np.array(bias, np.float32)) for matrix, bias in json.loads(path.read_bytes())
        ]
        sizes = [FEATURES, *(len(bias) for _, bias in layers)]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read a network from {path}: {error}") from error
    if sizes[-1] != 1 or [matrix.shape for matrix, _ in layers] != list(zip(sizes[1:], sizes, strict=False)):
        raise InputError(f"The layers in {path} do not lead from {FEATURES} features to one score.")
    return layers
