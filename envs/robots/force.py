"""Force sensors: the interface of one, and how its channels relate to a force on the fingertip."""

from typing import NamedTuple, Protocol

import numpy as np

from ..common.arrays import Array
from .finger import Tool
from .robot import Robot

FORCE_SENSORS = ("wrist", "joints")
LEAST_ERROR = {"wrist": 0.02, "joints": 0.4}  # N: no push's mean force is taken to be surer than this


class Readings(NamedTuple):
    """A sensor's samples, oldest first."""

    times: Array  # (n,), on the world's clock
    joints: Array  # (n, joints): the arm's angles then
    values: Array  # (n, channels)


class Channels:
    """What a kind of sensor reads, for a force on the fingertip.

    A `wrist` sensor reads that force in the flange's frame, in newtons. `joints` read the external torques, `Jᵀ f`
    for the fingertip's Jacobian `J`, in Nm. That is the sign of a real iiwa's and of Drake's (Drake's issue 13374).

    Attributes:
        scale: (channels,): in proportion to each one's range, and so to its error.
        least_error: Of a push's mean force, in newtons.
    """

    def __init__(self, kind: str, robot: Robot, tool: Tool) -> None:
        self.kind, self._robot, self._tool = kind, robot, tool
        self.scale = np.ones(3) if kind == "wrist" else robot.torque_limits
        self.least_error = LEAST_ERROR[kind]

    def of(self, forces: Array, joints: Array) -> Array:
        """The exact values (n, channels), for forces (n, 3) in the base frame at these angles (n, joints)."""
        return np.matvec(self._gains(joints), forces)

    def forces(self, values: Array, joints: Array) -> Array:
        """The forces (n, 3) that explain the values best, by weighted least squares."""
        gains = self._gains(joints)
        if self.kind == "wrist":  # a rotation, which its transpose undoes
            return np.vecmat(values, gains)
        weighted = gains.mT / self.scale**2
        return np.linalg.solve(weighted @ gains, weighted @ values[..., None])[..., 0]

    def _gains(self, joints: Array) -> Array:
        """(n, channels, 3)"""
        if self.kind == "wrist":
            return self._robot.flange_poses(joints)[:, :3, :3].mT
        return self._robot.tip_jacobians(joints, self._tool.length).mT


class ForceSensor(Protocol):
    """A stream of samples. Its zero is arbitrary, and it feels the tool's own inertia."""

    @property
    def channels(self) -> Channels: ...

    def clear(self) -> None:
        """Drops the samples that have not been read."""

    def read(self) -> Readings:
        """The samples since the last `read` or `clear`."""
