"""A camera as data: a pinhole and where it stands."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from ..common.errors import InputError

Window = tuple[slice, slice]
"""Rows and columns of an image. The slices may have steps."""

WHOLE: Window = (slice(None), slice(None))
CAMERA_KINDS = ("kinect", "stereo")  # ways of sensing depth: by a projected pattern, and by two imagers


@dataclass(frozen=True, eq=False)
class Pinhole:
    """A camera without distortion. Its own frame has x to the right, y down and z ahead.

    Attributes:
        pose: The base-from-camera transform (4, 4), in metres.
        fx: The focal length along a row, in pixels.
        fy: The same along a column.
        cx: The principal point's column, with the first pixel's centre at 0.
        cy: Its row.
        width: Of the image, in pixels.
        height: The same.
    """

    pose: Array
    fx: float = 525.0
    fy: float = 525.0
    cx: float = 319.5
    cy: float = 239.5
    width: int = 640
    height: int = 480

    @classmethod
    def looking(cls, eye: tuple[float, ...], target: tuple[float, ...], focal: float = 525.0) -> "Pinhole":
        """An upright camera at `eye` that is aimed at `target`, both (3,) in the base frame."""
        sight = np.subtract(target, eye)
        ahead = sight / np.linalg.norm(sight)
        level = np.hypot(*ahead[:2])
        right = np.cross(ahead, (0, 0, 1)) / level if level else np.array([1.0, 0, 0])
        down = np.cross(ahead, right)
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, down, ahead, eye])
        return cls(pose, focal, focal)

    @property
    def matrix(self) -> Array:
        """The intrinsics as a 3 × 3 matrix."""
        return np.array([(self.fx, 0, self.cx), (0, self.fy, self.cy), (0, 0, 1)])

    def moved(self, turn: Array, shift: Array) -> "Pinhole":
        """The same camera, turned about its own centre by a rotation (3, 3) and shifted (3,), in the base frame."""
        pose = self.pose.copy()
        pose[:3, :3] = turn @ pose[:3, :3]
        pose[:3, 3] += shift
        return replace(self, pose=pose)

    def seen(self, points: Array) -> Array:
        """Points (..., 3) of the base frame, in the camera's."""
        return (points - self.pose[:3, 3]) @ self.pose[:3, :3]

    def project(self, points: Array) -> Array:
        """Column, row and depth in metres (..., 3) of points given in the base frame."""
        seen = self.seen(points)
        seen[..., :2] = seen[..., :2] / seen[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        return seen

    def shows(self, point: Array) -> bool:
        """Whether a point (3,) of the base frame falls inside the image."""
        column, row, depth = self.project(point).tolist()
        return depth > 0 and 0 <= column < self.width and 0 <= row < self.height

    def points(self, depth: Array, window: Window = WHOLE) -> Array:
        """The base-frame point (rows, columns, 3) behind each pixel of a depth image in metres.

        Raises:
            InputError: The image does not have the size of `window`, which is the whole image by default.
        """
        down = (np.arange(self.height)[window[0]] - self.cy) / self.fy
        right = (np.arange(self.width)[window[1]] - self.cx) / self.fx
        if depth.shape != (len(down), len(right)):
            raise InputError(f"The depth image is {depth.shape}, but the camera's is {(len(down), len(right))}.")
        return _along_rays(depth, down, right, self.pose)

    def window(self, pixels: Array, margin: float) -> Window:
        """The part of the image that holds `pixels` (n, 2: column, row), with a margin in pixels."""
        columns, rows = pixels.T.tolist()
        return _span(rows, margin, self.height), _span(columns, margin, self.width)


KINECT = Pinhole.looking(eye=(0.6, -0.72, 0.56), target=(0.6, 0.02, 0.0))
"""The simulator's camera, unless it copies a cell."""


def _span(places: list[float], margin: float, size: int) -> slice:
    start = math.floor(min(places) - margin)
    stop = math.ceil(max(places) + margin) + 1
    return slice(min(max(start, 0), size), min(max(stop, 0), size))


@compiled()
def _along_rays(depth: Array, down: Array, right: Array, pose: Array) -> Array:
    points = np.empty((*depth.shape, 3))
    for i in range(len(down)):
        for j in range(len(right)):
            for k in range(3):
                points[i, j, k] = depth[i, j] * (pose[k, 0] * right[j] + pose[k, 1] * down[i] + pose[k, 2]) + pose[k, 3]
    return points
