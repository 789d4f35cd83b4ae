"""The twin as a cell's driver: the real arm drivers on Drake's cabinet, a simulated camera, and no person."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...envs.catalogue import read_catalogue
from ...envs.cell.cell import Cell
from ...envs.cell.tables import IN_PROCESS
from ...envs.robots.devices import Arm, Camera, Clock
from ...envs.robots.force import Channels, ForceSensor
from ...envs.sim.force_sensor import SimForceSensor
from ..cameras.lens import undistorted
from ..clock import WallClock
from ..extras import need
from ..iiwa_lcm.link import LcmLink
from ..iiwa_lcm.messages import COMMAND, STATUS
from ..iiwa_lcm.servo import IiwaServo
from ..lab import LabDriver
from ..ros2.node import Node
from ..servo.arm import FeelingArm
from .connection import TwinConnection
from .force import DrakeLoads
from .lockstep import Lockstep
from .messages import BOARD, NOTHING, PLACE, SCENE
from .ros_topics import TextLink


class TwinDriver(LabDriver):
    """A lab's driver, with the twin in place of the person. On ROS 2, that is all that differs."""

    label = " (twin)"

    def __init__(self, cell: Cell, catalogue: str | Path | None) -> None:
        super().__init__(cell, catalogue)
        self._catalogue = read_catalogue(catalogue)
        self.objects = list(self._catalogue)

    @cached_property
    def connection(self) -> TwinConnection:
        node = Node("hands", self._cell.ros2.namespace)
        self._opened.callback(node.close)
        return TwinConnection(
            TextLink(node, sending=PLACE, hearing=SCENE), self.clock, self._cell.limits.camera_timeout
        )

    def place(self, name: str, x: float, y: float, yaw: float) -> None:
        self.connection.place(name, x, y, yaw)

    def require_hands(self) -> None:
        """The twin needs nobody."""

    def attach_board(self) -> None:
        self.place(BOARD, 0, 0, 0)

    def remove_board(self) -> None:
        self.place(NOTHING, 0, 0, 0)

    def close(self) -> None:
        super().close()
        vars(self).pop("connection", None)


class LcmTwinDriver(TwinDriver):
    """LCM carries neither pictures nor sensors' errors, so this adds them. With `memq://`, it runs the twin too."""

    @cached_property
    def connection(self) -> TwinConnection:
        cell, timeout = self._cell, self._cell.limits.camera_timeout
        if cell.arm.url != IN_PROCESS:
            return TwinConnection(LcmLink(cell.arm.url, SCENE), WallClock(), timeout)
        need("pydrake", "twin")
        from .simulation import DrakeLink, Twin

        twin = Twin(cell, self._catalogue)
        lockstep = Lockstep(twin, partial(IiwaServo, DrakeLink(twin.lcm, STATUS, COMMAND), cell.robot, cell.limits))
        return TwinConnection(DrakeLink(twin.lcm, SCENE), lockstep, timeout)

    @cached_property
    def clock(self) -> Clock:
        return self.connection.clock

    def open_arm(self) -> Arm:
        return FeelingArm(self.clock, self.clock) if isinstance(self.clock, Lockstep) else super().open_arm()

    def open_camera(self) -> Camera:
        from .camera import TwinCamera

        return undistorted(TwinCamera(self.connection, self._cell, self._catalogue), self._cell.camera.distortion)

    def open_force_sensor(self, kind: str, polled: ForceSensor, rng: np.random.Generator) -> ForceSensor:
        channels = Channels(kind, self._cell.robot, self._cell.tool.as_measured)
        return SimForceSensor(channels, DrakeLoads(polled), rng)
