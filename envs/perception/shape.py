"""The object frame of the first paper (its sections V and VI-A), from the visible points alone."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .planes import fit_plane, least_squares_plane

FACE_TOLERANCE = 0.003
LEAST_SUPPORT = 0.15  # share of the side points that makes a plane dominant
SLICE = 0.01  # half its thickness
LID = 0.008  # a flat top lies within this of the highest points, and is no part of an upright face
STRAYS = 0.01  # share of the points at each extreme that is put down to noise


@dataclass(frozen=True)
class Shape:
    """Points (n, 3) with z as the height above the table, and what is measured on them."""

    points: Array
    centroid: Array
    height: float
    normal: Array  # (2,), of the dominant upright plane, towards the viewer
    planar: bool  # False where no plane had enough support and PCA gave the normal

    @property
    def forward(self) -> Array:
        """The direction of a push."""
        return -self.normal

    @property
    def right(self) -> Array:
        return np.array([-self.normal[1], self.normal[0]])

    @property
    def size(self) -> Array:
        """What can be seen of its width, depth and height."""
        return np.array(
            [*(np.ptp(extremes(self.points[:, :2] @ way)) for way in (self.right, self.forward)), self.height]
        )

    def extent_at(self, height: float) -> tuple[float, float]:
        """The left and right ends, along `right`, of the slice at this height."""
        return extremes(slice_at(self.points, height)[:, :2] @ self.right)


def describe(points: Array, viewpoint: Array) -> Shape:
    height = extremes(points[:, 2])[1]
    sides = points.compress(points[:, 2] < height - LID, axis=0)
    plane = fit_plane((sides if len(sides) >= 30 else points)[:, :2], FACE_TOLERANCE)
    planar = plane.support >= LEAST_SUPPORT
    if not planar:
        plane = least_squares_plane(slice_at(points, height / 3)[:, :2])
    centroid = np.ones(len(points)) @ points / len(points)
    return Shape(points, centroid, height, plane.facing(viewpoint[:2]).normal, planar)


def slice_at(points: Array, height: float) -> Array:
    """The points within 1 cm of a height or, where the object shows none there, the nearest few."""
    distances = abs(points[:, 2] - height)
    enough = np.partition(distances, nearest := min(10, len(points) - 1))[nearest]
    return points.compress(distances <= max(SLICE, enough), axis=0)


def extremes(values: Array) -> tuple[float, float]:
    strays = int(STRAYS * len(values))
    ordered = np.sort(values)
    return float(ordered[strays]), float(ordered[-1 - strays])


def turn_between(before: Shape, after: Shape) -> float:
    """The angle between the two dominant planes, in radians, counter-clockwise from above.

    A push can bring a box's next face to the fore, which adds a quarter turn that never happened. Of the two
    readings, this keeps the one under which the outline seen from above has kept its widths.
    """
    start = np.arctan2(before.normal[1], before.normal[0])
    turn = (np.arctan2(after.normal[1], after.normal[0]) - start + np.pi / 2) % np.pi - np.pi / 2
    widths = _widths(before, start)

    def misfit(candidate: float) -> float:
        # The charge for turning settles square and round outlines, which fit both ways.
        return abs(_widths(after, start + candidate) - widths).mean() + 0.01 * abs(candidate)

    return float(min(turn, turn - np.copysign(np.pi / 2, turn), key=misfit))


def _widths(shape: Shape, angle: float) -> Array:
    outline = shape.points[:: 1 + len(shape.points) // 800, :2]
    directions = [(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))]
    return np.array([high - low for low, high in (extremes(outline @ direction) for direction in directions)])
