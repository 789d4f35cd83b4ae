"""What a push would do at each place on an object's largest side."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...envs import InputError
from ...envs.affordance import Push
from ...envs.common.arrays import Array
from ...envs.perception import Shape
from ...envs.perception.points import at_most
from .model import AffordanceModel, Prediction

# Pushes are tried on a grid across the object's dominant plane. The sizes are chosen by hand.
GRID_SPACING = 0.008  # m
MOST_GRID_LINES = 25  # each way
LOWEST_PUSH = 0.012  # m above the table, and
BELOW_TOP = 0.006  # m below the object's top: between them a fingertip can push
RUN_UP = 0.02  # m in front of the object, where a push starts
MOST_POINTS = 2500  # of an object, which bounds the time for each push


class MappedPush(NamedTuple):
    """Places are in metres, in the frame of the shape: z is the height above the table.

    Attributes:
        contact: (3,): where it meets the object.
        direction: (3,): of unit length.
        prediction: What it will do.
    """

    contact: Array
    direction: Array
    prediction: Prediction


def affordance_map(model: AffordanceModel, shape: Shape) -> list[MappedPush]:
    """Pushes against a shape's dominant plane, on a grid of up to 25 × 25. Those that would miss are left out."""
    direction = np.append(shape.forward, 0)
    axes = np.array([(*shape.right, 0), direction, (0, 0, 1)])  # across, along the push, and up
    local = shape.points @ axes.T
    (left, front, _), (right, back, _) = local.min(axis=0), local.max(axis=0)
    points = at_most(shape.points, MOST_POINTS)
    pushes = []
    for across in _grid(left, right):
        for height in _grid(LOWEST_PUSH, shape.height - BELOW_TOP):
            with suppress(InputError):  # it misses
                start, end = np.array([(across, front - RUN_UP, height), (across, back, height)]) @ axes
                pushes.append(Push.through(points, start, end, shape.viewpoint))
    predictions = model.predict_all(pushes) if pushes else []
    return [MappedPush(push.contact, direction, each) for push, each in zip(pushes, predictions, strict=True)]


def _grid(low: float, high: float) -> Array:
    lines = np.clip((high - low) / GRID_SPACING, 2, MOST_GRID_LINES)
    return np.linspace(low, high, int(lines))
