"""Reads the link, and says what is wrong with the driver or the arm."""

from collections import deque

import numpy as np

from ...envs.cell.tables import Limits
from ...envs.common.arrays import Array
from ...envs.robots.robot import Robot
from ..safety.monitor import LAG, MotionMonitor
from ..servo.report import AT_REST
from .link import Message
from .messages import COMMAND, STATUS, UNSYNCHRONISED, Status, decode_status

QUIET_START = 0.35  # s: a command within 0.25 s of its first status aborts the driver
ECHOES = 400  # of our own commands that may still come back to us: two seconds' worth
RESTART_ADVICE = "Restart kuka_driver, and never use --restart_fri: with it the arm jumps to the last stored command"


class Watchdog:
    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._timeout, self._joint_count = limits.status_timeout, len(robot.joint_names)
        self.monitor = MotionMonitor(robot, limits, robot.period)
        self.status: Status | None = None
        self._silence = "no status from the arm. Is kuka_driver running, and on this URL?"
        self._heard_at = self._steady_since = self._stranger_at = -np.inf
        self._restarted = False  # whether the last status came from a driver that has just begun
        self._has_commanded = self._left_command_mode = False  # in this run of the driver
        self._own_payloads: deque[bytes] = deque(maxlen=ECHOES)
        self._set_points: deque[Array] = deque(maxlen=round(LAG / robot.period))

    def note_sent(self, payload: bytes, joints: Array) -> None:
        self._own_payloads.append(payload)
        self._set_points.append(joints)

    def hear(self, messages: list[Message], now: float) -> bool:
        """Returns whether a new status came."""
        before = self.status
        for channel, payload in messages:
            if channel == COMMAND and payload not in self._own_payloads:
                self._stranger_at = now
            elif channel == STATUS:
                self._take(decode_status(payload, self._joint_count), now)
        return self.status is not before

    def interruption(self, now: float) -> str:
        """Why commands would not reach the arm, or nothing. Not even a braking ramp may be sent then."""
        if self.status is None:
            return self._silence
        if self._left_command_mode:
            return f"FRI has left command mode. {RESTART_ADVICE}"
        if self._restarted:
            return "the driver has just started, and is matching its clocks"
        if now - self._heard_at > self._timeout:
            return f"stale status: nothing new from the arm for {now - self._heard_at:.2f} s"
        if not self._has_commanded:
            return "FRI is not in a commanding state. Start DrakeFRIPositionDriver on the cabinet"
        return ""

    def fault(self, now: float) -> str:
        """Why a moving arm must stop, or nothing."""
        if (interruption := self.interruption(now)) or self.status is None:
            return interruption
        if now - self._stranger_at < QUIET_START:
            return "a second sender is commanding the arm"
        set_points = np.array(self._set_points) if self._set_points else None
        breach = self.monitor.breach(self.status.measured, set_points)
        if breach.startswith("following error"):
            return f"{breach}, as it does once FRI has left command mode. {RESTART_ADVICE}"
        return breach

    def not_ready(self, now: float) -> str:
        """Why the first command may not be sent yet, or nothing."""
        if (fault := self.fault(now)) or self.status is None:
            return fault
        if now - self._steady_since < QUIET_START:
            return "the driver has only just been heard"
        if abs(self.status.velocity).max() >= AT_REST:
            return "the arm is moving"
        return ""

    def _take(self, status: Status | None, now: float) -> None:
        if status is None:
            self._silence = f"the status on this URL is not that of an iiwa with {self._joint_count} joints"
            return
        last_time = -np.inf if self.status is None else self.status.utime
        synchronised = status.utime != UNSYNCHRONISED
        if synchronised and status.utime == last_time:  # a repeat is no sign of life
            return
        self._restarted = not synchronised or status.utime < last_time - 1e6 * QUIET_START
        if self._restarted or now - self._heard_at > self._timeout:
            self._steady_since = now
        self._note_mode(commanding=bool(np.isfinite(status.interpolated).all()))
        self.monitor.note_torques(status.external_torque)
        self.status, self._heard_at = status, now

    def _note_mode(self, commanding: bool) -> None:
        """Once FRI has left command mode the driver ignores commands for good, though its status looks healthy."""
        if self._restarted:
            self._has_commanded = self._left_command_mode = False
        if commanding:
            self._has_commanded = True
        elif self._has_commanded:
            self._left_command_mode = True
