"""Keeps a push clear of the fixtures that the camera has seen beside the object."""

import numpy as np
from scipy.spatial import KDTree

from ..common.arrays import Array
from ..perception.segmentation.watched import TALLEST
from ..perception.sighting import Sighting
from ..robots.finger import Finger

MARGIN = 0.005  # m, for depth and calibration error
SAMPLE_STEP = 0.005  # m
BODY_POINTS = 500  # of the object, which sample its shape about as finely


def is_blocked(seen: Sighting, finger: Finger, path: Array, shift: Array) -> bool:
    """Whether a fixture is in the way of the finger or wrist on a joint path, or of the object moving by `shift`."""
    if not len(seen.obstacles):
        return False
    tips = finger.tips(path)
    tips[:, 2] -= finger.layout.table_height
    tips = SAMPLE_STEP * np.unique(np.rint(tips / SAMPLE_STEP), axis=0)
    under_tip = tips[:, 2] - finger.tool.tip_radius - MARGIN
    # A fixture is seen only up to TALLEST, and may go on above it.
    under_wrist = np.minimum(tips[:, 2] + finger.tool.free_length, TALLEST) - 2 * MARGIN
    if _any_within(seen.obstacles, tips, finger.tool.tip_radius + MARGIN, under_tip):
        return True
    if _any_within(seen.obstacles, tips, finger.body.wrist_radius, under_wrist):
        return True

    body = seen.shape.points[:: 1 + len(seen.shape.points) // BODY_POINTS]
    distances = np.arange(2 * MARGIN, np.linalg.norm(shift) + SAMPLE_STEP, SAMPLE_STEP)
    swept = (body + distances[:, None, None] * shift / np.linalg.norm(shift)).reshape(-1, 3)
    gaps, _ = KDTree(seen.obstacles).query(swept, distance_upper_bound=MARGIN)
    return bool(gaps.min() < MARGIN)


def _any_within(obstacles: Array, places: Array, radius: float, heights: Array) -> bool:
    """Whether an obstacle is in one of the upright cylinders around `places` that begin at `heights`."""
    nearby = KDTree(obstacles[:, :2]).query_ball_point(places[:, :2], radius)
    return any((obstacles[rows, 2] > height).any() for rows, height in zip(nearby, heights, strict=True))
