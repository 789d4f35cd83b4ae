"""Draws a cell: from above, with where a push can be made; and as its camera sees it."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from pushsense.envs.cell.cell import Cell
from pushsense.envs.common.arrays import Array
from pushsense.envs.common.files import replacing
from pushsense.envs.robots.layout import Bounds, inside
from pushsense.envs.robots.reach import can_push_at
from pushsense.envs.sim.render.props import posed_arm
from pushsense.envs.sim.render.view import View

from .pictures import CELL_INCHES, PIXELS_PER_INCH

PITCH = 0.015  # m between the places that are tried
OBJECT_HEIGHT = 0.15  # m, up to which a place must be in view
ON_TABLE = 0.005  # m: the depth of a place that nothing hides agrees this well
FILLS = {"Neither": "#ffffff", "Only seen": "#d4e6f4", "Only reached": "#f6dcb0", "Reached and seen": "#8fd0b8"}
OUTLINES = {"Zone": ("#000000", "-"), "Workspace": ("#d55e00", "--"), "Watched": ("#0072b2", ":")}
OBSTACLE = "#777777"


def save_cell(path: Path, cell: Cell) -> list[str]:
    """Returns what it found, in sentences."""
    layout, tool = cell.layout, cell.tool.as_measured
    view, arm = View(cell.pinhole, layout), posed_arm(cell.robot, tool, cell.parked)
    x, y = np.meshgrid(*(np.arange(low + PITCH / 2, high, PITCH) for low, high in layout.table))
    places = np.column_stack([x.ravel(), y.ravel()])
    reached = inside(places, layout.workspace)
    reached[reached] = can_push_at(cell.robot, tool, layout, places[reached])
    seen = _is_seen(places, cell, inverse_depth=view.geometry(arm)[0])

    figure = Figure(CELL_INCHES, PIXELS_PER_INCH, layout="constrained")
    above, through_camera = figure.subplots(1, 2, width_ratios=(2, 3))
    fills = (seen + 2 * reached).reshape(x.shape)
    above.pcolormesh(x, y, fills, cmap=ListedColormap(list(FILLS.values())), vmin=0, vmax=3, rasterized=True)
    _draw_plan(above, cell)
    _draw_view(through_camera, cell, view.rgb(arm))
    patches = [Patch(facecolor=colour, label=name) for name, colour in list(FILLS.items())[1:]]
    figure.legend(
        handles=patches + above.get_legend_handles_labels()[0], loc="outside lower center", ncols=10, frameon=False
    )
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower())

    in_zone = inside(places, layout.zone)
    return [
        f"The arm reaches {reached[in_zone].mean():.0%} of the zone.",
        f"The camera sees {seen[in_zone].mean():.0%} of it, from {_distance(cell):.2f} m. About 0.9 m is best.",
    ]


def _distance(cell: Cell) -> float:
    middle = (*np.mean(cell.layout.zone, axis=1), cell.table.height)
    return float(np.linalg.norm(cell.pinhole.pose[:3, 3] - middle))


def _is_seen(places: Array, cell: Cell, inverse_depth: Array) -> Array:
    """Whether the table and the space just above it are in the picture, and not behind the parked arm."""
    camera = cell.pinhole
    seen = np.ones(len(places), bool)
    for height in (0, OBJECT_HEIGHT):
        column, row, depth = camera.project(np.insert(places, 2, cell.table.height + height, axis=1)).T
        column, row = np.rint(column).astype(int), np.rint(row).astype(int)
        seen &= (depth > 0) & (column >= 0) & (column < camera.width) & (row >= 0) & (row < camera.height)
        seen[seen] = inverse_depth[row[seen], column[seen]] * (depth[seen] - 2 * ON_TABLE) < 1
    return seen


def _corners(bounds: Bounds, height: float) -> Array:
    """(n, 3), all the way round."""
    (x_min, x_max), (y_min, y_max) = bounds
    corners = np.array([(x_min, y_min), (x_max, y_min), (x_max, y_max), (x_min, y_max), (x_min, y_min)])
    return np.insert(np.linspace(corners[:-1], corners[1:], 20, axis=1).reshape(-1, 2), 2, height, axis=1)


def _outlines(cell: Cell) -> dict[str, Array]:
    layout = cell.layout
    areas = (layout.zone, layout.workspace, layout.watched)
    return {name: _corners(bounds, layout.table_height) for name, bounds in zip(OUTLINES, areas, strict=True)}


def _draw_plan(axes: Any, cell: Cell) -> None:
    for name, points in _outlines(cell).items():
        colour, style = OUTLINES[name]
        axes.plot(*points[:, :2].T, color=colour, linestyle=style, label=name)
    for number, ((x_min, x_max), (y_min, y_max), _) in enumerate(cell.layout.obstacles):
        label = None if number else "Obstacle"
        axes.add_patch(Rectangle((x_min, y_min), x_max - x_min, y_max - y_min, color=OBSTACLE, alpha=0.6, label=label))
    marks: dict[str, Any] = {
        "Base": ((0, 0), "o"),
        "Home": (cell.layout.home, "x"),
        "Camera": (cell.pinhole.pose[:2, 3], "^"),
    }
    for name, (place, marker) in marks.items():
        axes.plot(*place, marker, color="black", markersize=9, label=name)
    axes.set(title="From above", xlabel="x (m)", ylabel="y (m)", aspect="equal")


def _draw_view(axes: Any, cell: Cell, picture: Array) -> None:
    camera = cell.pinhole
    axes.imshow(picture)
    axes.autoscale(False)
    for name, points in _outlines(cell).items():
        pixels = camera.project(points)
        pixels[pixels[:, 2] <= 0] = np.nan
        colour, style = OUTLINES[name]
        axes.plot(*pixels[:, :2].T, color=colour, linestyle=style)
    state = "as planned" if cell.camera.pose is None else "as calibrated"
    axes.set(title=f"The camera's view, {state}: {camera.width} × {camera.height}", xticks=[], yticks=[])
