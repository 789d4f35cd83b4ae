"""Moves the fingertip along straight lines. Every path passes `check` before the arm gets any of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..common.arrays import Array
from ..common.errors import UnsafeMotionError
from .clearance import clearance_of
from .devices import Arm
from .layout import Layout, inside
from .paths import ACCELERATION, line
from .robot import Robot

SWING_SPEED = 0.3  # rad/s, in joint space
HURRIED, RELAXED = 0.8, 0.6  # a leg that takes a joint past the first share of its speed limit is slowed to the second
TABLE_CLEARANCE = 0.002  # m, where the table's height and the finger's length are known exactly
SHAFT_RADIUS_SHARE = 0.4  # of the tip's: thin, so that the tip touches a round object first


@dataclass(frozen=True)
class Tool:
    """A rigid finger on the flange: a ball on a thinner shaft. Sizes are in metres."""

    length: float  # from the flange to the ball's centre
    tip_radius: float
    collar: float = 0.0  # of that length, which is thick, as a longer media flange is

    @property
    def shaft_radius(self) -> float:
        return SHAFT_RADIUS_SHARE * self.tip_radius

    @property
    def free_length(self) -> float:
        """How far above the ball's centre an object may reach."""
        return self.length - self.collar


class Finger:
    """An arm that holds its tool upright. Places are the ball's centre (3,), in the arm's base frame.

    The ball stays `clearance` metres above the layout's table.
    """

    def __init__(self, arm: Arm, robot: Robot, tool: Tool, layout: Layout, clearance: float = TABLE_CLEARANCE) -> None:
        self.arm, self.robot, self.tool, self.layout = arm, robot, tool, layout
        self._clearance = clearance
        self.body = clearance_of(robot, tool.length, tool.tip_radius)

    @property
    def lowest(self) -> float:
        """The least height of the tip's centre."""
        return self.layout.table_height + self.tool.tip_radius + self._clearance

    def tips(self, path: Array) -> Array:
        """The places (n, 3) along a joint path."""
        return self.robot.tip_positions(path, self.tool.length)

    def measured(self) -> Array:
        return self.tips(self.arm.joints()[None])[0]

    def commanded(self) -> Array:
        return self.tips(self.arm.set_point()[None])[0]

    def stroke(self, start: Array, end: Array, speed: float, acceleration: float = ACCELERATION) -> Array:
        """The joint path of a straight line at exactly `speed`. It includes the starting point."""
        return self.robot.upright_joints(line(start, end, speed, self.robot.period, acceleration), self.tool.length)

    def route(self, *corners: Array) -> Array:
        """The joint path through `corners`, stopping at each, slowed wherever a joint would be too fast."""
        legs = []
        for start, end in pairwise(corners):
            leg = self.stroke(start, end, self.layout.travel_speed)
            share = self.robot.speed_share(leg)
            if share > HURRIED:
                leg = self.stroke(start, end, self.layout.travel_speed * RELAXED / share)
            legs.append(leg)
        return np.vstack(legs)

    def swing(self, start: Array, end: Array) -> Array:
        """A slow joint path between two sets of angles, on which the tip keeps under the travel speed."""
        period = self.robot.period
        steps = np.diff(self.tips(line(start, end, SWING_SPEED, period)), axis=0)
        fastest = np.linalg.norm(steps, axis=1).max() / period
        slowing = max(1.05 * fastest / self.layout.travel_speed, 1)  # with 5% to spare, as the ramps shift
        return line(start, end, SWING_SPEED / slowing, period)

    def check(self, path: Array) -> None:
        """Raises `UnsafeMotionError` unless the whole joint path is inside every limit."""
        self.robot.check(path)
        tips = self.tips(path)
        if not inside(tips, self.layout.workspace).all():
            raise UnsafeMotionError("The path takes the fingertip out of the workspace.")
        # A real arm can come to rest a hair too low, and must still be allowed to rise.
        floor = min(max(tips[0, 2], self.lowest - TABLE_CLEARANCE / 2), self.lowest)
        if tips[:, 2].min() < floor - 1e-6:
            raise UnsafeMotionError("The path takes the fingertip too close to the table.")
        self.body.check(path, float(self.layout.table_height), self.layout.obstacle_ranges)

    def start(self, path: Array) -> None:
        """Checks a joint path, begins it, and returns at once."""
        self.check(np.vstack([self.arm.set_point(), path]))
        self.arm.start(path)

    def follow(self, path: Array) -> None:
        """Checks a joint path, and returns at its end."""
        self.start(path)
        self.arm.wait()
