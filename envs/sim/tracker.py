"""Follows the simulated object: where it is, whether it rests, and how long the finger will stay clear of it."""

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from ..robots.layout import Bounds
from .tabletop import Tabletop

NEAR = 0.0015  # m from the object at which the motors take over: just beyond Bullet's collision margin
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
# The outward normals (3, 49) of an upright prism's sides, and of its top.
_NORMALS = np.vstack([np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES]), (0, 0, 1)]).T.copy()


class ObjectTracker:
    def __init__(self, tabletop: Tabletop, tip_radius: float, edges: Bounds) -> None:
        self._tabletop, self._margin, self._edges = tabletop, tip_radius + NEAR, edges
        self.note_placed()

    @property
    def pose(self) -> Array:
        """The base-from-body transform (4, 4)."""
        return self._tabletop.pose(self.state)

    @property
    def at_rest(self) -> bool:
        return self._prism is not None

    @property
    def fallen_off(self) -> bool:
        """Bullet's table is an endless plane, so its edge is enforced here."""
        x, y, _ = self.state[0]
        (x_min, x_max), (y_min, y_max) = self._edges
        return not (x_min < x < x_max and y_min < y < y_max)

    def note_placed(self) -> None:
        """The object has been put somewhere, and may not rest there yet."""
        self.state = self._tabletop.state()
        self._prism: Array | None = None

    def note_stepped(self) -> None:
        """Bullet has been stepped."""
        self.note_placed()
        if self._tabletop.is_still() or self.fallen_off:
            self._prism = _prism_around(self._tabletop.body.outline, self.pose, self._margin)

    def clear_tips(self, tips: Array) -> int:
        """How many of these places (n, 3) of the fingertip, from the first on, leave a resting object alone."""
        return 0 if self._prism is None else _count_outside(tips, self._prism)


@compiled(fastmath=True)
def _prism_around(corners: Array, pose: Array, margin: float) -> Array:
    """How far the posed corners reach along each of `_NORMALS`, plus a margin."""
    normals = pose[:3].T @ _NORMALS  # in the body's frame; the fourth row is the body's own offset
    reaches = np.full(_NORMALS.shape[1], -1e9)
    for corner in corners:
        for side in range(len(reaches)):
            reach = corner[0] * normals[0, side] + corner[1] * normals[1, side] + corner[2] * normals[2, side]
            reaches[side] = max(reaches[side], reach)
    return reaches + normals[3] + margin


@compiled()
def _count_outside(tips: Array, prism: Array) -> int:
    """How many of the tips come before the first that is inside the prism."""
    side = 0  # the side that one tip is beyond nearly always serves for the next
    for row in range(len(tips)):
        x, y, z = tips[row, 0], tips[row, 1], tips[row, 2]
        for _ in range(len(prism)):
            if x * _NORMALS[0, side] + y * _NORMALS[1, side] + z * _NORMALS[2, side] > prism[side]:
                break
            side = (side + 1) % len(prism)
        else:
            return row
    return len(tips)
