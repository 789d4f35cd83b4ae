"""Says whether an arm is doing what it was told. Every driver is held to this one rule."""

from collections import deque

import numpy as np

from ...envs.cell.tables import Limits
from ...envs.common.arrays import Array
from ...envs.robots.robot import Robot

LAG = 0.1  # s that an arm may trail its commands
TORQUE_WINDOW = 0.02  # s over which torque is averaged, since the first tap on an object is a spike


class MotionMonitor:
    """Takes an arm's measurements, which come every `interval` seconds."""

    def __init__(self, robot: Robot, limits: Limits, interval: float) -> None:
        self._robot, self._limits = robot, limits
        self._torques: deque[Array] = deque(maxlen=max(round(TORQUE_WINDOW / interval), 1))

    def note_torques(self, torques: Array) -> None:
        """The external torques (joints,), in Nm."""
        self._torques.append(torques)

    @property
    def torques(self) -> Array:
        """Their recent mean (joints,); zeros before the first."""
        return np.mean(self._torques, axis=0) if self._torques else np.zeros(len(self._robot.joint_names))

    def breach(self, joints: Array, set_points: Array | None, slack: float = 0.0) -> str:
        """Why the arm must stop, or nothing.

        Args:
            joints: The measured angles (joints,).
            set_points: Those (n, joints) of which it must be near one; None before it has been commanded.
            slack: Radians to allow beyond the limit of following error.
        """
        torques = self.torques
        if not np.isfinite([joints, torques]).all():
            return "the arm's status holds NaN"
        shares = abs(torques) / self._limits.external_torque
        if shares.max() > 1:
            worst = shares.argmax()
            return f"external torque of {torques[worst]:.1f} Nm on {self._robot.joint_names[worst]}"
        if set_points is None:
            return ""
        error = distances_to(set_points, joints).min()
        if error > self._limits.following_error + slack:
            return f"following error of {error:.3f} rad: the arm is blocked, or its driver ignores commands"
        return ""


def distances_to(set_points: Array, joints: Array) -> Array:
    """For each set point, the largest difference in any joint."""
    return abs(set_points - joints).max(axis=1)
