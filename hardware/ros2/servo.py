"""Feeds a path to a `joint_trajectory_controller` in short pieces, each of which ends at rest.

The controller runs a trajectory to its end, whatever becomes of the sender. So each piece holds the next 0.2 s of the
path and then a braking ramp, and is replaced long before that ramp begins. All pieces are timed from the same moment
on the controller's own clock. They agree where they overlap, so a late or lost one changes nothing. Only the piece
that orders a stop is unlike the one before.
"""

import math
import time
from collections.abc import Callable

import numpy as np

from ...envs.cell.cell import Cell
from ...envs.common.arrays import Array
from ...envs.robots.paths import ramp_to_rest
from ..safety.monitor import LAG
from ..servo.report import Report
from .link import ControllerLink, Link
from .watchdog import Watchdog

HORIZON = 0.2  # s of the path in each piece
REFRESH = 0.04  # s between pieces
LEAD = 0.03  # s for a status to come here and a piece to get there
OVERLAP = 0.02  # s of the past in each piece. Before its first point, a controller would steer from the measured state


def open_servo(cell: Cell) -> "TrajectoryServo":
    return TrajectoryServo(ControllerLink(cell.ros2, cell.robot.period), cell, time.monotonic)


class TrajectoryServo:
    """A `Servo`. It sends only while the arm is to move."""

    def __init__(self, link: Link, cell: Cell, now: Callable[[], float]) -> None:
        self._link, self._now, self._period = link, now, cell.robot.period
        self._watchdog = Watchdog(link, cell)
        self._path: Array | None = None
        self._began = 0.0  # the controller's time of the path's first row
        self._sent_at = self._sent_up_to = 0  # rows: when the last piece was sent, and where its ramp begins
        self._is_abandoned = False
        self.fault = ""

    @property
    def moving(self) -> bool:
        return self._path is not None and not self._is_abandoned and self._row < len(self._path) - 1

    def cycle(self, timeout: float) -> None:
        statuses, forces = self._link.receive(timeout)
        now = self._now()
        heard = self._watchdog.listen(statuses, forces, now)
        if self._path is None or self._is_abandoned:
            return
        row, last = self._row, len(self._path) - 1
        if interruption := self._watchdog.interruption(now):
            self._abandon(interruption)
        elif self._sent_up_to < min(row + self._rows(self._lead), last):
            cause = "this computer stalled" if heard else "stale status"
            self._abandon(f"{cause}, so the arm has braked by itself")
        elif (
            heard and not self.fault and (fault := self._watchdog.fault(self._between(row - self._rows(LAG), row + 2)))
        ):
            self._halt_for(fault)
        elif self._sent_at + self._rows(REFRESH) <= row < last - self._rows(LEAD):
            self._send()

    def start(self, path: Array) -> None:
        self.cycle(0)
        if refusal := self.report().refusal(path, is_first=self._path is None):
            self.halt(refusal)
            return
        self._watchdog.is_zeroing = False
        self._begin(path)

    def stop(self) -> None:
        if self._path is None or not self.moving or self.fault:
            return
        branch = min(max(self._row + self._rows(self._lead), 0), self._sent_up_to)
        self._path = np.vstack([self._path[: branch + 1], ramp_to_rest(self._path[branch:], self._period)])
        self._send()

    def halt(self, cause: str) -> None:
        self.stop()
        self.fault = self.fault or cause

    def report(self) -> Report:
        watchdog = self._watchdog
        joints = watchdog.status.joints if watchdog.status else None
        torques = watchdog.monitor.torques
        if self._path is None:
            return Report(joints, joints, torques, False, watchdog.not_ready(self._now()), self.fault, watchdog.force)
        [set_point] = self._between(self._row, self._row)
        return Report(joints, set_point, torques, self.moving, "", self.fault, watchdog.force)

    def close(self) -> None:
        """Leaves the graph, where it would count as a second sender until its lease ran out."""
        self._link.close()

    @property
    def _row(self) -> int:
        """Of the path, at the last status. It is negative before the start."""
        assert self._watchdog.status, "no path starts before the arm is heard"
        return math.floor((self._watchdog.status.time - self._began) / self._period + 1e-3)

    @property
    def _lead(self) -> float:
        """Seconds from the last status until a piece that is sent now has surely arrived."""
        return self._watchdog.age(self._now()) + LEAD

    def _rows(self, seconds: float) -> int:
        return round(seconds / self._period)

    def _between(self, first: int, last: int) -> Array:
        """These rows and those between. The arm stands still before the path and after it."""
        assert self._path is not None
        return self._path.take(np.arange(first, last + 1), axis=0, mode="clip")

    def _begin(self, path: Array) -> None:
        assert self._watchdog.status
        self._path, self._began = path, self._watchdog.status.time + self._lead
        self._send()

    def _send(self) -> None:
        assert self._path is not None
        row = self._row
        first, last = row - self._rows(OVERLAP), min(max(row + self._rows(HORIZON), 0), len(self._path) - 1)
        piece = np.vstack([self._between(first, last), ramp_to_rest(self._path[last:], self._period)])
        self._link.send(self._began + first * self._period, piece)
        self._sent_at, self._sent_up_to = row, last

    def _halt_for(self, fault: str) -> None:
        """An arm that has been left behind is held where it is: a ramp farther on could be obeyed as a jump."""
        assert self._watchdog.status
        if self.moving and fault.startswith("following error") and self._watchdog.is_at_rest:
            self._begin(np.tile(self._watchdog.status.joints, (self._rows(HORIZON), 1)))
            self.fault = fault
        self.halt(fault)

    def _abandon(self, cause: str) -> None:
        """Sends nothing more. The last piece brings the arm to rest."""
        self._is_abandoned = True
        self.fault = self.fault or cause
