"""A cell's force sensor: the arm's external torques, or a lab's own sensor at the wrist."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..envs.common.arrays import Array
from ..envs.common.errors import DeviceError
from ..envs.robots.force import Channels, Readings


class WristSensor(Protocol):
    """A lab's own force sensor between the flange and the finger. It need not be zeroed."""

    def force(self) -> Array:
        """The newest force on the finger (3,), in newtons in the flange's frame. It must return at once."""

    def close(self) -> None:
        """Releases the device."""


class PolledSensor:
    """A `ForceSensor` that takes a sample whenever `SafeArm` measures the arm: about every 10 ms while that moves."""

    def __init__(
        self, channels: Channels, now: Callable[[], float], joint_count: int, wrist: WristSensor | None
    ) -> None:
        self.channels, self._now, self._wrist = channels, now, wrist
        self._joint_count = joint_count
        self._rows: list[Array] = []

    def sample(self, joints: Array, torques: Array | None) -> None:
        given = torques if self._wrist is None else self._wrist.force()
        values = np.array(given, dtype=float)
        if values.shape != self.channels.scale.shape or not np.isfinite(values).all():
            raise DeviceError(f"The force sensor gave {given!r}, and not {len(self.channels.scale)} finite numbers.")
        self._rows.append(np.hstack([self._now(), joints, values]))

    def clear(self) -> None:
        self._rows = []

    def read(self) -> Readings:
        rows = np.reshape(self._rows, (-1, 1 + self._joint_count + len(self.channels.scale)))
        self.clear()
        times, joints, values = np.split(rows, [1, 1 + self._joint_count], axis=1)
        return Readings(times[:, 0], np.ascontiguousarray(joints), values)

    def close(self) -> None:
        if self._wrist is not None:
            self._wrist.close()
