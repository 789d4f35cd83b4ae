"""Finds the one object in front of a calibrated camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Array
from ..robot.camera import Pinhole, Window
from ..robot.devices import Frame
from ..robot.layout import Layout, inside
from .segmentation import ABOVE_TABLE, clusters, find_table
from .shape import Shape, describe

STRIDE = 8  # pixels between samples while searching the whole image
TALLEST = 0.35  # the parked arm is above this
GAP = 0.03  # parts of one object can look this far apart, where it hides itself
LEAST_POINTS = 100


@dataclass(frozen=True)
class Sighting:
    shape: Shape
    pixels: Array  # (n, 2): column and row of each of the shape's points
    cut_off: bool  # by the border of the image or of the watched area


def sight_object(frame: Frame, camera: Pinhole, layout: Layout) -> Sighting | None:
    """The largest thing on the watched part of the table, or None."""
    eye = camera.pose[:3, 3]
    sparse = (slice(0, None, STRIDE), slice(0, None, STRIDE))
    points, watched = _watched_points(frame, camera, layout, sparse)
    if watched.sum() < LEAST_POINTS:
        return None
    table = find_table(points[::2][watched[::2]], eye)
    raised = watched & (table.heights(points) > ABOVE_TABLE)
    count, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.dilate(raised.astype(np.uint8), np.ones((3, 3))))
    if count < 2:
        return None
    left, top, width, height, _ = blobs[1 + blobs[1:, cv2.CC_STAT_AREA].argmax()]
    window = camera.window(STRIDE * np.array([[left, top], [left + width - 1, top + height - 1]]), margin=STRIDE)

    points, watched = _watched_points(frame, camera, layout, window)
    points[..., 2] = table.heights(points)
    on_object = np.flatnonzero(watched & (points[..., 2] > ABOVE_TABLE))
    cloud = points.reshape(-1, 3).take(on_object, axis=0)
    groups = clusters(cloud, GAP)
    if not groups or len(groups[0]) < LEAST_POINTS:
        return None
    cloud = cloud.take(groups[0], axis=0)
    rows, columns = np.divmod(on_object[groups[0]], points.shape[1])
    rows, columns = rows + window[0].start, columns + window[1].start
    at_image_border = min(rows.min(), columns.min(), camera.height - 1 - rows.max(), camera.width - 1 - columns.max())
    at_area_border = not inside(cloud, np.add(layout.watched, (0.003, -0.003)).tolist()).all()
    return Sighting(describe(cloud, eye), np.column_stack([columns, rows]), at_image_border < 2 or at_area_border)


def _watched_points(frame: Frame, camera: Pinhole, layout: Layout, window: Window) -> tuple[Array, Array]:
    depth = frame.depth(window)
    points = camera.points(depth, window)
    near_table = abs(points[..., 2] - layout.table_height) < TALLEST
    return points, (depth > 0) & near_table & inside(points, layout.watched)
