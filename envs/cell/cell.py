"""The cell file: what a lab's arm, tool, camera and table are."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ..common.errors import InputError, UnsafeMotionError, require_known
from ..common.files import reading_archive
from ..common.settings import from_table
from ..common.validation import read_toml
from ..robots.camera import KINECT, Pinhole
from ..robots.clearance import clearance_of
from ..robots.layout import Layout
from ..robots.robot import Robot
from ..task.settings import PushSettings
from .tables import (
    FARTHEST,
    IN_PROCESS,
    ArmTable,
    CameraTable,
    Limits,
    Ros2Table,
    TableTable,
    ToolTable,
    TwinTable,
    TwinTruth,
    WorkspaceTable,
)

FORMAT_VERSION = 3
REFERENCE_VERSION = 1  # of the picture that `calibrate` keeps
USUAL_PORT = 7667  # of a real arm's driver
LOWEST_CAMERA = 0.1  # m above the table
TWIN_NAMESPACE = "/twin"


@dataclass(frozen=True)
class Cell:
    """A cell file, with one attribute for each of its tables. Lengths are metres in the arm's base frame."""

    arm: ArmTable
    tool: ToolTable
    camera: CameraTable
    table: TableTable
    workspace: WorkspaceTable
    limits: Limits
    ros2: Ros2Table
    twin: TwinTable
    twin_truth: TwinTruth

    @classmethod
    def read(cls, path: str | Path) -> "Cell":
        """Reads a cell file, and fills in its defaults. It opens no device.

        Raises:
            InputError: A key is missing, unknown or out of range, or the arm cannot reach its parked pose.
        """
        path = Path(path)
        document = read_toml(path)
        version = document.pop("format", 1)
        if not isinstance(version, int):
            raise InputError(f"{path}: the format must be a whole number, without quotes, not {version!r}.")
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{path} has format {version!r}, and ours is {FORMAT_VERSION}. Upgrade pushsense.")
        kinds: dict[str, Any] = {field.name: field.type for field in fields(cls)}
        require_known(f"table in {path}", document, kinds)
        tables = {name: from_table(kind, document.get(name, {}), f"{path}, [{name}]") for name, kind in kinds.items()}
        try:
            cell = cls(**tables)._migrated(version)._completed(path)
            cell._require_twin_apart()
            cell._require_one_clock()
            cell._require_camera_over_table()
            cell.require_parkable()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cell

    @cached_property
    def robot(self) -> Robot:
        return Robot.of(self.arm.model or {"urdf": self.arm.urdf, "flange": self.arm.flange})

    @property
    def is_twin(self) -> bool:
        return self.camera.driver == "twin"

    @cached_property
    def layout(self) -> Layout:
        """Where things stand, as the push sequence takes it."""
        space = self.workspace
        assert space.zone and space.watched, "`read` fills these in"
        x, y, above_table = space.park
        return Layout(
            table_height=self.table.height,
            home=space.home,
            zone=space.zone,
            watched=space.watched,
            workspace=(space.x, space.y),
            park=(x, y, above_table + self.table.height),
            travel_speed=self.limits.travel_speed,
            obstacles=tuple((box.x, box.y, box.z) for box in space.obstacles),
        )

    @cached_property
    def pinhole(self) -> Pinhole:
        """The camera as far as it is known without opening it: as it was calibrated, or else as it is planned."""
        lens: tuple[float, ...] = ()
        if self.camera.reference and Path(self.camera.reference).is_file():
            with reading_archive(self.camera.reference, "a reference picture", REFERENCE_VERSION) as (about, saved):
                lens = (*about["setup"]["intrinsics"], *saved["depth"].shape[::-1])
        camera = self.camera.pinhole(lens)
        if self.camera.pose is not None:
            return camera
        if self.camera.position is None:
            return replace(camera, pose=KINECT.pose)
        middle = (*np.mean(self.layout.zone, axis=1), self.table.height)
        return replace(camera, pose=Pinhole.looking(self.camera.position, middle).pose)

    @property
    def force_sensors(self) -> tuple[str, ...]:
        """The kinds that it has, with the usual one first."""
        if self.arm.driver == "ros2":
            return ("wrist",) if self.ros2.wrench else ()
        if not self.is_twin:
            return ("joints",)
        return ("joints", "wrist") if len(self.robot.joint_names) == 7 else ("wrist", "joints")

    @property
    def camera_kind(self) -> str:
        """How its depth is simulated."""
        return self.twin.camera or self.camera.kind or ("stereo" if self.camera.driver == "realsense" else "kinect")

    @property
    def twin_camera(self) -> Pinhole:
        """Before `[twin]` moves it."""
        truth = self.twin_truth.camera
        return self.pinhole if truth is None else replace(self.pinhole, pose=np.array(truth, dtype=float))

    @property
    def twin_layout(self) -> Layout:
        truth = self.twin_truth.table
        return self.layout if truth is None else replace(self.layout, table_height=truth)

    @property
    def parked(self) -> Any:
        """The joint angles (joints,) between pushes."""
        return self.layout.parked(self.robot, self.tool.as_measured.length)

    def push_settings(self, changes: Any) -> PushSettings:
        """An env's `push` argument, with this cell's tool. Raises `InputError` if it asks for another."""
        tool = {"finger_length": self.tool.length, "tip_radius": self.tool.tip_radius}
        settings = from_table(PushSettings, tool | dict(changes or {}), "push")
        for name, value in tool.items():
            asked = getattr(settings, name)
            if not np.isclose(asked, value, rtol=1e-2):
                raise InputError(f"push asks for {name} = {asked:g}, but the cell's tool has {value:g}.")
        return replace(settings, **tool)

    def require_parkable(self) -> None:
        parked, tool, layout = self.parked[None], self.tool.as_measured, self.layout
        try:
            self.robot.check(parked)
            body = clearance_of(self.robot, tool.length, tool.tip_radius)
            body.check(parked, float(layout.table_height), layout.obstacle_ranges)
        except UnsafeMotionError as error:
            cause = str(error).replace("The path", "That pose")
            raise InputError(f"The arm cannot hold its finger upright at park. {cause} Move park.") from None

    def require_calibrated(self) -> None:
        """No arm pushes before its camera and its fingertip have been measured."""
        if self.camera.pose is None:
            lacking = "no camera pose yet"
        elif self.tool.measured_length is None:
            lacking = "no measured fingertip yet"
        elif not self.camera.reference:
            lacking = "no reference picture yet"
        elif not Path(self.camera.reference).is_file():
            lacking = f"lost its reference picture, {self.camera.reference}"
        else:
            return
        raise InputError(f"The cell has {lacking}. Run `pushsense calibrate` on its file.")

    def _migrated(self, version: int) -> "Cell":
        """Before format 3, a twin's table was at height 0. In format 2, its calibrated camera was the simulator's."""
        truth = self.twin_truth
        if version < 3:
            truth = replace(truth, table=0.0)
        if version == 2 and self.is_twin:
            truth = replace(truth, camera=KINECT.pose.tolist())
        return replace(self, twin_truth=truth)

    def _completed(self, path: Path) -> "Cell":
        """With the defaults that depend on other keys, and with files found from the cell file's folder."""
        camera = self.camera
        if camera.recording:
            camera = replace(camera, recording=str(path.parent / camera.recording))
        if camera.reference:  # `calibrate` saves it beside the file itself, and not beside a link to that
            camera = replace(camera, reference=str(path.resolve().parent / camera.reference))
        arm = replace(self.arm, urdf=str(path.parent.resolve() / self.arm.urdf)) if self.arm.urdf else self.arm
        cell = replace(self, arm=arm, camera=camera, workspace=self.workspace.with_defaults())
        return replace(cell, limits=self.limits.for_robot(cell.robot), ros2=self.ros2.for_robot(cell.robot))

    def _require_twin_apart(self) -> None:
        """Commands meant for a twin must never reach a real arm."""
        if not self.is_twin or self.arm.url == IN_PROCESS:
            return
        if self.arm.driver == "ros2":
            ros2 = self.ros2
            topics = (ros2.controller, ros2.joint_states, ros2.wrench, ros2.colour, ros2.depth, ros2.camera_info)
            if not f"{ros2.namespace}/".startswith(f"{TWIN_NAMESPACE}/") or any(
                topic.startswith("/") for topic in topics
            ):
                raise InputError(
                    f"A twin's namespace must be {TWIN_NAMESPACE} or lie under it, and no topic start with a slash, so "
                    "that no real arm hears it."
                )
            return
        try:
            port = urlsplit(self.arm.url).port
        except ValueError as error:
            raise InputError(f"The url {self.arm.url!r} has no valid port.") from error
        if port in (None, USUAL_PORT):
            raise InputError(f"port {USUAL_PORT} is where a real arm listens. Give the twin another one.")

    def _require_camera_over_table(self) -> None:
        position = self.camera.position
        if position and (position[2] < self.table.height + LOWEST_CAMERA or max(map(abs, position)) > FARTHEST):
            raise InputError(
                f"The camera's position {list(position)} must be in metres, within {FARTHEST:g} of the base and at "
                f"least {LOWEST_CAMERA} above the table."
            )

    def _require_one_clock(self) -> None:
        all_on_ros = self.arm.driver == "ros2" and self.camera.driver in ("ros2", "twin")
        if self.ros2.use_sim_time and not all_on_ros:
            raise InputError("use_sim_time needs both the arm and the camera on ROS 2.")
        if all_on_ros and self.is_twin and not self.ros2.use_sim_time:
            raise InputError("A twin on ROS 2 keeps its own time, so set use_sim_time = true under [ros2].")
