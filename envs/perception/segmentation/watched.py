"""The watched part of the table, as a calibrated camera sees it: its points, its plane and noise, and its limits."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ...common.arrays import Array
from ...robots.camera import WHOLE, Pinhole, Window
from ...robots.layout import Layout, inside
from ..planes import Plane
from .table import DEEPEST_TROUGH, find_table

TALLEST = 0.35  # m: the parked arm is above this
BORDER_PIXELS = 2  # what comes this near the image's border may go on beyond it
BORDER_METRES = 0.003  # the same for the watched area's border
AROUND_OBSTACLE = 0.01  # m, for the error of depth
MEDIAN_WIDTH = 5  # pixels: the filter that smooths a noisy camera's depth

FEWEST_TABLE_SAMPLES = 50
STATED_HEIGHT_ERROR = 0.015  # m: how far the table may be from the height that the layout states
LEAST_SHARE_AS_STATED = 0.2  # with this share of the samples at that height, a wall or a plinth cannot outvote them
SIGMA_PER_MEAN = np.sqrt(np.pi / 2)  # a normal distribution's standard deviation over its mean absolute deviation
TABLE_SIGMAS = 3  # a sample this near the plane is the table's

# The table's noise in metres, at a metre from the camera. A Kinect's is 0.002.
NEGLIGIBLE_NOISE = 0.0005
ROUGH_NOISE = 0.0025
WAVY = 0.45  # the correlation of neighbouring samples' errors: a Kinect's is under 0.2, and a stereo camera's 0.7

TOP_SIGMAS = 5.0  # an object's top stands this far out of the table's noise
LOWEST_TOP = 0.012  # m: and at least this high


@dataclass(frozen=True)
class Pixels:
    """A window of a depth image."""

    depth: Array  # (rows, columns) in metres, and 0 for no reading
    points: Array  # (rows, columns, 3), in the base frame
    watched: Array  # (rows, columns): whether the pixel has a reading in the watched area


@dataclass(frozen=True)
class SeenTable:
    plane: Plane  # in the base frame
    noise: float  # m: the standard deviation of its height at a metre from the camera. It grows with distance
    is_noisy: bool  # rougher than a Kinect's, or wavy as a stereo camera's

    def lowest_top(self, depth: Array) -> Array:
        """The least height of an object's top at some depths."""
        return np.maximum(LOWEST_TOP, TOP_SIGMAS * self.noise * depth)

    def raised(self, samples: Pixels) -> Array:
        """The column and row (n, 2), among the samples, of each that is too high to be the table."""
        is_high = self.plane.heights(samples.points) > self.lowest_top(samples.depth)
        return np.argwhere(samples.watched & is_high)[:, ::-1]


@dataclass(frozen=True)
class DepthImage:
    """A calibrated depth image. It is read by windows, since the simulator draws only the pixels that are asked for."""

    read_depth: Callable[[Window], Array]
    camera: Pinhole
    layout: Layout
    is_smoothed: bool = False

    def smoothed(self) -> "DepthImage":
        depth = cv2.medianBlur(self.read_depth(WHOLE).astype(np.float32), MEDIAN_WIDTH)
        return DepthImage(lambda window: depth[window], self.camera, self.layout, is_smoothed=True)

    def read(self, window: Window) -> Pixels:
        depth = self.read_depth(window)
        points = self.camera.points(depth, window)
        is_near_table = abs(points[..., 2] - self.layout.table_height) < TALLEST
        return Pixels(depth, points, watched=(depth > 0) & is_near_table & inside(points, self.layout.watched))

    def sample(self, stride: int) -> Pixels:
        """Every `stride`-th row and column of the whole image."""
        every = slice(0, None, stride)
        return self.read((every, every))

    def measure_table(self, samples: Pixels) -> SeenTable | None:
        """The table among samples of the whole image, or None if too little of the watched area has readings."""
        watched = samples.watched[::2]  # every second row is plenty
        points = samples.points[::2][watched]
        depths = samples.depth[::2][watched]
        if len(points) < FEWEST_TABLE_SAMPLES:
            return None
        plane = find_table(self._table_candidates(points), self.camera.pose[:3, 3])

        errors = plane.heights(points) / depths
        below = -errors[(errors <= 0) & (errors > -DEEPEST_TROUGH)]  # objects are all on the other side
        noise = float(SIGMA_PER_MEAN * below.sum() / max(len(below), 1))
        on_table = errors[abs(errors) <= TABLE_SIGMAS * noise]
        is_correlated = on_table[1:] @ on_table[:-1] > WAVY * (on_table @ on_table)
        is_wavy = noise > NEGLIGIBLE_NOISE and is_correlated
        return SeenTable(plane, noise, is_noisy=bool(noise > ROUGH_NOISE or is_wavy))

    def is_cut_off(self, cluster: Array, table: Plane) -> bool:
        """Whether points (n, 3), with z as the height above `table`, reach a limit of what is watched."""
        base_from_levelled = np.eye(4)
        base_from_levelled[2] = np.array([*-table.normal[:2], 1, table.offset]) / table.normal[2]
        # Each limit is a plane (a, b, c, d), with ax + by + cz + d < 0 on the watched side.
        limits = np.vstack([self._image_limits(), self._area_limits()]) @ base_from_levelled
        overshoots = (limits[:, :3] @ cluster.T).max(axis=1) + limits[:, 3]
        return bool((overshoots > 0).any())

    def is_obstacle(self, cluster: Array) -> bool:
        """Whether most of these points (n, 3), with z as their height, lie in boxes that the cell file lists."""
        if not self.layout.obstacles:
            return False
        points = cluster + np.array([0, 0, self.layout.table_height])
        is_listed = np.zeros(len(points), bool)
        for ranges in self.layout.obstacle_ranges:
            low, high = ranges.T
            is_listed |= ((low - AROUND_OBSTACLE < points) & (points < high + AROUND_OBSTACLE)).all(axis=1)
        return bool(is_listed.mean() > 0.5)

    def _table_candidates(self, points: Array) -> Array:
        """The points at the table's stated height if there are enough, or else all."""
        is_as_stated = abs(points[:, 2] - self.layout.table_height) < STATED_HEIGHT_ERROR
        enough = max(LEAST_SHARE_AS_STATED * len(points), FEWEST_TABLE_SAMPLES)
        return points.compress(is_as_stated, axis=0) if is_as_stated.sum() > enough else points

    def _image_limits(self) -> Array:
        """The four planes (4, 4), in the base frame, through the camera and the image's borders."""
        camera = self.camera
        left = (BORDER_PIXELS - camera.cx) / camera.fx
        right = (camera.width - 1 - BORDER_PIXELS - camera.cx) / camera.fx
        top = (BORDER_PIXELS - camera.cy) / camera.fy
        bottom = (camera.height - 1 - BORDER_PIXELS - camera.cy) / camera.fy
        normals = np.array([(-1, 0, left), (1, 0, -right), (0, -1, top), (0, 1, -bottom)]) @ camera.pose[:3, :3].T
        return np.column_stack([normals, -normals @ camera.pose[:3, 3]])

    def _area_limits(self) -> list[tuple[float, float, float, float]]:
        """The four sides and the ceiling of the watched area, as planes in the base frame."""
        (x_min, x_max), (y_min, y_max) = self.layout.watched
        return [
            (-1, 0, 0, x_min + BORDER_METRES),
            (1, 0, 0, BORDER_METRES - x_max),
            (0, -1, 0, y_min + BORDER_METRES),
            (0, 1, 0, BORDER_METRES - y_max),
            (0, 0, 1, BORDER_METRES - self.layout.table_height - TALLEST),
        ]
