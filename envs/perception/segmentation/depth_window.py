"""The part of a calibrated depth image in which something stands. The cell's layout says what is a fixture."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...common.arrays import Array
from ...robots.camera import Window
from .pipeline import LevelledCloud
from .table import ABOVE_TABLE
from .watched import TOP_SIGMAS, DepthImage, SeenTable

COARSE_STRIDE = 8  # pixels between samples of the whole image
FINE_STRIDE = 3  # the same in a second look, as the smallest objects can slip through the first
MARGIN = 14  # pixels around the raised samples that are then read in full
CEILING_SIGMAS = 3.0  # of the table's noise, up to the noise ceiling


@dataclass(frozen=True, eq=False)
class DepthWindow(LevelledCloud):
    """Its x and y are those of the arm's base frame."""

    image: DepthImage
    table: SeenTable
    window: Window
    places: Array  # (n,): each point's pixel, counted row by row within the window
    depths: Array  # (n,): each point's depth in metres

    drops_slivers: ClassVar[bool] = True  # the robot must never push a strip of a wall

    def is_fixture(self, cluster: Array) -> bool:
        """What runs out of the image or of the watched area, or up to the parked arm's height; or an obstacle."""
        return self.image.is_cut_off(cluster, self.table.plane) or self.image.is_obstacle(cluster)

    def is_solid(self, rows: Array) -> bool:
        """Whether its highest point stands out of the table's noise."""
        top = rows[self.points[:, 2].take(rows).argmax()]
        return bool(self.points[top, 2] > self.table.lowest_top(self.depths[top]))

    def volume(self, rows: Array) -> float:
        """A measure of size in proportion to the volume above the noise ceiling."""
        return (self.points[:, 2].take(rows) - self.noise_ceiling).sum()

    def pixels(self, rows: Array) -> Array:
        """The column and row (n, 2) of these points in the whole image."""
        down, across = self.window
        window_rows, window_columns = np.divmod(self.places[rows], across.stop - across.start)
        return np.column_stack([window_columns + across.start, window_rows + down.start])

    def depth_error(self, rows: Array) -> float:
        """The standard deviation in metres of a noisy camera's depth at these points. It is 0 for a fine camera."""
        if not self.image.is_smoothed:
            return 0.0
        # An error along the ray shows in the table's height only by the sine of the ray's slope.
        return float(self.table.noise * self.depths.take(rows).mean() ** 2 / self.viewpoint[2])


def level_window(image: DepthImage) -> DepthWindow | None:
    """Finds the table in sparse samples, and reads in full only where they rise above it.

    Returns None if the watched area shows no table, or nothing on it.
    """
    samples = image.sample(COARSE_STRIDE)
    table = image.measure_table(samples)
    if table is not None and table.is_noisy:
        image = image.smoothed()
        samples = image.sample(COARSE_STRIDE)
        table = image.measure_table(samples)
    if table is None:
        return None

    raised = COARSE_STRIDE * table.raised(samples)
    if not len(raised):
        raised = FINE_STRIDE * table.raised(image.sample(FINE_STRIDE))
    if not len(raised):
        return None
    return _read_window(image, table, image.camera.window(raised, MARGIN))


def _read_window(image: DepthImage, table: SeenTable, window: Window) -> DepthWindow:
    pixels = image.read(window)
    places = np.flatnonzero(pixels.depth)
    depths = pixels.depth.take(places)
    watched = pixels.watched.take(places)
    points = pixels.points.reshape(-1, 3).take(places, axis=0)
    points[:, 2] = table.plane.heights(points)
    position = image.camera.pose[:3, 3]
    viewpoint = np.append(position[:2], table.plane.heights(position))

    sigma = table.noise * depths[watched].mean()
    ceiling = max(ABOVE_TABLE, CEILING_SIGMAS * sigma)
    if image.is_smoothed:
        # Keeps the waves at an object's foot out of it, where it is tall enough to spare its lowest part.
        half_height = points[watched, 2].max() / 2
        ceiling = max(ceiling, min(TOP_SIGMAS * sigma, half_height))
    return DepthWindow(points, viewpoint, ceiling, watched, image, table, window, places, depths)
