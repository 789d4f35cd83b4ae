"""What a fixed camera sees, without noise. The table is drawn once; each picture adds only what moves."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...robots.camera import WHOLE, Pinhole, Window
from ...robots.layout import Layout
from . import props
from .props import Prop
from .raster import NEAR, Rectangle, blend, draw, screen_bounds

TO_LAMP = np.array([0.25, -0.45, 0.857])  # a unit vector in the base frame
USUAL_LAYOUT = Layout()
BACKGROUND = (232, 235, 240)  # RGB

PosedProps = tuple[Sequence[Prop], Array]
"""All that a picture shows besides the table: props, and a base-from-prop transform (n, 4, 4) for each."""


class _Placed(NamedTuple):
    prop: Prop
    camera_from_prop: Array  # (4, 4)
    to_lamp: Array  # (3,), in the prop's frame


class View:
    def __init__(self, camera: Pinhole, layout: Layout = USUAL_LAYOUT) -> None:
        self.camera, self._layout = camera, layout
        self._intrinsics = (camera.fx, camera.fy, camera.cx, camera.cy)
        self._camera_from_base = np.linalg.inv(camera.pose)
        table = props.table(layout.table, layout.table_height)
        if camera.seen(table.corners[:, :3])[:, 2].min() < NEAR:
            table = props.table(layout.table, layout.table_height, tiled=True)
        self._table: PosedProps = ([table], np.eye(4)[None])

    def through(self, camera: Pinhole) -> "View":
        """The same table, as another camera sees it."""
        return self if camera is self.camera else View(camera, self._layout)

    def rgb(self, scene: PosedProps, window: Window = WHOLE) -> Array:
        """The colour image (rows, columns, 3) of a window, as bytes."""
        rows = range(self.camera.height)[window[0]]
        columns = range(self.camera.width)[window[1]]
        image = self._empty_rgb[rows.start : rows.stop, columns.start : columns.stop].copy()
        self._draw_colour(scene, image, rows.start, columns.start)
        return np.ascontiguousarray(image[:: rows.step, :: columns.step])

    def geometry(self, scene: PosedProps) -> tuple[Array, Array]:
        """Inverse depth (rows, columns), and the camera's distance from the plane at each pixel (rows, columns, 1)."""
        inverse_depth, plane_distances = self._empty_geometry
        return self._draw_geometry(scene, inverse_depth.copy(), plane_distances.copy())

    @cached_property
    def _empty_rgb(self) -> Array:
        image = np.full((self.camera.height, self.camera.width, 3), BACKGROUND, np.uint8)
        self._draw_colour(self._table, image, 0, 0)
        return image

    @cached_property
    def _empty_geometry(self) -> tuple[Array, Array]:
        size = (self.camera.height, self.camera.width)
        return self._draw_geometry(self._table, np.zeros(size, np.float32), np.zeros((*size, 1), np.float32))

    def _draw_geometry(self, scene: PosedProps, inverse_depth: Array, plane_distances: Array) -> tuple[Array, Array]:
        visible, _ = self._visible(scene, (0, 0, self.camera.height, self.camera.width))
        for prop, pose, to_lamp in visible:
            draw(prop.surface, pose, self._intrinsics, 0, 0, to_lamp, inverse_depth, plane_distances)
        return inverse_depth, plane_distances

    def _draw_colour(self, scene: PosedProps, image: Array, top: int, left: int) -> None:
        """Draws over a part of the picture whose first pixel is (`top`, `left`)."""
        height, width, _ = image.shape
        visible, (y0, x0, y1, x1) = self._visible(scene, (top, left, top + height, left + width))
        if not visible:
            return
        # The covered part is drawn at twice the resolution, and averaged down.
        fx, fy, cx, cy = self._intrinsics
        doubled = (2 * fx, 2 * fy, 2 * cx + 0.5, 2 * cy + 0.5)
        inverse_depth = np.zeros((2 * (y1 - y0), 2 * (x1 - x0)), np.float32)
        colours = np.empty((*inverse_depth.shape, 3), np.float32)
        for prop, pose, to_lamp in visible:
            draw(prop.surface, pose, doubled, 2 * y0, 2 * x0, to_lamp, inverse_depth, colours)
        blend(inverse_depth, colours, image[y0 - top : y1 - top, x0 - left : x1 - left])

    def _visible(self, scene: PosedProps, within: Rectangle) -> tuple[list[_Placed], Rectangle]:
        """The props that may show in a rectangle of the image, and the part of it that they may cover."""
        all_props, base_from_props = scene
        camera_from_props = self._camera_from_base @ base_from_props
        corners = np.array([prop.corners for prop in all_props])
        showing, covered = screen_bounds(corners, camera_from_props, self._intrinsics, within)
        visible = [_Placed(all_props[i], camera_from_props[i], TO_LAMP @ base_from_props[i, :3, :3]) for i in showing]
        return visible, covered
