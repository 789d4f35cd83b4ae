"""Turns an action's position on the object into a line in the arm's frame."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..perception.shape import Shape, extremes, slice_at
from ..robot.finger import SHAFT_RADIUS_SHARE
from .settings import PushSettings

CLEARANCE = 0.006  # between the tip and the nearest points, where the finger comes down
SENSOR_ERROR = 0.002
OVERSHOOT = 0.025  # how far past the expected surface an approach goes before it gives up


@dataclass(frozen=True)
class PushLine:
    """Places of the fingertip's centre, as distances from `start` along `direction`."""

    start: Array
    direction: Array
    contact: float  # where it should touch
    earliest: float  # before this, nothing that the camera saw is in its way

    @property
    def deepest(self) -> float:
        return self.contact + OVERSHOOT

    def at(self, distance: float) -> Array:
        return self.start + distance * self.direction

    def distance_of(self, tip: Array) -> float:
        return float((tip - self.start) @ self.direction)


def plan_push(shape: Shape, position: float, settings: PushSettings, lowest: float = 0.0) -> PushLine:
    """The line for a position in [-1, 1], with heights above the table and the tip no lower than `lowest`.

    At ±1 the side of the tip is flush with the side of the object.
    """
    height = max(settings.height * shape.height, lowest)
    left, right = shape.extent_at(height)
    across = (left + right) / 2 + position * max((right - left) / 2 - settings.tip_radius, 0)

    aside = abs(shape.points[:, :2] @ shape.right - across)
    in_lane = shape.points.compress(aside <= max(settings.tip_radius + 0.004, aside.min()), axis=0)
    # The finger comes from above, so it has to clear overhangs as well.
    start = extremes(in_lane[:, :2] @ shape.forward)[0] - settings.tip_radius - CLEARANCE
    surface = np.median(slice_at(in_lane, height)[:, :2] @ shape.forward)
    frame = np.array([(*shape.right, 0), (*shape.forward, 0), (0, 0, 1)]).T
    return PushLine(
        start=np.append(across * shape.right + start * shape.forward, height),
        direction=np.append(shape.forward, 0),
        contact=max(float(surface - settings.tip_radius - start), CLEARANCE),
        earliest=_earliest_touch(in_lane @ frame - (across, start, height), settings.tip_radius),
    )


def _earliest_touch(points: Array, tip_radius: float) -> float:
    """How far the finger can go among points (right, forward, up) from its tip, allowing for sensor error."""
    aside, above = np.maximum(abs(points[:, ::2]) - SENSOR_ERROR, 0).T
    shaft = np.where(points[:, 2] > 0, SHAFT_RADIUS_SHARE * tip_radius, 0)
    reach = np.maximum(tip_radius**2 - above**2, shaft**2) - aside**2
    touches = points[reach > 0, 1] - np.sqrt(reach[reach > 0])
    return float(np.partition(touches, 2)[2]) if len(touches) > 10 else 0.0
