"""What a servo does, and what it says of the arm."""

from typing import NamedTuple, Protocol

from ...envs.common.arrays import Array

SENSOR_NOISE = 1e-3  # rad: the first path starts from measured joints, and later ones from the last set point
AT_REST = 0.02  # rad/s


class Report(NamedTuple):
    joints: Array | None  # None until the arm is heard
    set_point: Array | None
    external_torques: Array
    moving: bool
    not_ready: str  # why there can be no first motion yet
    fault: str
    force: Array | None = None  # (3,): of a sensor at the wrist, in newtons in the flange's frame

    def refusal(self, path: Array, is_first: bool) -> str:
        """Why this path cannot be started now, or nothing."""
        if self.fault or self.not_ready or self.set_point is None:
            return self.fault or self.not_ready
        if self.moving:
            return "a path was started while another ran"
        if abs(path[0] - self.set_point).max() > (SENSOR_NOISE if is_first else 1e-9):
            return "the path does not start where the arm is"
        return ""


class Servo(Protocol):
    @property
    def moving(self) -> bool: ...

    def cycle(self, timeout: float) -> None:
        """Listens for at most `timeout` seconds, and sends what is due."""

    def start(self, path: Array) -> None:
        """Takes a checked path whose first row is the present set point."""

    def stop(self) -> None:
        """Begins to brake along the path."""

    def halt(self, cause: str) -> None:
        """Brakes, and latches the first cause for good."""

    def report(self) -> Report: ...

    def close(self) -> None: ...
