"""The simulated arm: a path to follow, and Bullet's motors that follow it."""

from functools import partial

import numpy as np

from ..common.arrays import Array
from ..robots.devices import Clock
from ..robots.finger import Tool
from ..robots.paths import ramp_to_rest
from ..robots.robot import Robot
from .bodies.urdf import load_arm
from .bullet import Bullet, pybullet


class SimArm:
    """An `Arm` in Bullet. As time passes, the world either has it `drive` its motors, or `skip` along its path."""

    def __init__(self, robot: Robot, tool: Tool, clock: Clock) -> None:
        self._robot, self._tool, self._clock = robot, tool, clock
        self._row = self._last_row = 0

    def load(self, bullet: Bullet, angles: Array) -> None:
        """Starts afresh, at rest at these angles, in a newly cleared world."""
        self._bullet = bullet
        self.id = load_arm(bullet, self._robot, self._tool)
        every_joint = range(bullet.getNumJoints(self.id))
        self._joints = [
            joint for joint in every_joint if bullet.getJointInfo(self.id, joint)[2] != pybullet.JOINT_FIXED
        ]
        self.finger_link = self._joints[-1]
        self._set_motors = partial(
            bullet.setJointMotorControlArray,
            self.id,
            self._joints,
            pybullet.POSITION_CONTROL,
            positionGains=[1.0] * len(self._joints),
            forces=self._robot.torque_limits.tolist(),
        )
        self._take_path(angles[None])
        self._driven = False  # whether Bullet's arm is where the path is

    def joints(self) -> Array:
        if not self._driven:
            return self.set_point()
        return np.array([state[0] for state in self._bullet.getJointStates(self.id, self._joints)])

    def set_point(self) -> Array:
        return self._path[self._row]

    def start(self, path: Array) -> None:
        self._take_path(np.vstack([self.set_point(), path]))

    def wait(self) -> None:
        self._clock.sleep((self._last_row - self._row) * self._robot.period)

    def stop(self) -> None:
        self.start(ramp_to_rest(self._path[self._row :], self._robot.period))
        self.wait()

    def close(self) -> None:
        """The world owns the connection to Bullet."""

    @property
    def moving(self) -> bool:
        return self._row < self._last_row

    @property
    def tip(self) -> Array:
        """The fingertip's commanded place (3,)."""
        return self._tips[self._row]

    def set_point_in(self, ticks: int) -> Array:
        return self._path[min(self._row + ticks, self._last_row)]

    def set_points_ahead(self, ticks: int) -> Array:
        """Those (ticks, joints) at the end of each of the next ticks."""
        return self._path.take(np.arange(self._row + 1, self._row + ticks + 1), axis=0, mode="clip")

    def tips_ahead(self, ticks: int) -> Array:
        """The fingertip's commanded places (n, 3) now and for this many ticks, or until the path ends."""
        return self._tips[self._row : self._row + ticks + 1]

    def skip(self, ticks: int) -> None:
        """Goes on along the path without Bullet."""
        self._row = min(self._row + ticks, self._last_row)
        self._driven = False

    def drive(self, ticks: int) -> None:
        """Sets the motors for a step of Bullet that lasts this many ticks."""
        if not self._driven:
            self._catch_up()
        if self._row < self._last_row:
            self._row = min(self._row + ticks, self._last_row)
            self._set_motors(targetPositions=self._path[self._row].tolist())

    def _catch_up(self) -> None:
        """Puts Bullet's arm where the path is, at the path's speed."""
        angles = self.set_point()
        speeds = (self.set_point_in(1) - angles) / self._robot.period
        self._bullet.resetJointStatesMultiDof(self.id, self._joints, angles[:, None].tolist(), speeds[:, None].tolist())
        self._set_motors(targetPositions=angles.tolist())
        self._driven = True

    def _take_path(self, path: Array) -> None:
        self._path = path
        self._row = 0
        self._last_row = len(path) - 1
        self._tips = self._robot.tip_positions(path, self._tool.length)
