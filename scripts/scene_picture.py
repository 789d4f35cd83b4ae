"""Draws a segmented cloud with the pushes that the env would make."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pushsense.envs import InputError
from pushsense.envs.arrays import Array
from pushsense.envs.files import replacing
from pushsense.envs.perception import Scene, Shape
from pushsense.envs.task.plan import plan_push
from pushsense.envs.task.settings import PushSettings

MOST_DOTS = 30_000
AROUND = 0.15  # metres of table that are shown beyond the objects
SLANT = np.radians(35)


def save_picture(scene: Scene, shapes: list[Shape], path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"The picture's name must end in .png, .svg or .pdf: {path}")
    rest = scene.on_table(_some(np.delete(scene.points, np.concatenate([[], *scene.objects]).astype(int), axis=0)))
    if shapes:
        corners = np.vstack([shape.points for shape in shapes])
        rest = rest[
            (abs(rest - (corners.min(axis=0) + corners.max(axis=0)) / 2) < np.ptp(corners, axis=0) / 2 + AROUND).all(
                axis=1
            )
        ]
    figure = Figure(figsize=(13, 6), layout="constrained")
    views = {"From the sensor's side": (0, np.sin(SLANT), np.cos(SLANT)), "From above": (0, 1, 0)}
    for axes, (title, upwards) in zip(figure.subplots(1, 2), views.items(), strict=True):
        view = np.array([(1, 0, 0), upwards]).T
        axes.plot(*(rest @ view).T, ".", color="0.8", markersize=1, rasterized=True)
        for number, shape in enumerate(shapes):
            axes.plot(*(_some(shape.points) @ view).T, ".", color=f"C{number}", markersize=1, rasterized=True)
            axes.annotate(str(number + 1), shape.centroid @ view, ha="center", bbox={"boxstyle": "circle", "fc": "w"})
            for position in np.linspace(-1, 1, 5):
                line = plan_push(shape, position, PushSettings())
                tail, head = (line.at(line.contact + further) @ view for further in (-0.025, 0.01))
                axes.annotate("", head, tail, arrowprops={"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0})
        axes.set(title=title, aspect="equal", xlabel="right (m)")
    axes.set_ylabel("ahead (m)")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)


def _some(points: Array) -> Array:
    return points[:: 1 + len(points) // MOST_DOTS]
