"""Inverse kinematics for any six- or seven-axis arm, by Newton's method.

The finger points down, and the flange turns with the tip's bearing from the base. One joint of seven stays where it
is. That leaves six equations in six angles, whose solutions are isolated, so a place always gets the same angles.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from .kinematics import link_poses, twist_jacobian

TOLERANCE = 1e-10  # m and rad
LONGEST_STEP = 0.2  # rad: a longer one could land on another branch
MOST_STEPS = 80


class NewtonIk(NamedTuple):
    rotations: Array  # (joints, 3, 3) and
    origins: Array  # (joints, 3): each joint in the link before it
    flange: Array  # (4, 4), in the last link
    working: Array  # (6,): the joints that move
    start: Array  # (joints,): angles on the wanted branch
    upright: Array  # (3, 3): the last link's axes at a bearing of zero

    def upright_joints(self, tips: Array, finger_length: float) -> Array:
        """Joint angles (n, joints) that hold the finger straight down at `tips` (n, 3); NaN out of reach."""
        return _solve(tips, finger_length, *self)


@compiled()
def _solve(
    tips: Array,
    finger_length: float,
    rotations: Array,
    origins: Array,
    flange: Array,
    working: Array,
    start: Array,
    upright: Array,
) -> Array:
    tip = flange[:3, 3] + finger_length * flange[:3, 2]
    joints = np.full((len(tips), len(start)), np.nan)
    for n in range(len(tips)):
        bearing = np.arctan2(tips[n, 1], tips[n, 0])
        cos, sin = np.cos(bearing), np.sin(bearing)
        axes = np.array(((cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0))) @ upright
        angles = start.copy()
        angles[0] += bearing * rotations[0, 2, 2]
        is_on_a_path = (
            n >= 2 and np.abs(joints[n - 1] - joints[n - 2]).sum() + np.abs(tips[n] - tips[n - 1]).sum() < 0.05
        )
        if is_on_a_path:
            angles = 2 * joints[n - 1] - joints[n - 2]
        for _ in range(MOST_STEPS):
            poses = link_poses(np.expand_dims(angles, 0), rotations, origins)[0]
            error = _error(poses[-1], tip, tips[n], axes)
            if np.abs(error).max() < TOLERANCE:
                if (poses[-1, :3, :3] * axes).sum() > 0:  # the error also vanishes half a turn away
                    joints[n] = angles
                break
            jacobian = twist_jacobian(poses, tip, working)
            step = np.linalg.solve(jacobian.T @ jacobian + 1e-12 * np.eye(6), jacobian.T @ error)
            angles[working] += step * min(LONGEST_STEP / np.abs(step).max(), 1.0)
    return joints


@compiled()
def _error(pose: Array, tip: Array, place: Array, axes: Array) -> Array:
    """(6,): the shift that takes the last link's `tip` to `place`, and the small turn that gives it these axes."""
    error = np.zeros(6)
    for row in range(3):
        error[row] = place[row] - pose[row, 3]
        a, b = (row + 1) % 3, (row + 2) % 3
        for k in range(3):
            error[row] -= pose[row, k] * tip[k]
            error[row + 3] += (pose[a, k] * axes[b, k] - pose[b, k] * axes[a, k]) / 2
    return error
