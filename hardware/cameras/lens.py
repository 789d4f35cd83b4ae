"""Turns a real camera's images into those of an ideal pinhole, which all perception assumes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ...envs.common.arrays import Array
from ...envs.common.compiled import compiled
from ...envs.robots.camera import WHOLE, Pinhole, Window
from ...envs.robots.devices import Camera, Frame
from .stream import StoredFrame

FOOTPRINT = 0.6  # half the width of a depth pixel, with a tenth to spare so that noise opens no cracks


class Lens:
    """A pinhole with OpenCV's (Brown-Conrady) distortion: k1, k2, p1, p2, k3 and, it may be, k4 to k6."""

    def __init__(self, pinhole: Pinhole, distortion: Sequence[float]) -> None:
        self.pinhole = pinhole
        size = (pinhole.width, pinhole.height)
        coefficients = np.array(distortion, dtype=float)
        self._sources = cv2.initUndistortRectifyMap(
            pinhole.matrix, coefficients, np.eye(3), pinhole.matrix, size, cv2.CV_32FC1
        )

    def undistort_colour(self, rgb: Array) -> Array:
        return self._resample(rgb, cv2.INTER_LINEAR)

    def undistort_depth(self, depth: Array) -> Array:
        return self._resample(depth, cv2.INTER_NEAREST)  # a blend of two depths lies on neither surface

    def _resample(self, image: Array, interpolation: int) -> Array:
        # With the border repeated, an object that leaves the picture still reaches its edge, and counts as cut off.
        return cv2.remap(image, *self._sources, interpolation, borderMode=cv2.BORDER_REPLICATE)


class Undistorted:
    """Wraps a camera whose depth is registered to its distorted colour image."""

    def __init__(self, camera: Camera, distortion: Sequence[float]) -> None:
        self._camera, self._distortion = camera, distortion

    @property
    def calibration(self) -> Pinhole:
        return self._camera.calibration

    @cached_property
    def _lens(self) -> Lens:
        return Lens(self.calibration, self._distortion)  # a camera may not know it before its first frame

    def capture(self) -> StoredFrame:
        frame, lens = self._camera.capture(), self._lens
        return StoredFrame(frame.time, lens.undistort_colour(frame.rgb()), lens.undistort_depth(frame.depth()))

    def close(self) -> None:
        self._camera.close()


@dataclass(frozen=True)
class ScaledFrame:
    frame: Frame
    scale: float

    @property
    def time(self) -> float:
        return self.frame.time

    def rgb(self, window: Window = WHOLE) -> Array:
        return self.frame.rgb(window)

    def depth(self, window: Window = WHOLE) -> Array:
        return self.frame.depth(window) * np.float32(self.scale)


class DepthScaled:
    """Wraps a camera whose depth is off by a constant factor."""

    def __init__(self, camera: Camera, scale: float) -> None:
        self._camera, self._scale = camera, scale

    @property
    def calibration(self) -> Pinhole:
        return self._camera.calibration

    def capture(self) -> ScaledFrame:
        return ScaledFrame(self._camera.capture(), self._scale)

    def close(self) -> None:
        self._camera.close()


def undistorted(camera: Camera, distortion: Sequence[float] | None) -> Camera:
    return Undistorted(camera, distortion) if distortion else camera


def distorted(frame: Frame, pinhole: Pinhole, distortion: tuple[float, ...]) -> StoredFrame:
    """A pinhole's frame as this lens would have given it."""
    sources = _ideal_pixels(pinhole, distortion)
    colour = cv2.remap(frame.rgb(), *sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return StoredFrame(frame.time, colour, cv2.remap(frame.depth(), *sources, cv2.INTER_NEAREST))


@lru_cache(maxsize=1)
def _ideal_pixels(pinhole: Pinhole, distortion: tuple[float, ...]) -> tuple[Array, Array]:
    size, coefficients = (pinhole.width, pinhole.height), np.array(distortion, dtype=float)
    return cv2.initInverseRectificationMap(pinhole.matrix, coefficients, np.eye(3), pinhole.matrix, size, cv2.CV_32FC1)


def register(depth: Array, source: Pinhole, target: Pinhole) -> Array:
    """The depth image of one pinhole, in metres, as another beside it would see it."""
    registered = np.zeros((target.height, target.width), np.float32)
    projection = target.matrix @ (np.linalg.inv(target.pose) @ source.pose)[:3]
    rays = projection[:, :3] @ np.linalg.inv(source.matrix)
    _splat(depth, rays, projection[:, 3].copy(), FOOTPRINT * target.fx / source.fx, registered)
    return registered


@compiled(nogil=True, fastmath=True)
def _splat(depth: Array, rays: Array, origin: Array, reach: float, image: Array) -> None:
    """Draws each pixel at depth × rays (column, row, 1) + origin, as wide as it was. The nearest wins."""
    height, width = image.shape
    for v, u in np.ndindex(depth.shape):
        z = depth[v, u] * (rays[2, 0] * u + rays[2, 1] * v + rays[2, 2]) + origin[2]
        if depth[v, u] <= 0 or z <= 0:
            continue
        column = (depth[v, u] * (rays[0, 0] * u + rays[0, 1] * v + rays[0, 2]) + origin[0]) / z
        row = (depth[v, u] * (rays[1, 0] * u + rays[1, 1] * v + rays[1, 2]) + origin[1]) / z
        for i in range(max(math.ceil(row - reach), 0), min(math.floor(row + reach) + 1, height)):
            for j in range(max(math.ceil(column - reach), 0), min(math.floor(column + reach) + 1, width)):
                if image[i, j] == 0 or z < image[i, j]:
                    image[i, j] = z
