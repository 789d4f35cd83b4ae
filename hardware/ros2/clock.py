"""Simulated time, as the stamps of `joint_states` tell it."""

import time
from typing import Any

from ...envs.cell.tables import Ros2Table
from ...envs.common.errors import DeviceError
from .node import Node, seconds_of

LONGEST_PAUSE = 5.0  # s of real time


class StampClock:
    """A `Clock` for one thread."""

    def __init__(self, topics: Ros2Table) -> None:
        self._node = Node("clock", topics.namespace)
        self._topic = self._node.full_name(topics.joint_states)
        self._time = 0.0
        self._node.subscribe(topics.joint_states, "sensor_msgs/JointState", self._take, depth=1)

    def now(self) -> float:
        self._node.spin(0)
        if not self._time:
            self._await_tick()
        return self._time

    def sleep(self, seconds: float) -> None:
        end = self.now() + seconds - 1e-6
        while self._time < end:
            self._await_tick()

    def close(self) -> None:
        self._node.close()

    def _await_tick(self) -> None:
        before, deadline = self._time, time.monotonic() + LONGEST_PAUSE
        while self._time <= before:
            if self._time < before:
                raise DeviceError("Simulated time went back: the simulator has restarted.")
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"Simulated time stands still: nothing new on {self._topic}. Is the simulator running?"
                )
            self._node.spin(0.1)

    def _take(self, state: Any) -> None:
        self._time = seconds_of(state.header.stamp) or self._time
