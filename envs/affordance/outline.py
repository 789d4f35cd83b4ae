"""An object's outline on the table, as a convex polygon (corners, 2) that runs counter-clockwise, in metres."""

import numpy as np
from scipy.spatial import ConvexHull

from ..common.arrays import Array
from ..mechanics.polygons import moments
from ..perception.shape import extremes

POINTS_PER_STRAY = 400  # in each direction, one point in this many may lie outside the outline; chosen by hand
NOISE_MARGIN = 0.002  # m, by which the hull of a noisy cloud is too large
LEAST_HALF_WIDTH = 0.002  # m, so that a thin cloud still has an area
TOP_SLICE = 0.012  # m below the top, in which a bottle shows only its cap
BOTTLE_TOP_SHARE = 0.5  # of the outline's area: an object with a smaller top is taken for a bottle
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_NORMALS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # of the sides that an outline may have


def convex_outline(points: Array) -> Array:
    """The outline of points (n, 2) without their strays: the intersection of a half-plane for each of 48 normals."""
    strays = len(points) // POINTS_PER_STRAY
    extents = np.partition(points @ _NORMALS.T, -1 - strays, axis=0)[-1 - strays]
    inside = (extents[:, None] * _NORMALS).mean(axis=0) * 2  # the Steiner point, which lies inside a convex shape
    offsets = np.maximum(extents - _NORMALS @ inside - NOISE_MARGIN, LEAST_HALF_WIDTH)
    # By polar duality, each side of the hull of the points normal / offset is a corner of the intersection.
    sides = ConvexHull(_NORMALS / offsets[:, None]).equations
    corners = sides[:, :2] / -sides[:, 2:]
    counter_clockwise = np.argsort(np.arctan2(corners[:, 1], corners[:, 0]))
    return corners[counter_clockwise] + inside


def with_hidden_back(points: Array) -> tuple[Array, float]:
    """The points (n, 3) with any that they hide, and the area of their top as a share of the outline that is seen.

    A bottle hides its back, which is taken to mirror its front through the axis of its cap.
    """
    _, top = extremes(points[:, 2])
    cap = moments(convex_outline(points[points[:, 2] > top - TOP_SLICE, :2]))
    top_share = cap.area / moments(convex_outline(points[:, :2])).area
    if top_share >= BOTTLE_TOP_SHARE:
        return points, top_share
    back = np.column_stack([2 * cap.centroid - points[:, :2], points[:, 2]])
    return np.vstack([points, back]), top_share
