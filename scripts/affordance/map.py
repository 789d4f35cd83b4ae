"""A scan, coloured by what a push at each point would do, and the same as data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from pushsense.agents import AffordanceModel
from pushsense.agents.affordance import MappedPush, Prediction
from pushsense.agents.affordance.mapping import BELOW_TOP
from pushsense.envs.affordance import LABELS
from pushsense.envs.affordance.recordings import MOTIONS
from pushsense.envs.common.arrays import Array
from pushsense.envs.perception import Scene, Shape

from ..pictures import MAP_INCHES
from ..scene_picture import FROM_THE_SENSOR, around_objects, draw_dots, save_figure

NOT_PUSHED_COLOUR = "0.55"
FIRST_COLOURS = ("C3", "C0", "C2", "C1")  # red, blue, green and orange, for topple, slide, left and right
PALEST = 0.25  # the strength of a colour whose label has a probability of a half or less
ARROW_LENGTH = 0.04  # m


def save_map(model: AffordanceModel, scene: Scene, maps: Sequence[list[MappedPush]], path: Path) -> None:
    """`maps` has one for each of the scene's shapes."""
    shapes, colours = scene.shapes(), _colours(model)
    points = np.vstack([shape.points for shape in shapes])
    painted = np.vstack([_paint(shape, pushes, colours) for shape, pushes in zip(shapes, maps, strict=True)])

    figure = Figure(figsize=MAP_INCHES, layout="constrained")
    axes = figure.subplots()
    draw_dots(axes, around_objects(scene, shapes) @ FROM_THE_SENSOR, color="0.88", zorder=0)
    far_to_near = np.argsort(-points[:, 1])
    across, up = (points[far_to_near] @ FROM_THE_SENSOR).T
    axes.scatter(across, up, c=painted[far_to_near], s=4, linewidths=0, rasterized=True)
    for pushes in maps:
        _draw_surest(axes, pushes)
    for label, colour in (*colours.items(), ("top, not pushed", NOT_PUSHED_COLOUR)):
        axes.plot([], [], "s", color=colour, label=label.replace("$", r"\$"))  # or Matplotlib takes it for mathematics
    title = "What a push along the arrows would do. Paler is less sure, and each arrow has its probability"
    axes.set(title=title, aspect="equal", xlabel="right (m)", yticks=[])
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    save_figure(figure, path)


def map_as_data(scene: Scene, maps: Sequence[list[MappedPush]]) -> list[dict[str, Any]]:
    """For JSON, in the cloud's own frame."""
    cloud_from_table = np.linalg.inv(scene.table_from_cloud)
    return [
        {
            "object": number,
            "contact": (cloud_from_table[:3] @ np.append(push.contact, 1)).round(5).tolist(),
            "direction": (cloud_from_table[:3, :3] @ push.direction).round(5).tolist(),
            **prediction_as_data(push.prediction),
        }
        for number, pushes in enumerate(maps)
        for push in pushes
    ]


def prediction_as_data(prediction: Prediction) -> dict[str, Any]:
    motion = [value if np.isfinite(value) else None for value in prediction.motion.round(2).tolist()]
    return {
        "label": prediction.label,
        "probabilities": prediction.probabilities,
        **dict(zip(MOTIONS, motion, strict=True)),
    }


def _probability(push: MappedPush) -> float:
    return push.prediction.probabilities[push.prediction.label]


def _paint(shape: Shape, pushes: list[MappedPush], colours: dict[str, str]) -> Array:
    """RGB (points, 3): each takes the colour of the push that passes nearest."""
    painted = np.tile(to_rgb(NOT_PUSHED_COLOUR), (len(shape.points), 1))
    if pushes:
        across_and_up = np.array([(*shape.right, 0), (0, 0, 1)]).T
        strengths = np.interp([_probability(push) for push in pushes], (0.5, 1), (PALEST, 1))
        of_pushes = 1 - strengths[:, None] * (1 - np.array([to_rgb(colours[push.prediction.label]) for push in pushes]))
        _, nearest = KDTree([push.contact @ across_and_up for push in pushes]).query(shape.points @ across_and_up)
        is_pushed = shape.points[:, 2] < shape.height - BELOW_TOP
        painted[is_pushed] = of_pushes[nearest[is_pushed]]
    return painted


def _draw_surest(axes: Any, pushes: list[MappedPush]) -> None:
    """An arrow for the surest push of each label."""
    surest = {push.prediction.label: push for push in sorted(pushes, key=_probability)}
    for push in surest.values():
        head, tail = np.array([push.contact, push.contact - ARROW_LENGTH * push.direction]) @ FROM_THE_SENSOR
        axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": "black", "shrinkA": 0, "shrinkB": 0})
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        axes.text(*tail, f"{_probability(push):.0%}", fontsize=8, ha="center", va="top", bbox=box)


def _colours(model: AffordanceModel) -> dict[str, str]:
    """By label: the usual labels first, and then any others that the model knows."""
    labels = dict.fromkeys([*LABELS, *model.labels])
    colours = {label: FIRST_COLOURS[n] if n < len(FIRST_COLOURS) else f"C{n}" for n, label in enumerate(labels)}
    return {label: colour for label, colour in colours.items() if label in model.labels}
