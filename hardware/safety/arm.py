"""Wraps any arm driver in the cell's limits.

A driver need not be safe to call from two threads, so it is polled from the caller's own: in `wait`, in `joints`, and
whenever the push sequence sleeps. The built-in driver also applies the same monitor to every status.
"""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from ...envs.cell.tables import Limits
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError, UnsafeMotionError
from ...envs.robots.devices import Arm, Clock
from ...envs.robots.robot import Robot
from .monitor import MotionMonitor
from .progress import Moment, Progress

POLL = 0.01  # s


def require_motion(enabled: bool) -> None:
    if not enabled:
        raise UnsafeMotionError("The arm moves only with enable_motion=True (--enable-motion on a command).")


class SafeArm:
    """An `Arm` that refuses unsafe paths. At any breach it closes the driver, which brakes, and latches the cause."""

    def __init__(self, driver: Arm, robot: Robot, limits: Limits, clock: Clock, enable_motion: bool) -> None:
        self._driver, self._robot, self._limits, self._clock = driver, robot, limits, clock
        self._enabled = enable_motion
        self._monitor = MotionMonitor(robot, limits, POLL)
        self._progress: Progress | None = None
        self._half_step = robot.speed_limits.max() * robot.period / 2  # an arm is measured between two rows
        self._fault = ""
        self.feels_torques = hasattr(driver, "external_torques")
        self.on_measure: Callable[[Array, Array | None], None] | None = None  # takes the angles and external torques

    @property
    def moving(self) -> bool:
        return self._progress is not None

    def joints(self) -> Array:
        self._require_sound()
        if self._progress is not None:
            return self._follow(self._progress)
        joints = self._measure()
        self._hold_to(joints, None)
        return joints

    def set_point(self) -> Array:
        self._require_sound()
        return self._as_joints(self._driver.set_point(), "set_point()")

    def start(self, path: Array) -> None:
        require_motion(self._enabled)
        if self.moving:
            self._halt("a path was started while another ran")
        whole = np.vstack([self.set_point(), path])
        self._robot.check(whole)
        self._hold_to(self.joints(), whole[:1])
        before = self._clock.now()
        self._driver.start(path)
        self._progress = Progress(whole, self._robot.period, self._limits, Moment(before, self._clock.now()))

    def wait(self) -> None:
        self._require_sound()
        while self._progress is not None and not self._progress.has_arrived(self.joints()):
            self._clock.sleep(POLL)
        self._driver.wait()
        self._come_to_rest()

    def stop(self) -> None:
        self._require_sound()
        self._driver.stop()
        self._come_to_rest()

    def close(self) -> None:
        self._fault = self._fault or "The arm is closed."
        self._progress = None
        self._driver.close()

    def _come_to_rest(self) -> None:
        self._progress = None
        self._hold_to(self.joints(), self.set_point()[None])

    def _follow(self, progress: Progress) -> Array:
        set_point = self.set_point()  # first, so that it is never newer than the joints
        before = self._clock.now()
        joints = self._measure()
        measured = Moment(before, self._clock.now())

        self._hold_to(joints, progress.possible_rows(set_point, measured), self._half_step)
        progress.advance(joints, measured)
        if progress.is_late(joints, measured):
            self._halt("the path took twice as long as planned")
        return joints

    def _measure(self) -> Array:
        joints = self._as_joints(self._driver.joints(), "joints()")
        torques = None
        if read_torques := getattr(self._driver, "external_torques", None):
            torques = self._as_joints(read_torques(), "external_torques()")
            self._monitor.note_torques(torques)
        if self.on_measure:
            self.on_measure(joints, torques)
        return joints

    def _hold_to(self, joints: Array, set_points: Array | None, slack: float = 0.0) -> None:
        if breach := self._monitor.breach(joints, set_points, slack):
            self._halt(breach)

    def _as_joints(self, given: object, method: str) -> Array:
        values = np.array(given, dtype=float)
        if values.shape != (len(self._robot.joint_names),):
            self._halt(f"its driver's {method} gave {given!r}, and not one number for each joint")
        return values

    def _halt(self, cause: str) -> NoReturn:
        self._fault = f"The arm was stopped: {cause}."
        self.close()
        raise DeviceError(self._fault)

    def _require_sound(self) -> None:
        if self._fault:
            raise DeviceError(self._fault)


class WatchingClock:
    """A `Clock` that keeps an eye on a moving arm while it sleeps."""

    def __init__(self, clock: Clock, arm: SafeArm) -> None:
        self._clock, self._arm = clock, arm

    def now(self) -> float:
        return self._clock.now()

    def sleep(self, seconds: float) -> None:
        end = self.now() + seconds
        while self._arm.moving and end - self.now() > POLL:
            self._clock.sleep(POLL)
            self._arm.joints()
        self._clock.sleep(max(end - self.now(), 0))
