"""A real cell, or its twin, as the push task's `World`."""

from collections.abc import Callable, Sequence

import numpy as np

from ..envs.common.arrays import Array
from ..envs.common.errors import DeviceError
from ..envs.robots.devices import Camera, Clock, Frame
from ..envs.robots.finger import Finger
from ..envs.robots.force import ForceSensor
from ..envs.task.world import TrueMotion, TrueProperties
from .calibration.fingertip import MOST_MISS, confirm_tip, view_tip
from .calibration.reference import Reference, steady_frame
from .calibration.table import highest_in_zone, table_plane
from .checks import check_frames
from .rig import Rig
from .safety.arm import POLL

Placer = Callable[[str, float, float, float], None]
"""Stands the named object at x, y and yaw, and returns once the cell is clear. The name is empty if it is hidden."""


class RealWorld:
    """One noisy frame can raise a false alarm, so where a frame fails a check, the median of five decides."""

    force_period = POLL
    touch_speed = 0.0025  # against a heavy object, the twin's force then rises by a few newtons as the arm stops

    def __init__(self, rig: Rig, objects: Sequence[str], place: Placer | None) -> None:
        self.rig, self.layout, self.objects = rig, rig.layout, tuple(objects)
        self._place = place or rig.driver.place
        self._reference = Reference.read(rig.cell)
        self._table_top = self.layout.table_height
        self.image_size = rig.cell.pinhole.height, rig.cell.pinhole.width
        self.torque_limits = np.array(rig.cell.limits.external_torque)

    @property
    def finger(self) -> Finger:
        """It keeps above the table as last seen, by as much as the check of the fingertip could overlook."""
        cell = self.rig.cell
        clearance = max(self._table_top - self.layout.table_height, 0) + MOST_MISS
        return Finger(self.rig.arm, cell.robot, cell.tool.as_measured, self.layout, clearance)

    @property
    def camera(self) -> Camera:
        return self.rig.camera

    @property
    def clock(self) -> Clock:
        return self.rig.clock

    def begin(self, name: str, rng: np.random.Generator) -> None:
        self._name = name
        # Nothing moves until the camera has passed what `check` asks of it.
        check_frames(self.rig)
        self.confirm_camera(self.camera.capture())

    def force_sensor(self, rng: np.random.Generator) -> ForceSensor:
        return self.rig.force_sensor(rng)

    def place(self, x: float, y: float, yaw: float) -> None:
        self.rig.park()
        self._place(self._name, x, y, yaw)

    def confirm_camera(self, frame: Frame) -> None:
        camera = self.camera.calibration
        try:
            self._reference.confirm(frame, camera)
        except DeviceError:
            frame = steady_frame(self.camera)
            self._reference.confirm(frame, camera)
        self._table_top = highest_in_zone(table_plane(frame, camera, self.layout), self.layout)

    def confirm_fingertip(self, background: Frame) -> None:
        camera = self.camera.calibration
        try:
            confirm_tip(view_tip(background, self.camera.capture(), camera, self.finger), camera)
        except DeviceError:
            confirm_tip(view_tip(background, steady_frame(self.camera), camera, self.finger), camera)

    def begin_push(self) -> None:
        """A real cell keeps no history."""

    def true_motion(self, direction: Array) -> TrueMotion:
        return TrueMotion()

    def true_properties(self) -> TrueProperties:
        return TrueProperties()

    def close(self) -> None:
        self.rig.close()
