"""Actions and observations, as every pushsense env presents them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ..common.arrays import Array
from ..common.errors import InputError
from .senses import FORCE_NAMES, LARGEST_FORCE, LARGEST_LOOK, LOOK_NAMES

Observation = dict[str, Any]

EFFECT_NAMES = ("translation_mm", "rotation_deg", "forward_mm", "right_mm")
EFFECT_RANGE = np.array([(0, -180, -2000, -2000), (2000, 180, 2000, 2000)])
EPISODE_PUSHES = 30
RENDERING: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 2}  # a frame is a whole push
ENDING_COUNT = 4  # the members of `Ending`


def observation_space(
    actions: Array, effects: Array, senses: Sequence[str] = (), more: Mapping[str, spaces.Space] | None = None
) -> spaces.Dict:
    """The space that holds these rows of actions and effects, and the zeros that stand for none."""

    def box(rows: Array) -> spaces.Box:
        low, high = rows.min(axis=0, initial=0), rows.max(axis=0, initial=0)
        return spaces.Box(low, np.where(high > low, high, 1), dtype=np.float64)

    space = spaces.Dict(
        action=box(actions),
        effect=box(effects),
        ending=spaces.Discrete(ENDING_COUNT),
        measured=spaces.Discrete(2),
        pushes=spaces.Box(0, 2**31, (1,), np.int64),
    )
    if "look" in senses:
        for key in ("look", "look_before"):
            space[key] = spaces.Box(0, LARGEST_LOOK, (len(LOOK_NAMES),), np.float64)
    if "force" in senses:
        space["force"] = spaces.Box(-LARGEST_FORCE, LARGEST_FORCE, (len(FORCE_NAMES),), np.float64)
    for key, added in (more or {}).items():
        space[key] = added
    return space


def parameters_of(action: Any, space: spaces.Space, actions: Array) -> Array:
    """What a member of an action space stands for. A `Box` on [-1, 1] spans the range of `actions`."""
    given = np.asarray(action)
    if isinstance(space, spaces.Discrete):
        is_integer = given.size == 1 and given.dtype.kind in "iu"
        if not (is_integer and 0 <= given.item() < len(actions)):
            raise InputError(f"Unknown action {action!r}. Valid: the integers 0 to {len(actions) - 1}.")
        return actions[given.item()]
    is_numbers = given.shape == space.shape and given.dtype.kind in "iuf"
    if not (is_numbers and (abs(given) <= 1).all()):
        raise InputError(f"Unknown action {action!r}. Valid: {actions.shape[1]} numbers, each from -1 to 1.")
    return actions.min(axis=0) + (given.astype(float) + 1) / 2 * np.ptp(actions, axis=0)
