"""An object's frame and size, from its visible points alone. It follows the sensorimotor paper's sections V and VI-A.

The *dominant plane* is the upright plane that most points of the object's sides lie on. A push goes square on to it.
"""

from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from .planes import fit_plane, least_squares_plane

FACE_TOLERANCE = 0.003  # m: a point this near a plane lies on it
FACE_SIGMAS = 1.5  # the same in standard deviations of a noisy camera's depth, if that is more
LEAST_SUPPORT = 0.15  # share of the side points that makes a plane dominant
TOP_THICKNESS = 0.008  # m: a flat top lies within this of the highest points, and is no part of an upright face
FEWEST_SIDE_POINTS = 30  # with fewer, the top's points are used too
SLICE_REACH = 0.01  # m above and below a slice's height
FEWEST_SLICE_POINTS = 11
REMEMBERED = 32  # shapes whose fits are kept, as the view after one push is the view before the next
OUTLIER_SHARE = 0.01  # of the values at each extreme, which is put down to noise


@dataclass(frozen=True, eq=False)
class Shape:
    """One object's visible points and what is measured on them, as `describe` returns it.

    Everything is in metres, in the frame of the points, whose z is the height above the table.

    Attributes:
        points: (n, 3).
        centroid: The mean (3,) of the points, which lies nearer the camera than the object's own centre.
        height: The height of its top.
        normal: The unit normal (2,) of the dominant upright plane, towards the camera.
        planar: False if no plane had enough points. The normal then lies across a level slice's longest direction.
        viewpoint: The camera's position (3,).
        depth_error: As given to `describe`.
    """

    points: Array
    centroid: Array
    height: float
    normal: Array
    planar: bool
    viewpoint: Array
    depth_error: float = 0.0

    @property
    def forward(self) -> Array:
        """The direction (2,) of a push: a unit vector into the dominant plane."""
        return -self.normal

    @property
    def right(self) -> Array:
        """The unit vector (2,) along the dominant plane, to the right when looking `forward`."""
        return np.array([-self.normal[1], self.normal[0]])

    @property
    def size(self) -> Array:
        """What can be seen of its width (along `right`), depth (along `forward`) and height, (3,) in metres."""
        left, right = extremes(self.points[:, :2] @ self.right)
        front, back = extremes(self.points[:, :2] @ self.forward)
        return np.array([right - left, back - front, self.height])

    def extent_at(self, height: float) -> tuple[float, float]:
        """Measures a level slice of the object.

        Args:
            height: Of the slice above the table, in metres.

        Returns:
            Its left and right ends, in metres along `right` from the frame's origin.
        """
        return extremes(slice_at(self.points, height)[:, :2] @ self.right)


def describe(points: Array, viewpoint: Array, depth_error: float = 0.0) -> Shape:
    """Measures one object: its height, its centroid, and the upright plane that most of its sides' points lie on.

    Args:
        points: The object's points (n, 3) in metres, at least one, with z as the height above the table.
        viewpoint: The camera's position (3,) in the same frame.
        depth_error: The standard deviation, in metres, of the waves that a stereo camera puts on a flat face.

    Returns:
        The shape, in the frame of the points.
    """
    _, height = extremes(points[:, 2])
    sides = points.compress(points[:, 2] < height - TOP_THICKNESS - depth_error, axis=0)
    if len(sides) < FEWEST_SIDE_POINTS:
        sides = points
    plane = fit_plane(sides[:, :2], tolerance=max(FACE_TOLERANCE, FACE_SIGMAS * depth_error))
    planar = plane.support >= LEAST_SUPPORT
    if not planar:
        plane = least_squares_plane(slice_at(points, height / 3)[:, :2])  # where a push meets it, by default

    normal = plane.facing(viewpoint[:2]).normal
    centroid = np.ones(len(points)) @ points / len(points)  # faster than `mean` down so narrow an array
    return Shape(points, centroid, height, normal, planar, np.asarray(viewpoint, float), depth_error)


def slice_at(points: Array, height: float) -> Array:
    """The points within 1 cm of a height or, where the object shows none there, the nearest few."""
    distances = abs(points[:, 2] - height)
    last = min(FEWEST_SLICE_POINTS, len(points)) - 1
    reach_for_enough = np.partition(distances, last)[last]
    return points.compress(distances <= max(SLICE_REACH, reach_for_enough), axis=0)


def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest of the values, leaving out the outliers at each end."""
    outliers = int(OUTLIER_SHARE * len(values))
    ordered = np.sort(values)
    return float(ordered[outliers]), float(ordered[-1 - outliers])
