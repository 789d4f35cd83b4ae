"""Where things stand around the arm, in metres in its base frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..common.arrays import Array
from .robot import Robot

Bounds = tuple[tuple[float, float], tuple[float, float]]
"""(x_min, x_max), (y_min, y_max)"""
Box = tuple[tuple[float, float], tuple[float, float], tuple[float, float]]
"""The same, and (z_min, z_max)"""

USUAL_TABLE: Bounds = ((-0.25, 1.25), (-0.5, 0.9))
TABLE_MARGIN = 0.15  # m around the watched area
LOWEST_PARK = 0.38  # m above the table: clear of all that perception looks at
HOME_SCATTER = 0.02  # m each way, as of a person who sets the object down


@dataclass(frozen=True)
class Layout:
    """The defaults are the simulator's cell."""

    table_height: float = 0.0
    home: tuple[float, float] = (0.6, -0.1)  # where an object is put back
    zone: Bounds = ((0.5, 0.7), (-0.2, 0.2))  # an object that is seen outside is put back
    watched: Bounds = ((0.2, 1.05), (-0.35, 0.7))  # perception ignores the rest
    workspace: Bounds = ((0.3, 0.82), (-0.4, 0.4))  # the fingertip never leaves it
    park: tuple[float, float, float] = (0.5, 0.0, 0.45)  # the fingertip, out of the camera's way
    travel_speed: float = 0.25  # m/s, while not pushing
    obstacles: tuple[Box, ...] = ()  # no link comes near them, and what the camera sees in them is not the object

    @cached_property
    def obstacle_ranges(self) -> Array:
        """(n, 3, 2)"""
        return np.array(self.obstacles, dtype=float).reshape(-1, 3, 2)

    @cached_property
    def table(self) -> Bounds:
        """The edges of a simulated table."""
        x, y = (
            (min(low, round(watched[0] - TABLE_MARGIN, 3)), max(high, round(watched[1] + TABLE_MARGIN, 3)))
            for (low, high), watched in zip(USUAL_TABLE, self.watched, strict=True)
        )
        return x, y

    def shifted(self, metres: float) -> "Layout":
        """With every place that much farther along x."""

        def moved(x: float) -> float:
            return round(x + metres, 3)

        def moved_bounds(bounds: Bounds) -> Bounds:
            (low, high), y = bounds
            return (moved(low), moved(high)), y

        return replace(
            self,
            home=(moved(self.home[0]), self.home[1]),
            zone=moved_bounds(self.zone),
            watched=moved_bounds(self.watched),
            workspace=moved_bounds(self.workspace),
            park=(moved(self.park[0]), *self.park[1:]),
        )

    def parked(self, robot: Robot, finger_length: float) -> Array:
        """The joint angles at `park`."""
        return robot.upright_joints(np.array([self.park]), finger_length)[0]


def inside(points: Array, bounds: Bounds, margin: float = 0.0) -> Array:
    """Whether each point (..., 2 or 3) lies within the bounds or this margin beyond, seen from above."""
    (x_min, x_max), (y_min, y_max) = bounds
    x, y = points[..., 0], points[..., 1]
    return (x >= x_min - margin) & (x <= x_max + margin) & (y >= y_min - margin) & (y <= y_max + margin)
