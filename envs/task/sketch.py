"""Plain pictures from above, for the envs that have no scene to render."""

import cv2
import numpy as np

from ..common.arrays import Array
from ..mechanics.polygons import placed
from .spaces import Observation

SIZE = 480  # pixels each way
PAPER, INK, FAINT, OBJECT, FINGER = (245, 245, 245), (40, 40, 40), (190, 190, 190), (0, 114, 178), (213, 94, 0)


def sketch_free_push(observation: Observation, zone: Array) -> Array:
    """The zone, the outline before and after the push, and the finger's line."""
    sheet = _Sheet(zone.mean(axis=1), metres=0.8)
    (x_min, x_max), (y_min, y_max) = zone
    sheet.outline(np.array([(x_min, y_min), (x_max, y_min), (x_max, y_max), (x_min, y_max)]), INK, 1)
    sheet.outline(placed(observation["outline"], observation["pose_before"]), FAINT, 2)
    sheet.outline(placed(observation["outline"], observation["pose"]), OBJECT, 3)
    if observation["measured"]:
        sheet.arrow(*observation["line"][:4].reshape(2, 2))
    return sheet.picture


def sketch_record(observation: Observation, action_names: tuple[str, ...], effect_names: tuple[str, ...]) -> Array:
    """A recorded push, in words, since a log's columns may mean anything."""
    picture = np.full((SIZE, SIZE, 3), PAPER, np.uint8)
    lines = [f"push {observation['pushes'].item()}"]
    if observation["pushes"].item():
        lines += [f"{name}: {value:.3g}" for name, value in zip(action_names, observation["action"], strict=True)]
    if observation["measured"]:
        lines += [f"{name}: {value:.3g}" for name, value in zip(effect_names, observation["effect"], strict=True)]
    for number, line in enumerate(lines, start=1):
        cv2.putText(picture, line, (20, 40 * number), cv2.FONT_HERSHEY_SIMPLEX, 0.8, INK, 1, cv2.LINE_AA)
    return picture


class _Sheet:
    """A square of the table, with x to the right and y up."""

    def __init__(self, centre: Array, metres: float) -> None:
        self.picture = np.full((SIZE, SIZE, 3), PAPER, np.uint8)
        self._centre, self._scale = centre, np.array([1, -1]) * SIZE / metres

    def outline(self, corners: Array, colour: tuple[int, int, int], width: int) -> None:
        cv2.polylines(self.picture, [self._pixels(corners)], True, colour, width, cv2.LINE_AA)

    def arrow(self, start: Array, end: Array) -> None:
        cv2.arrowedLine(
            self.picture, self._pixels(start).tolist(), self._pixels(end).tolist(), FINGER, 3, cv2.LINE_AA, 0, 0.3
        )

    def _pixels(self, points: Array) -> Array:
        return np.rint(SIZE / 2 + (points - self._centre) * self._scale).astype(np.int32)
