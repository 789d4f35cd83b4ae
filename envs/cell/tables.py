"""The tables of a cell file. docs/hardware.md explains every key."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, StrictBool, StringConstraints, ValidationInfo

from ..common.errors import InputError, require_known
from ..common.settings import Number, Pair, Triple, between, one_of, validated
from ..common.validation import require_between
from ..robots.camera import CAMERA_KINDS, Pinhole
from ..robots.finger import Tool
from ..robots.layout import LOWEST_PARK, inside
from ..robots.robot import BUILT_IN, TORQUE_SHARE, Robot
from ..task.settings import FingerLength, TipRadius

IN_PROCESS = "memq://"  # an LCM address that reaches no network
FARTHEST = 3.0  # m from the base, for any bound
WATCHED_MARGIN = 0.1  # m around the workspace
MOST_OBSTACLES = 1000


def _ordered(ends: tuple[float, float], info: ValidationInfo) -> tuple[float, float]:
    if not -FARTHEST <= ends[0] < ends[1] <= FARTHEST:
        raise InputError(f"{info.field_name} needs ranges [low, high] in metres, not {list(ends)}.")
    return ends


def _rigid(rows: Any, info: ValidationInfo) -> Any:
    pose = np.array(rows)
    orthonormal = np.allclose(pose[:, :3].T @ pose[:, :3], np.eye(3), atol=1e-3)
    right_handed = np.linalg.det(pose) > 0.99
    if not (orthonormal and right_handed and pose[3, 3] == 1 and np.linalg.norm(pose[:3, 3]) <= 2 * FARTHEST):
        raise InputError(
            f"{info.field_name} must be a rigid 4 × 4 transform in metres. `pushsense calibrate` writes it."
        )
    return rows


Range = Annotated[Pair, AfterValidator(_ordered)]
Four = tuple[Number, Number, Number, Number]
Pose = Annotated[tuple[Four, Four, Four, Four], AfterValidator(_rigid)]
Height = Annotated[float, between(-0.4, 0.4, "m")]
Pixels = Annotated[int, between(120, 4096, "pixels")]
_NAME = r"/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*"
Topic = Annotated[str, StringConstraints(pattern=f"^{_NAME}$")]
TopicOrNone = Annotated[str, StringConstraints(pattern=f"^({_NAME}|/)?$")]


@validated
class ArmTable:
    url: str = ""
    model: str = ""
    urdf: str = ""
    flange: str = ""
    driver: Annotated[str, one_of("driver", ("lcm", "ros2"))] = "lcm"

    def __post_init__(self) -> None:
        if self.driver == "lcm" and not self.url:
            raise InputError("The key 'url' is required, unless driver is 'ros2'.")
        if self.driver == "lcm" and self.url != IN_PROCESS and not self.url.startswith("udpm://"):
            raise InputError(f"url must be an LCM address that starts with udpm://, or memq://, not {self.url!r}.")
        if self.driver == "ros2" and self.url:
            raise InputError("url is for LCM. With driver = 'ros2', leave it out, and name the topics in [ros2].")
        if bool(self.model) == bool(self.urdf) or bool(self.urdf) != bool(self.flange):
            raise InputError("The key 'model' is required, or else both 'urdf' and 'flange'.")
        if self.model:
            require_known("model", [self.model], BUILT_IN)


@validated
class ToolTable:
    length: FingerLength  # from the flange to the centre of the tip
    tip_radius: TipRadius
    measured_length: Annotated[float, between(0.05, 0.4, "m")] | None = None  # from where a plain flange would be

    @property
    def as_measured(self) -> Tool:
        """Whatever `calibrate` found beyond `length` is taken to be thick."""
        length = self.measured_length or self.length
        return Tool(length, self.tip_radius, collar=max(length - self.length, 0))


@validated
class CameraTable:
    driver: Annotated[str, one_of("driver", ("kinect", "realsense", "ros2", "twin"))]
    serial: str = ""  # of a RealSense, where there are several
    recording: str = ""  # a RealSense recording to play instead
    latency: Annotated[float, between(0, 0.2, "s")] = 0.06  # from an exposure to its arrival
    intrinsics: Four | None = None  # fx, fy, cx, cy, in place of the driver's
    pose: Pose | None = None  # base from camera
    distortion: tuple[Number, ...] | None = None  # in place of the driver's
    depth_scale: Annotated[float, between(0.9, 1.1)] = 1.0  # the true depth over the camera's
    reference: str = ""  # the picture that `calibrate` keeps
    resolution: tuple[Pixels, Pixels] = (640, 480)
    # How it is simulated. The last two stand in for the lens and the pose until those are measured.
    kind: Annotated[str, one_of("kind", CAMERA_KINDS)] | None = None
    field_of_view: Annotated[float, between(20, 130, "degrees")] | None = None  # across the picture
    position: Triple | None = None

    def __post_init__(self) -> None:
        if self.intrinsics is not None and min(self.intrinsics) < 1:
            raise InputError(f"intrinsics (fx, fy, cx, cy) are in pixels, not {list(self.intrinsics)}.")
        if self.distortion is not None and len(self.distortion) not in (5, 8):
            raise InputError(
                f"distortion must be five numbers (k1, k2, p1, p2, k3), or eight, not {list(self.distortion)}."
            )
        if not all(isinstance(side, int) for side in self.resolution):
            raise InputError(f"resolution must be whole numbers, not {list(self.resolution)}.")

    @property
    def nominal_lens(self) -> tuple[float, ...]:
        """fx, fy, cx and cy for the field of view, which is a Kinect's by default."""
        width, height = self.resolution
        focal = Pinhole.fx * width / Pinhole.width
        if self.field_of_view:
            focal = width / 2 / math.tan(math.radians(self.field_of_view) / 2)
        return focal, focal, (width - 1) / 2, (height - 1) / 2

    def pinhole(self, lens: Sequence[float] = ()) -> Pinhole:
        """The camera with the driver's `lens`, unless the file gives its own.

        That is fx, fy, cx and cy, and then the width and the height, which are `resolution` if left out. It stands at
        the origin until it is calibrated.
        """
        lens = tuple(lens)
        pose = np.eye(4) if self.pose is None else np.array(self.pose, dtype=float)
        fx, fy, cx, cy = map(float, self.intrinsics or lens[:4] or self.nominal_lens)
        width, height = map(int, lens[4:] or self.resolution)
        return Pinhole(pose, fx, fy, cx, cy, width, height)


@validated
class TableTable:
    height: Height


@validated
class Obstacle:
    x: Range
    y: Range
    z: Range


@validated
class WorkspaceTable:
    x: Range
    y: Range
    home: Pair
    park: Triple = (0.5, 0.0, 0.45)  # its height is above the table
    zone: tuple[Range, Range] | None = None
    watched: tuple[Range, Range] | None = None
    obstacles: tuple[Obstacle, ...] = ()

    def __post_init__(self) -> None:
        bounds, home = (self.x, self.y), np.array(self.home)
        if not inside(home, bounds) or not inside(home, self.zone or bounds):
            raise InputError(f"home {list(self.home)} lies outside x and y, or outside the zone.")
        if not inside(np.array(self.park), bounds) or self.park[2] < LOWEST_PARK:
            raise InputError(
                f"park {list(self.park)} must lie inside x and y, and at least {LOWEST_PARK} m above the table."
            )
        if len(self.obstacles) > MOST_OBSTACLES:
            raise InputError(f"{len(self.obstacles)} obstacles are over the limit of {MOST_OBSTACLES}.")

    def with_defaults(self) -> "WorkspaceTable":
        x, y = ((low - WATCHED_MARGIN, high + WATCHED_MARGIN) for low, high in (self.x, self.y))
        return replace(self, zone=self.zone or (self.x, self.y), watched=self.watched or (x, y))


@validated
class Limits:
    travel_speed: Annotated[float, between(0.02, 0.25, "m/s")] = 0.25  # of the fingertip
    following_error: Annotated[float, between(0.001, 0.05, "rad")] = 0.01  # from every recent set point
    external_torque: tuple[Number, ...] = ()  # Nm for each joint
    status_timeout: Annotated[float, between(0.02, 0.5, "s")] = 0.05
    camera_timeout: Annotated[float, between(0.1, 2, "s")] = 0.5

    def for_robot(self, robot: Robot) -> "Limits":
        """With the default torques filled in, or the given ones checked."""
        most = robot.external_torque_limits
        torques = self.external_torque or tuple((TORQUE_SHARE * most).tolist())
        if len(torques) != len(most):
            raise InputError(f"external_torque must be {len(most)} numbers, not {list(torques)}.")
        for joint, torque, limit in zip(robot.joint_names, torques, most, strict=True):
            require_between(f"external_torque of {joint}", torque, 0.1, limit, "Nm")
        return replace(self, external_torque=torques)


@validated
class Ros2Table:
    """A name that does not start with a slash lies in the namespace."""

    namespace: TopicOrNone = ""
    controller: Topic = "joint_trajectory_controller"
    joint_states: Topic = "joint_states"
    joint_names: tuple[str, ...] = ()  # from the base on; by default the description's
    wrench: TopicOrNone = ""
    wrench_rpy: Triple = (0.0, 0.0, 0.0)  # degrees: the sensor's frame in the flange's
    colour: Topic = "camera/color/image_raw"
    depth: Topic = "camera/aligned_depth_to_color/image_raw"
    camera_info: Topic = "camera/color/camera_info"
    use_sim_time: StrictBool = False

    @property
    def trajectory(self) -> str:
        return f"{self.controller}/joint_trajectory"

    def for_robot(self, robot: Robot) -> "Ros2Table":
        names = self.joint_names or robot.joint_names
        if not len(set(names)) == len(names) == len(robot.joint_names):
            raise InputError(f"joint_names must be {len(robot.joint_names)} different names, not {list(names)}.")
        return replace(self, joint_names=names)


@validated
class TwinTable:
    """How the twin differs from the cell as it is described, to rehearse what can go wrong."""

    flange_extension: Annotated[float, between(-0.05, 0.1, "m")] = 0.0  # as of a longer media flange
    camera_shift: Triple = (0.0, 0.0, 0.0)  # m
    camera_turn: Triple = (0.0, 0.0, 0.0)  # a rotation vector in degrees, along the base's axes
    camera: Annotated[str, one_of("camera", CAMERA_KINDS)] | None = None


@validated
class TwinTruth:
    """What a twin was built with. `calibrate` keeps it, so that the twin does not follow what was measured on it."""

    camera: Pose | None = None  # before the shift and the turn
    table: Height | None = None
