"""A stand-in for ros2_control's `joint_trajectory_controller`, which follows the rules in its manual and its source.

It interpolates linearly, as the real one does between points that have only positions.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...envs.common.arrays import Array
from ..ros2.node import seconds_of


class TrajectoryController:
    """It holds `joints` until its first trajectory."""

    def __init__(self, joint_names: Sequence[str], joints: Array) -> None:
        self._names = list(joint_names)
        self.hold(joints)

    def hold(self, joints: Array) -> None:
        self._times, self._rows = np.zeros(1), np.array([joints])

    def take(self, trajectory: Any, now: float, measured: Array) -> str:
        """Replaces the running trajectory, or returns why it refuses to. The sender is never told."""
        start = seconds_of(trajectory.header.stamp) or now
        times = start + np.array([seconds_of(point.time_from_start) for point in trajectory.points])
        if refusal := self._refusal(trajectory, times, now):
            return refusal
        order = [list(trajectory.joint_names).index(name) for name in self._names]
        self._times, self._rows = times, np.array([point.positions for point in trajectory.points])[:, order]
        if now < times[0]:
            self._times, self._rows = np.append(now, times), np.vstack([measured, self._rows])
        return ""

    def command(self, now: float) -> Array:
        return np.array([np.interp(now, self._times, angles) for angles in self._rows.T])

    def _refusal(self, trajectory: Any, times: Array, now: float) -> str:
        points = trajectory.points
        if sorted(trajectory.joint_names) != sorted(self._names):
            return f"its joints are not {', '.join(self._names)}"
        if not points:
            return "it has no points"
        if any(len(point.positions) != len(self._names) or len(point.effort) for point in points):
            return "a point lacks positions, or has efforts"
        if (np.diff(times) <= 0).any():
            return "its times do not rise"
        if times[-1] < now:
            return "it ends in the past"
        return "its last velocity is not zero" if any(points[-1].velocities) else ""
