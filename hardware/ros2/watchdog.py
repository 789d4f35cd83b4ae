"""Reads the topics, and says what is wrong with the controller or the arm."""

from collections import deque

import numpy as np

from ...envs.cell.cell import Cell
from ...envs.common.arrays import Array
from ..safety.monitor import MotionMonitor
from ..servo.report import AT_REST
from .clock import LONGEST_PAUSE
from .link import Link, Status

DISCOVERY = 1.0  # s of statuses before the first command, in which other nodes make themselves known
GRAPH_PERIOD = 0.04  # s between looks at them
USUAL_INTERVAL = 0.01  # s between statuses
SPEED_WINDOW = 0.03  # s over which the arm's speed is taken
WRENCH_TIMEOUT = 0.1  # s


class Watchdog:
    def __init__(self, link: Link, cell: Cell) -> None:
        self._link, self._cell = link, cell
        # While simulated time stands still, so does the arm.
        self._timeout = LONGEST_PAUSE if cell.ros2.use_sim_time else cell.limits.status_timeout
        self.monitor = MotionMonitor(cell.robot, cell.limits, USUAL_INTERVAL)
        self.force: Array | None = None
        self.is_zeroing = True  # the force sensor, whose offset is arbitrary
        self._offset = np.zeros(3)
        self._recent: deque[Status] = deque()
        self._heard_at = self._steady_since = self._looked_at = self._force_time = -np.inf
        self._has_restarted = False
        self._graph_problem = ""

    @property
    def status(self) -> Status | None:
        return self._recent[-1] if self._recent else None

    @property
    def is_at_rest(self) -> bool:
        first, last = self._recent[0], self._recent[-1]
        return bool(abs(last.joints - first.joints).max() <= AT_REST * (last.time - first.time))

    def age(self, now: float) -> float:
        """How far the controller's clock may have gone since the last status. A simulated one tells each step."""
        return 0.0 if self._cell.ros2.use_sim_time else now - self._heard_at

    def listen(self, statuses: list[Status], forces: list[Array], now: float) -> bool:
        """Returns whether a new status came."""
        before = self.status
        for status in statuses:
            self._take(status, now)
        if forces and self.status:
            self._feel(forces[-1], self.status)
        if now - self._looked_at >= GRAPH_PERIOD:
            self._graph_problem, self._looked_at = self._link.problem(), now
        return self.status is not before

    def interruption(self, now: float) -> str:
        """Why the controller's time is not known, or nothing. Not even a braking ramp can be timed then."""
        if self.status is None:
            return self._link.silence
        if self._has_restarted:
            return "the time in joint_states went back: the controller has restarted, or two nodes publish its joints"
        if now - self._heard_at > self._timeout:
            return f"stale status: nothing new from the arm for {now - self._heard_at:.2f} s"
        return ""

    def fault(self, set_points: Array | None) -> str:
        """Why a moving arm must stop, or nothing. It should be near one of `set_points` (n, joints)."""
        assert self.status, "that is an interruption"
        if self._graph_problem:
            return self._graph_problem
        if self._cell.ros2.wrench and self.status.time - self._force_time > WRENCH_TIMEOUT:
            return f"stale wrench: nothing new on {self._cell.ros2.wrench}"
        breach = self.monitor.breach(self.status.joints, set_points)
        if breach.startswith("following error"):
            return f"{breach}. A controller that is not active, or that refuses a trajectory, says so only in its log"
        return breach

    def not_ready(self, now: float) -> str:
        """Why the first command may not be sent yet, or nothing."""
        if problem := self.interruption(now) or self.fault(None):
            return problem
        if now - self._steady_since < DISCOVERY:
            return "the controller has only just been heard"
        return "" if self.is_at_rest else "the arm is moving"

    def _take(self, status: Status, now: float) -> None:
        if self.status and status.time <= self.status.time:  # a repeat is no sign of life
            self._has_restarted |= status.time < self.status.time
            return
        if now - self._heard_at > self._timeout:
            self._steady_since = now
        self._recent.append(status)
        while len(self._recent) > 2 and status.time - self._recent[1].time >= SPEED_WINDOW:
            self._recent.popleft()
        self._heard_at = now

    def _feel(self, force: Array, status: Status) -> None:
        """The torques that this force on the fingertip makes are held to the cell's limits."""
        robot, joints = self._cell.robot, status.joints[None]
        if self.is_zeroing:
            self._offset = force
        in_base = robot.flange_poses(joints)[0, :3, :3] @ (force - self._offset)
        self.monitor.note_torques(in_base @ robot.tip_jacobians(joints, self._cell.tool.as_measured.length)[0])
        self.force, self._force_time = force, status.time
