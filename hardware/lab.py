"""The driver of a real cell: an arm over LCM or ROS 2, a camera on USB or ROS 2, and a person at the terminal."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..envs.catalogue import read_catalogue
from ..envs.cell.cell import Cell
from ..envs.robots.devices import Arm, Camera, Clock
from ..envs.robots.force import ForceSensor
from . import person
from .cameras.kinect import Kinect
from .cameras.lens import undistorted
from .cameras.realsense import RealSense
from .cameras.stream import StreamCamera
from .clock import WallClock
from .force import WristSensor
from .iiwa_lcm import servo as lcm_servo
from .ros2 import servo as ros_servo
from .ros2.camera import RosCamera
from .ros2.clock import StampClock
from .servo.arm import FeelingArm, ServoArm
from .servo.process import ServoProcess


class LabDriver:
    """A cell's devices, and the hands that do what the arm cannot. Making one opens nothing.

    Attributes:
        label: Follows the env's id in a log's `env` column.
        objects: The names that `place` accepts. If there are none, it accepts any.
        wrist_sensor: The arm's own, once that is open, if it has one.
    """

    label = ""

    def __init__(self, cell: Cell, catalogue: str | Path | None) -> None:
        self._cell = cell
        self.objects = list(read_catalogue(catalogue)) if catalogue else []
        self.wrist_sensor: WristSensor | None = None
        self._opened = ExitStack()

    @cached_property
    def clock(self) -> Clock:
        if not self._cell.ros2.use_sim_time:
            return WallClock()
        clock = StampClock(self._cell.ros2)
        self._opened.callback(clock.close)
        return clock

    def open_arm(self) -> Arm:
        cell, clock = self._cell, self.clock
        if cell.arm.driver == "lcm":
            return FeelingArm(ServoProcess(lcm_servo.open_servo, cell), clock)
        servo = ServoProcess(ros_servo.open_servo, cell)
        if not cell.ros2.wrench:
            return ServoArm(servo, clock)
        self.wrist_sensor = arm = FeelingArm(servo, clock)
        return arm

    def open_camera(self) -> Camera:
        """One whose frames have no distortion."""
        settings, timeout = self._cell.camera, self._cell.limits.camera_timeout
        if settings.driver == "realsense":  # it takes out the distortion by itself, before it registers the depth
            return StreamCamera(RealSense(settings), settings, timeout)
        if settings.driver == "kinect":
            return undistorted(StreamCamera(Kinect(), settings, timeout), settings.distortion)
        now = self.clock.now
        source = RosCamera(self._cell.ros2)
        stream = StreamCamera(source, replace(settings, latency=0), timeout, now)  # its stamps date the exposures
        return undistorted(stream, settings.distortion or source.distortion)

    def open_force_sensor(self, kind: str, polled: ForceSensor, rng: np.random.Generator) -> ForceSensor:
        """The sensor of this kind, from one that is polled with the arm."""
        return polled

    def place(self, name: str, x: float, y: float, yaw: float) -> None:
        """Stands an object on the table, and returns once the cell is clear."""
        person.ask_to_place(name, x, y, yaw)

    def require_hands(self) -> None:
        """Raises `DeviceError` now if `remove_board` would fail later."""
        person.require_person("to take the board off halfway. In Python, give remove_board=")

    def attach_board(self) -> None:
        """A person has fixed it to the finger beforehand."""

    def remove_board(self) -> None:
        person.ask_to_remove_board()

    def close(self) -> None:
        """The arm and the camera are closed by whoever opened them."""
        self._opened.close()
        vars(self).pop("clock", None)
