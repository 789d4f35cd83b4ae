"""What the push task needs of a world. The simulator and a real cell each supply it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..common.arrays import Array
from ..robots.devices import Camera, Clock, Frame
from ..robots.finger import Finger
from ..robots.force import ForceSensor
from ..robots.layout import Layout


@dataclass(frozen=True)
class TrueMotion:
    """What a push really did. Only a simulator knows; the push sequence never reads it."""

    rotation_deg: float = np.nan
    forward_mm: float = np.nan
    right_mm: float = np.nan
    travel_mm: float = np.nan  # of the fingertip after it first touched


@dataclass(frozen=True)
class TrueProperties:
    """What is really inside. Only a simulator knows."""

    mass_kg: float = np.nan
    friction: float = np.nan  # against the table, as its mean over that
    sliding_force_n: float = np.nan
    centre_of_mass_m: Array = field(default_factory=lambda: np.full(2, np.nan))  # x and y, where the object now stands


class World(Protocol):
    @property
    def finger(self) -> Finger: ...

    @property
    def camera(self) -> Camera: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def layout(self) -> Layout: ...

    @property
    def image_size(self) -> tuple[int, int]:
        """The rows and columns of a frame, which are known before the camera is opened."""

    @property
    def torque_limits(self) -> Array:
        """The external torques (joints,), in Nm, at which the arm is stopped."""

    @property
    def force_period(self) -> float:
        """Seconds between two checks of the force against those limits, while the finger closes in."""

    @property
    def touch_speed(self) -> float | None:
        """In m/s: slow enough for those checks to stop a stiff arm in time. None where the usual approach will do."""

    @property
    def objects(self) -> Sequence[str]:
        """The names that `begin` accepts. If there are none, it accepts any."""

    def begin(self, name: str, rng: np.random.Generator) -> None:
        """Starts an episode with this object."""

    def force_sensor(self, rng: np.random.Generator) -> ForceSensor:
        """The sensor for this episode, after `begin`. One that is simulated draws its errors from `rng`."""

    def place(self, x: float, y: float, yaw: float) -> None:
        """Stands the object on the table, with the arm parked."""

    def confirm_camera(self, frame: Frame) -> None:
        """Raises unless this frame was taken from where the calibration puts the camera. The arm is parked."""

    def confirm_fingertip(self, background: Frame) -> None:
        """Raises unless the camera sees the hovering fingertip where the joints put it.

        `background` shows the same scene with the arm parked.
        """

    def begin_push(self) -> None:
        """Notes that a push begins."""

    def true_motion(self, direction: Array) -> TrueMotion:
        """The object's motion since the push began, for a push along `direction` (3,)."""

    def true_properties(self) -> TrueProperties: ...

    def close(self) -> None: ...
