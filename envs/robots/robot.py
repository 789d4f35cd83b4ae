"""An arm's kinematics, limits and control period."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...assets import ROBOTS
from ..common.arrays import Array
from ..common.errors import InputError, UnsafeMotionError, require_known
from ..common.settings import from_table, validated
from . import kinematics
from .description import Description
from .posture import choose_posture

BUILT_IN = ("iiwa14", "iiwa7", "kr6")
DEFAULT_ROBOT = "iiwa14"
PERIOD = 0.005  # s: FRI's. A ROS controller interpolates, so it serves there too
POSITION_MARGIN = np.radians(2)  # twice what drake-iiwa-driver keeps, so that it never clamps a command
SPEED_SHARE = 0.95  # of each joint's limit, which a path may use
# In Nm, by the number of joints: what drake-iiwa-driver tolerates. Other arms are held to the same.
EXTERNAL_TORQUES = {7: (60, 60, 60, 30, 12, 12, 6), 6: (60, 60, 30, 12, 12, 6)}
TORQUE_SHARE = 0.5  # of those, so that our ramp comes before the driver's stop


@validated
class UrdfArm:
    """The keys of an env's `robot` argument."""

    urdf: Path
    flange: str


class Robot:
    """A six- or seven-axis arm. Angles are in radians, and places in metres in the frame of its base.

    Args:
        urdf: Its description. `Robot.named` takes a built-in one.
        flange: The link that carries the finger, along its z axis.

    Attributes:
        joint_names: In the order of every joint vector.
        period: Seconds from one row of a path to the next.
        lower_limits: Of each joint's angle (joints,).
        upper_limits: The same.
        speed_limits: In rad/s (joints,).
        torque_limits: Of the motors, in Nm (joints,).
        external_torque_limits: The most that a cell may allow, in Nm (joints,).
        flange: The flange's pose (4, 4) in the last link.

    Raises:
        InputError: The file cannot be read, or its arm cannot hold a finger upright.
    """

    period = PERIOD

    def __init__(self, urdf: str | Path, flange: str) -> None:
        self.description = Description(Path(urdf).resolve(), flange)
        self.name = Path(urdf).stem
        self.flange = self.description.flange
        self.joint_names, placements, *limits = zip(*self.description.joints, strict=True)
        self.lower_limits, self.upper_limits, self.speed_limits, self.torque_limits = np.array(limits, dtype=float)
        self.external_torque_limits = np.array(EXTERNAL_TORQUES[len(placements)], dtype=float)
        self.rotations = np.array([placement[:3, :3] for placement in placements])
        self.origins = np.array([placement[:3, 3] for placement in placements])
        self.posture = choose_posture(self.rotations, self.origins, self.flange, self.lower_limits, self.upper_limits)
        self._flange_place, self._finger_axis = self.flange[:3, 3].copy(), self.flange[:3, 2].copy()

    @staticmethod
    def named(name: str = DEFAULT_ROBOT) -> "Robot":
        """A built-in arm. Raises `InputError`, with the valid names, for any other."""
        require_known("robot", [name], BUILT_IN)
        return _read(ROBOTS / f"{name}.urdf", "flange")

    @staticmethod
    def of(robot: str | Mapping[str, Any]) -> "Robot":
        """From an env's argument: a built-in arm's name, or `{"urdf": path, "flange": link}`."""
        if isinstance(robot, str):
            return Robot.named(robot)
        arm = from_table(UrdfArm, robot, "robot")
        if not arm.urdf.is_file():
            raise InputError(f"There is no URDF file at {arm.urdf}.")
        return _read(arm.urdf.resolve(), arm.flange, arm.urdf.stat().st_mtime_ns)

    def link_poses(self, joints: Array) -> Array:
        """Base-from-link transforms (joints + 1, 4, 4) for angles (joints,). Each link's z is its joint's axis."""
        return kinematics.link_poses(joints[None], self.rotations, self.origins)[0]

    def flange_poses(self, path: Array) -> Array:
        """Base-from-flange transforms (n, 4, 4) for joint angles (n, joints)."""
        return kinematics.link_poses(path, self.rotations, self.origins)[:, -1] @ self.flange

    def tip_in_last_link(self, finger_length: float) -> Array:
        return self._flange_place + finger_length * self._finger_axis

    def tip_positions(self, path: Array, finger_length: float) -> Array:
        """The fingertip's centre (n, 3) for joint angles (n, joints)."""
        return kinematics.tip_positions(path, self.rotations, self.origins, self.tip_in_last_link(finger_length))

    def tip_jacobians(self, path: Array, finger_length: float) -> Array:
        """The fingertip's velocity for each joint's, in m/rad (n, 3, joints), at joint angles (n, joints)."""
        poses = kinematics.link_poses(path, self.rotations, self.origins)
        return kinematics.tip_jacobians(poses, self.tip_in_last_link(finger_length))

    def upright_joints(self, tips: Array, finger_length: float) -> Array:
        """Joint angles (n, joints) that hold the finger straight down at `tips` (n, 3); NaN where out of reach."""
        return self.posture.solver.upright_joints(tips, float(finger_length))

    def speed_share(self, path: Array) -> float:
        """The largest share of its speed limit that any joint uses on a path (n, joints)."""
        steps = kinematics.path_extremes(path)[2]
        return float((steps / (self.period * self.speed_limits)).max())

    def check(self, path: Array) -> None:
        """Raises `UnsafeMotionError` unless a path (n, joints) is finite, and inside each joint's limits."""
        lowest, highest, steps = kinematics.path_extremes(path)
        if not np.isfinite(lowest + highest).all():
            raise UnsafeMotionError("The path is out of the arm's reach.")
        too_far = (lowest < self.lower_limits + POSITION_MARGIN) | (highest > self.upper_limits - POSITION_MARGIN)
        too_fast = steps > SPEED_SHARE * self.period * self.speed_limits
        for limit, beyond in (("position", too_far), ("speed", too_fast)):
            if beyond.any():
                joint = self.joint_names[beyond.argmax()]
                raise UnsafeMotionError(f"The path passes the {limit} limit of joint {joint}.")

    def __repr__(self) -> str:
        return f"Robot({self.name!r}, {len(self.joint_names)} joints)"


@lru_cache(maxsize=8)
def _read(urdf: Path, flange: str, modified: int = 0) -> Robot:
    """One for each process and version of the file, so that its meshes are read once."""
    return Robot(urdf, flange)
