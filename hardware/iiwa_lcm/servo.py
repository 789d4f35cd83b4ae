"""The 200 Hz loop. The driver passes each command on unchecked, so every start and stop is a ramp made here.

The driver holds only the last command, and hands it to the cabinet just before it publishes a status. So the loop
sends one set point for each status and keeps no time of its own: whatever it sent into a silence would arrive as
one jump.
"""

import time
from collections.abc import Callable

import numpy as np

from ...envs.cell.cell import Cell
from ...envs.cell.tables import Limits
from ...envs.common.arrays import Array
from ...envs.robots.paths import ramp_from_rest, ramp_to_rest
from ...envs.robots.robot import Robot
from ..servo.report import Report
from .link import LcmLink, Link
from .messages import COMMAND, STATUS, encode_command
from .watchdog import Watchdog

STALL = 0.1  # s between cycles
PAUSE = 3.5  # periods: after this long without a new set point, the arm has all but stopped
TURNAROUND = 0.5  # periods: a status that comes sooner after a command may have crossed it, or be from a backlog


def open_servo(cell: Cell) -> "IiwaServo":
    return IiwaServo(LcmLink(cell.arm.url, STATUS, COMMAND), cell.robot, cell.limits, time.monotonic)


class IiwaServo:
    """A `Servo` that is silent until its first path. Then it answers each status, until a fault is ramped out."""

    def __init__(self, link: Link, robot: Robot, limits: Limits, now: Callable[[], float]) -> None:
        self._link, self._now, self._period = link, now, robot.period
        self._watchdog = Watchdog(robot, limits)
        self._path: Array | None = None  # its first row is the last one sent
        self._sent_at = self._cycled_at = -np.inf
        self.fault = ""

    @property
    def moving(self) -> bool:
        return self._path is not None and len(self._path) > 1

    def cycle(self, timeout: float) -> None:
        """Listens for at most `timeout` seconds, and answers a new status with the next set point."""
        messages = self._link.receive(timeout)
        now = self._now()
        heard = self._watchdog.hear(messages, now)
        away, self._cycled_at = now - self._cycled_at, now
        if self._path is None:
            return
        if interruption := self._watchdog.interruption(now):
            self._abandon(interruption)
        elif away > STALL and self.moving:
            self._abandon(f"this computer stalled for {away:.2f} s")
        elif away > STALL:
            return  # what was queued is old, and says nothing of FRI's state now
        elif fault := self._watchdog.fault(now):
            self.halt(fault)
        silenced = self.fault and not self.moving
        if heard and not silenced and now - self._sent_at >= TURNAROUND * self._period:
            self._advance(self._path, now)

    def start(self, path: Array) -> None:
        if refusal := self.report().refusal(path, is_first=self._path is None):
            self.halt(refusal)
        else:
            self._path = path

    def stop(self) -> None:
        if self._path is not None and not self.fault:
            self._path = np.vstack([self._path[:1], ramp_to_rest(self._path, self._period)])

    def halt(self, cause: str) -> None:
        """Brakes, and latches the first cause for good."""
        self.stop()
        self.fault = self.fault or cause

    def report(self) -> Report:
        joints = None if self._watchdog.status is None else self._watchdog.status.measured
        torques = self._watchdog.monitor.torques
        if self._path is None:
            return Report(joints, joints, torques, False, self._watchdog.not_ready(self._now()), self.fault)
        return Report(joints, self._path[0], torques, self.moving, "", self.fault)

    def close(self) -> None:
        """LCM has no one to tell."""

    def _advance(self, path: Array, now: float) -> None:
        if now - self._sent_at > PAUSE * self._period:
            path = np.vstack([path[:1], ramp_from_rest(path, self._period)])
        self._path = path[1:] if len(path) > 1 else path
        payload = encode_command(max(round(now * 1e6), 0), self._path[0])
        self._link.publish(COMMAND, payload)
        self._watchdog.note_sent(payload, self._path[0])
        self._sent_at = self._now()
        # A status that is already here did not carry this command, so it must not release the next.
        self._watchdog.hear(self._link.receive(0), self._sent_at)

    def _abandon(self, cause: str) -> None:
        """Sends nothing more. The arm has stopped already, and a ramp would be stored and obeyed later."""
        if self._path is not None:
            self._path = self._path[:1]
        self.fault = self.fault or cause
