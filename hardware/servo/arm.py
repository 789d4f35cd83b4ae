"""The `Arm` interface, over a servo."""

from typing import Any, Protocol

import numpy as np

from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from ...envs.robots.devices import Clock
from .report import Report

READY_TIMEOUT = 5.0  # s: drake-iiwa-driver takes one to match its clocks, and ROS nodes some to find each other
POLL = 0.01  # s
SETTLING = 0.05  # s by which the arm trails its commands


class ServoHost(Protocol):
    def ask(self, method: str, *arguments: Any) -> Report:
        """Calls a method of the servo."""

    def close(self) -> Any:
        """Returns once the servo has braked and fallen silent."""


class ServoArm:
    """Making one sends nothing. Like any driver, it takes paths that `SafeArm` has checked."""

    def __init__(self, host: ServoHost, clock: Clock) -> None:
        self._host, self._clock = host, clock

    def joints(self) -> Array:
        return np.array(self._ready().joints)

    def set_point(self) -> Array:
        return np.array(self._ready().set_point)

    def start(self, path: Array) -> None:
        self._ask("start", np.vstack([self.set_point(), path]))

    def wait(self) -> None:
        # This ends, since the servo either takes a step with each status or finds the statuses stale.
        while self._ask("report").moving:
            self._clock.sleep(POLL)
        self._clock.sleep(SETTLING)

    def stop(self) -> None:
        self._ask("stop")
        self.wait()

    def close(self) -> None:
        self._host.close()

    def _ready(self) -> Report:
        deadline = self._clock.now() + READY_TIMEOUT
        while (report := self._ask("report")).not_ready:
            if self._clock.now() > deadline:
                raise DeviceError(f"The arm is not ready: {report.not_ready.rstrip('.?')}.")
            self._clock.sleep(POLL)
        return report

    def _ask(self, method: str, *arguments: Any) -> Report:
        self._last_report = report = self._host.ask(method, *arguments)
        if report.fault:
            raise DeviceError(f"The arm was stopped: {report.fault}.")
        return report


class FeelingArm(ServoArm):
    """One with torque sensors, or with a sensor at the wrist. In that case it is also the `WristSensor`."""

    def external_torques(self) -> Array:
        """Those that came with the last `joints`, averaged over 20 ms."""
        return self._last_report.external_torques

    def force(self) -> Array:
        return np.array(self._last_report.force)
