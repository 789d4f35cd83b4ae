"""Follows one object through an episode, and keeps an outline that grows as more of it is seen."""

import cv2
import numpy as np

from ..common.arrays import Array
from ..mechanics.polygons import moments, placed, turned
from ..perception.shape import Shape
from ..perception.turns.hull import shift_after_turn, surface_of
from .spaces import OUTLINE_CORNERS

TOLERANCE = 0.0004  # m by which the outline may cut a corner


class TrackedObject:
    """Starts from one view. The outline's frame is then at its centroid, along the arm's axes.

    Attributes:
        outline: A convex polygon (corners, 2) in its own frame, in metres.
        pose: (3,): x, y and yaw of that frame, in the arm's.
        shape: The last view.
    """

    def __init__(self, shape: Shape) -> None:
        seen = _hull(surface_of(shape)[:, :2])
        centroid = moments(seen).centroid
        self.outline, self.pose, self.shape = seen - centroid, np.append(centroid, 0), shape

    @property
    def corners(self) -> Array:
        """The outline in the arm's frame."""
        return placed(self.outline, self.pose)

    def move(self, shape: Shape, turn: float | None) -> None:
        """Takes the next view, after this turn in radians; None for a round object, whose turn does not show."""
        shift = shift_after_turn(self.shape, shape, turn or 0.0, about=self.pose[:2])
        self.pose = self.pose + np.append(shift, turn or 0.0)
        seen = turned(surface_of(shape)[:, :2] - self.pose[:2], -self.pose[2])
        # What was seen of a round object before may be anywhere by now, as a mug's handle is.
        self.outline = _hull(seen if turn is None else np.vstack([seen, self.outline]))
        self.shape = shape


def _hull(points: Array) -> Array:
    """Anticlockwise, with at most `OUTLINE_CORNERS` corners."""
    hull = cv2.convexHull(points.astype(np.float32))
    tolerance = TOLERANCE
    while len(corners := cv2.approxPolyDP(hull, tolerance, closed=True)) > OUTLINE_CORNERS:
        tolerance *= 2
    if len(corners) < 3:  # too thin to have an area
        corners = cv2.convexHull((hull[:, 0, None] + TOLERANCE * np.eye(2)).reshape(-1, 2).astype(np.float32))
    return corners[:, 0].astype(float)
