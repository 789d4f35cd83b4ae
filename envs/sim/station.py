"""What the simulator is built as: the usual cell around some arm, or a copy of a lab's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..cell.cell import Cell
from ..common.arrays import Array
from ..common.errors import InputError, require_known
from ..common.settings import from_table
from ..robots.camera import CAMERA_KINDS, KINECT, Pinhole
from ..robots.finger import Tool
from ..robots.layout import Layout
from ..robots.reach import fitted_layout
from ..robots.robot import DEFAULT_ROBOT, TORQUE_SHARE, Robot
from ..task.settings import PushSettings


@dataclass(frozen=True, eq=False)
class Station:
    robot: Robot
    tool: Tool
    push: PushSettings
    layout: Layout
    camera: Pinhole
    kind: str  # of the camera
    torque_limits: Array  # (joints,): the external torques at which the arm is stopped, in Nm
    force_sensor: str = "wrist"  # unless another is asked for

    @classmethod
    def of(
        cls, cell: str | Path | None, robot: str | Mapping[str, Any] | None, kind: str | None, push: Any
    ) -> "Station":
        """From an env's arguments."""
        if kind is not None:
            require_known("camera", [kind], CAMERA_KINDS)
        if cell is None:
            return cls._usual(Robot.of(DEFAULT_ROBOT if robot is None else robot), kind or "kinect", push)
        if robot is not None:
            raise InputError("The cell file names the arm, so leave out robot.")
        lab = Cell.read(cell)
        kind = kind or lab.camera_kind
        torque_limits = np.array(lab.limits.external_torque)
        return cls(
            lab.robot,
            lab.tool.as_measured,
            lab.push_settings(push),
            lab.layout,
            lab.pinhole,
            kind,
            torque_limits,
            (*lab.force_sensors, "wrist")[0],
        )

    @classmethod
    def _usual(cls, robot: Robot, kind: str, push: Any) -> "Station":
        settings = from_table(PushSettings, push or {}, "push")
        tool = Tool(settings.finger_length, settings.tip_radius)
        # The iiwa 14 keeps the layout of the built-in logs, whatever its finger.
        layout, shift = (Layout(), 0.0) if robot is Robot.named() else fitted_layout(robot, tool)
        camera = KINECT.moved(np.eye(3), np.array([shift, 0, 0]))
        return cls(robot, tool, settings, layout, camera, kind, TORQUE_SHARE * robot.external_torque_limits)

    @property
    def summary(self) -> str:
        """All that changes the pushes."""
        camera = self.camera
        lens = (camera.pose.tolist(), camera.matrix.tolist(), camera.width, camera.height, self.kind)
        return repr((self.robot.description.bare_urdf(), self.tool, self.layout, lens, self.torque_limits.tolist()))
