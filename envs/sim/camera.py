"""The simulated Kinect or stereo camera, as a device that the push sequence can use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.arrays import Array
from ..robots.camera import WHOLE, Pinhole, Window
from ..robots.devices import Clock
from .render.kinect import add_grain, sense_depth
from .render.stereo import stereo_depth
from .render.view import PosedProps, View


@dataclass
class SimFrame:
    """An exposure that is drawn only where someone looks. With `noise` 0 it is the exact picture."""

    time: float
    view: View
    scene: PosedProps
    seed: int
    noise: float
    kind: str = "kinect"  # one of CAMERA_KINDS

    def rgb(self, window: Window = WHOLE) -> Array:
        image = self.view.rgb(self.scene, window)
        add_grain(image, *self._pixels(window), self.seed, self.noise)
        return image

    def depth(self, window: Window = WHOLE) -> Array:
        inverse_depth, planes = self._geometry
        if not self.noise:
            exact = inverse_depth[window]
            return np.divide(1, exact, out=np.zeros_like(exact), where=exact > 0)
        if self.kind == "stereo":
            return self._stereo_depth[window].copy()
        camera = self.view.camera
        lens = (camera.fx, camera.fy, camera.cx, camera.cy)
        return sense_depth(inverse_depth, planes, lens, *self._pixels(window), self.seed, self.noise)

    @cached_property
    def _geometry(self) -> tuple[Array, Array]:
        return self.view.geometry(self.scene)

    @cached_property
    def _stereo_depth(self) -> Array:
        return stereo_depth(self._geometry[0], self.view.camera.fx, self.seed, self.noise)

    def _pixels(self, window: Window) -> tuple[Array, Array]:
        camera = self.view.camera
        return np.arange(*window[0].indices(camera.height)), np.arange(*window[1].indices(camera.width))


class SimCamera:
    """Delivers each frame `lag` seconds after it was taken."""

    def __init__(
        self, view: View, scene: Callable[[], PosedProps], clock: Clock, noise: float, lag: float, kind: str
    ) -> None:
        self.view = self._usual_view = view
        self.calibration = view.camera
        self.noise = noise
        self.kind = kind
        self.rng = np.random.default_rng(0)
        self._scene, self._clock, self._lag = scene, clock, lag

    def mount(self, true: Pinhole, calibration: Pinhole) -> None:
        self.view = self._usual_view.through(true)
        self.calibration = calibration

    def capture(self) -> SimFrame:
        seed = int(self.rng.integers(2**62))
        frame = SimFrame(self._clock.now(), self.view, self._scene(), seed, float(self.noise), self.kind)
        self._clock.sleep(self._lag)
        return frame

    def close(self) -> None:
        """It holds no device."""
