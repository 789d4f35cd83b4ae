"""The 200 Hz loop. The driver passes each command on unchecked, so every stop is a ramp made here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...envs.arrays import Array
from ...envs.robot.paths import TICK, ramp_to_rest
from ..cell import Limits
from .link import Link
from .messages import COMMAND, encode_command
from .watchdog import Watchdog

STALL = 0.1  # s between cycles


class Report(NamedTuple):
    joints: Array | None  # None until the arm is heard
    set_point: Array | None
    moving: bool
    objection: str  # to a first motion
    fault: str


class Servo:
    """Silent until its first path. From then on it sends a set point each cycle, until a fault has been ramped out."""

    def __init__(self, link: Link, limits: Limits, now: Callable[[], float]) -> None:
        self._link, self._limits, self._now, self._watchdog = link, limits, now, Watchdog(limits)
        self._path: Array | None = None  # its first row is the last one sent
        self._sent_at, self._in_step = -np.inf, True
        self.fault = ""

    @property
    def moving(self) -> bool:
        return self._path is not None and len(self._path) > 1

    def cycle(self, timeout: float) -> None:
        """Answers a new status with one set point, which keeps step with FRI. It never skips ahead to catch up."""
        heard = self._watchdog.hear(self._link.receive(timeout), now := self._now())
        if self._path is None:
            return
        if self.moving and now - self._sent_at > STALL:
            self._path = self._path[:1]  # the arm has long stopped on its last command
            self.halt(f"this computer stalled for {now - self._sent_at:.2f} s")
        if fault := self._watchdog.fault(now):
            self.halt(fault)
        if self._watchdog.restarted:  # a ramp would abort the new driver, whose arm is at rest
            self._path = self._path[:1]
        # A status that is late is waited for once. After that, the loop keeps time by itself.
        due = 0.5 if heard else 1.5 if self._in_step else 0.99
        if (self.fault and not self.moving) or now - self._sent_at < due * TICK:
            return
        self._path = self._path[self.moving :]
        payload = encode_command(max(round(now * 1e6), 0), self._path[0])
        self._link.publish(COMMAND, payload)
        self._watchdog.sent(payload, self._path[0])
        self._sent_at, self._in_step = now, heard

    def start(self, path: Array) -> None:
        """Takes a checked path whose first row is the present set point."""
        report = self.report()
        if report.fault or report.objection or report.set_point is None:
            self.halt(report.objection)
        elif self.moving:
            self.halt("a path was started while another ran")
        elif abs(path[0] - report.set_point).max() > (1e-9 if self._path is not None else 1e-3):
            self.halt("the path does not start where the arm is")
        else:
            self._path, self._sent_at = path, max(self._sent_at, self._now() - TICK)

    def stop(self) -> None:
        if self._path is not None and not self.fault:
            self._path = np.vstack([self._path[:1], ramp_to_rest(self._path)])

    def halt(self, cause: str) -> None:
        """Brakes, and latches the first cause for good."""
        self.stop()
        self.fault = self.fault or cause

    def report(self) -> Report:
        joints = None if self._watchdog.status is None else self._watchdog.status.measured
        if self._path is None:
            return Report(joints, joints, False, self._watchdog.objection(self._now()), self.fault)
        return Report(joints, self._path[0], self.moving, "", self.fault)
