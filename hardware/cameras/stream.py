"""What every real camera shares: a thread that keeps the newest frame, and the refusal of stale ones."""

import atexit
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...envs.cell.tables import CameraTable
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from ...envs.robots.camera import WHOLE, Window

FIRST_FRAME_TIMEOUT = 5.0  # s: a camera takes a while to start


@dataclass(frozen=True)
class StoredFrame:
    """A `Frame` of two whole images, as a camera driver of your own can return.

    Attributes:
        time: Of the exposure, by `time.monotonic()`.
        colour: RGB (rows, columns, 3), uint8.
        metres: Depth along the optical axis (rows, columns), float32, registered to the colour; 0 where there is none.
    """

    time: float
    colour: Array
    metres: Array

    def rgb(self, window: Window = WHOLE) -> Array:
        return self.colour[window].copy()

    def depth(self, window: Window = WHOLE) -> Array:
        return self.metres[window].copy()


class Source(Protocol):
    lens: tuple[float, ...]  # fx, fy, cx, cy, the width and the height

    @property
    def silence(self) -> str:
        """Why there may be no frames, if it knows."""

    def read(self) -> tuple[float, Array, Array] | None:
        """Within a tenth of a second: a new frame's time of arrival, its colour and its depth in metres, or None."""

    def close(self) -> None: ...


class StreamCamera:
    def __init__(
        self, source: Source, settings: CameraTable, timeout: float, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._now = now
        self.calibration = settings.pinhole(source.lens)
        self._source, self._latency, self._timeout = source, settings.latency, timeout
        self._newest: StoredFrame | None = None
        self._failure = ""
        self._closed = False
        self._arrival = threading.Condition()
        self._thread = threading.Thread(target=self._keep_reading, daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a driver that is still reading aborts the interpreter's exit

    def capture(self) -> StoredFrame:
        asked_at = self._now()
        timeout = self._timeout + self._latency if self._newest else FIRST_FRAME_TIMEOUT
        with self._arrival:
            self._arrival.wait_for(lambda: self._failure or self._taken_since(asked_at), timeout)
            if frame := self._taken_since(asked_at):
                return frame
        if self._failure:
            raise DeviceError(self._failure)
        raise DeviceError(
            f"The camera is frozen: it gave no new frame in {timeout:.1f} s. {self._source.silence}".strip()
        )

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed = True
        self._thread.join(FIRST_FRAME_TIMEOUT)

    def _taken_since(self, moment: float) -> StoredFrame | None:
        return self._newest if self._newest and self._newest.time >= moment else None

    def _keep_reading(self) -> None:
        try:
            while not self._closed:
                if reading := self._source.read():
                    arrived_at, colour, depth = reading
                    self._keep(StoredFrame(arrived_at - self._latency, colour, depth))
        except Exception as error:
            with self._arrival:
                self._failure = f"The camera failed: {error}"
                self._arrival.notify_all()
        finally:
            self._source.close()

    def _keep(self, frame: StoredFrame) -> None:
        size = (self.calibration.height, self.calibration.width)
        if frame.metres.shape != size or frame.colour.shape[:2] != size:
            raise DeviceError(f"its images are {frame.metres.shape}, not {size}.")
        # A sensor's noise never repeats, so an equal image is an old one under a new time.
        last = self._newest
        if last and (np.array_equal(frame.colour, last.colour) or np.array_equal(frame.metres, last.metres)):
            return
        with self._arrival:
            self._newest = frame
            self._arrival.notify_all()
