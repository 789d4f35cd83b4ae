"""Inverse kinematics in closed form, for arms that are built as Kukas are. It is far quicker than Newton's."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled

UP, SIDEWAYS = np.array([0, 0, 1.0]), np.array([0, 1.0, 0])
PLACING = {6: [0, 1, 2, 4], 7: [0, 1, 3, 5]}  # base, shoulder, elbow and wrist, by the number of joints


class PlanarIk(NamedTuple):
    """The arm as a base joint and three parallel ones: shoulder, elbow and wrist. All others stay at zero.

    Lengths are in metres. A pitch is a link's angle from the vertical, leaning outwards.
    """

    joint_count: int
    indices: Array  # (4,) of those joints
    signs: Array  # (4,): +1 where a joint turns about +z (the base) or +y (the others), with all joints at zero
    zeros: Array  # (3,): the upper arm's pitch, and the bends at elbow and wrist, with all joints at zero
    lengths: Array  # (5,): the shoulder's distance out and up, the upper arm, the forearm, and wrist to flange

    @classmethod
    def of(cls, zero_poses: Array, flange: Array) -> "PlanarIk | None":
        """From the poses of the links (joints + 1, 4, 4) and of the flange (4, 4), with all joints at zero.

        Returns None for an arm that is built otherwise.
        """
        joint_count = len(zero_poses) - 1
        indices = PLACING[joint_count]
        frames = zero_poses[np.add(indices, 1)]
        signs = np.append(frames[0, :3, 2] @ UP, frames[1:, :3, 2] @ SIDEWAYS)
        corners = np.vstack([frames[1:, :3, 3], flange[:3, 3]]) * (1, 0, 1)  # a joint may sit anywhere along its axis
        links = np.diff(corners, axis=0).round(9)  # to nanometres, which undoes the rounding errors of the chain
        pitches = np.arctan2(links[:, 0], links[:, 2])
        in_one_plane = np.allclose(abs(signs), 1) and np.allclose([*frames[0, :2, 3], flange[1, 3]], 0)
        points_away = np.allclose(flange[:3, 2], (np.sin(pitches[-1]), 0, np.cos(pitches[-1])))
        if not (in_one_plane and points_away):
            return None
        shoulder = corners[0, [0, 2]].round(9)
        lengths = np.append(shoulder, np.hypot(links[:, 0], links[:, 2]))
        return cls(joint_count, np.array(indices), signs.round(), np.diff(pitches, prepend=0), lengths)

    def upright_joints(self, tips: Array, finger_length: float) -> Array:
        """Joint angles (n, joints) that hold the finger straight down at `tips` (n, 3), elbow up; NaN out of reach."""
        return _solve(tips, finger_length, *self)


@compiled()
def _solve(
    tips: Array, finger_length: float, joint_count: int, indices: Array, signs: Array, zeros: Array, lengths: Array
) -> Array:
    shoulder_out, shoulder_height, upper_arm, forearm, wrist = lengths
    joints = np.zeros((len(tips), joint_count))
    for n in range(len(tips)):
        # The wrist joint, from the shoulder.
        out = np.sqrt(tips[n, 0] ** 2 + tips[n, 1] ** 2) - shoulder_out
        up = tips[n, 2] + finger_length + wrist - shoulder_height
        cos_elbow = (out**2 + up**2 - upper_arm**2 - forearm**2) / (2 * upper_arm * forearm)
        # The same point, along and across the upper arm.
        along = upper_arm + forearm * cos_elbow
        across = forearm * np.sqrt(1 - cos_elbow**2)
        shoulder = np.arctan2(out * along - up * across, up * along + out * across)
        elbow = np.arccos(cos_elbow)
        joints[n, indices[0]] = signs[0] * np.arctan2(tips[n, 1], tips[n, 0])
        joints[n, indices[1]] = signs[1] * (shoulder - zeros[0])
        joints[n, indices[2]] = signs[2] * (elbow - zeros[1])
        joints[n, indices[3]] = signs[3] * (np.pi - shoulder - elbow - zeros[2])
    return joints
