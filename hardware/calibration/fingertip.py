"""Finds the fingertip in a frame, as a ball that was not there while the arm was parked."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from ...envs.robots.camera import Pinhole
from ...envs.robots.devices import Frame
from ...envs.robots.finger import Finger

CLEAR_CHANGE = 0.2  # of the logarithm of a colour
DARK = 20.0  # added to each colour, since noise is a large share of a dark one
LEVELS = 64  # of a byte, to one unit of that logarithm
NEARER = 0.02  # m by which the finger is in front of its background, at least
RIM = 3.0  # pixels around the ball in which nothing should have changed
LEAST_SCORE, CLEAR_SCORE = 0.4, 0.55  # at which a ball is seen at all, and at which colour alone is trusted
SEARCHED, NEAR = 0.02, 0.004  # m from the expected place, across the line of sight
AS_GOOD = 0.95  # share of the best score that a near place needs; a part of the ball may show poorly
MOST_MISS = 0.006  # m: about the largest error of the fingertip's height that then passes
MOST_CORRECTION = 0.08  # m, along the finger
SEARCHED_ASIDE, MOST_ASIDE = 0.012, 0.003  # m from the finger's axis


class TipView(NamedTuple):
    by_colour: Array  # (rows, columns): near 1 where a fingertip is centred, and near 0 where none is
    by_depth: Array  # the same. It is blunter, so it serves only where the finger has its background's colour
    tip: Array  # (3,): where the joints put the tip's centre
    axes: Array  # (3, 3): the flange's, whose z runs along the finger


def view_tip(background: Frame, frame: Frame, camera: Pinhole, finger: Finger) -> TipView:
    """Scores each pixel of a frame in which the finger stands still."""
    joints, tool = finger.arm.joints(), finger.tool
    tip = finger.tips(joints[None])[0]
    axes = finger.robot.flange_poses(joints[None])[0, :3, :3]
    centre, beyond = camera.project(np.array([tip, tip + tool.tip_radius * axes[:, 2]]))
    radius = camera.fx * tool.tip_radius / centre[2]
    disc, surround = _ball_filters(radius, pointing=(beyond - centre)[:2])
    changed, surely_changed = _colour_change(background, frame, radius)
    nearer = _depth_change(background, frame)
    by_colour = _mean_under(disc, changed) - _mean_under(surround, surely_changed)
    by_depth = _mean_under(disc - surround, nearer)
    return TipView(by_colour, by_depth, tip, axes)


def confirm_tip(view: TipView, camera: Pinhole) -> None:
    """Raises `DeviceError` unless the tip is seen where the joints put it."""
    column, row, depth = camera.project(view.tip)
    rows, columns = np.indices(view.by_colour.shape)
    misses = np.hypot(columns - column, rows - row) * depth / camera.fx
    scores = view.by_colour * (misses < SEARCHED)
    if scores.max() < CLEAR_SCORE:
        scores = np.maximum(scores, view.by_depth * (misses < SEARCHED))
    best_near = scores[misses <= NEAR].max(initial=0)
    miss = misses.flat[scores.argmax()]
    if best_near >= max(AS_GOOD * scores.max(), LEAST_SCORE):
        return
    if scores.max() < LEAST_SCORE:
        seen = f"is not seen within {1000 * SEARCHED:.0f} mm of"
    else:
        seen = f"is seen {1000 * miss:.0f} mm from"
    raise DeviceError(
        f"The fingertip {seen} where the joints put it, so the arm did not descend. The finger has changed or is "
        "hidden, or the camera or the arm has moved. Run `pushsense calibrate` again."
    )


def length_error(views: Sequence[TipView], camera: Pinhole) -> float:
    """How much farther from the flange the tip is than the views expect, in metres.

    It is the offset, in the flange's frame, that all views agree on. A shadow that looks like the tip in one view
    has another offset in the next.
    """
    aside = np.linspace(-SEARCHED_ASIDE, SEARCHED_ASIDE, 25)
    along = np.linspace(-MOST_CORRECTION, MOST_CORRECTION, 321)
    offsets = np.stack(np.meshgrid(aside, aside, along), axis=-1).reshape(-1, 3)
    scores, by_depth = np.zeros((2, len(offsets)))
    for view in views:
        columns, rows, _ = camera.project(view.tip + offsets @ view.axes.T).T
        scores += map_coordinates(view.by_colour, [rows, columns], order=1) / len(views)
        by_depth += map_coordinates(view.by_depth, [rows, columns], order=1) / len(views)
    if scores.max() < CLEAR_SCORE:
        scores = np.maximum(scores, by_depth)
    if scores.max() < LEAST_SCORE:
        raise DeviceError(
            f"The fingertip is not seen within {100 * MOST_CORRECTION:.0f} cm of where the cell file puts it. Take "
            "the board off, check length and tip_radius, and see that nothing hides the tip from the camera."
        )
    x, y, z = offsets[scores.argmax()]
    if (off_axis := np.hypot(x, y)) > MOST_ASIDE:
        raise DeviceError(
            f"The fingertip is seen {1000 * off_axis:.0f} mm from the flange's axis, over the limit of "
            f"{1000 * MOST_ASIDE:.0f}. Take the board off, straighten the finger, or centre it."
        )
    return float(z)


def _mean_under(weights: Array, image: Array) -> Array:
    return cv2.filter2D(image, -1, weights, borderType=cv2.BORDER_CONSTANT)


def _colour_change(background: Frame, frame: Frame, radius: float) -> tuple[Array, Array]:
    """From 0 to 1 at each pixel: any change, and a change that a shift of one pixel cannot explain.

    An object can creep, and a camera shake. A change much wider than the ball is the exposure's, or the arm's shadow.
    """
    before, after = (np.log(image.rgb() + DARK, dtype=np.float32) for image in (background, frame))
    levels = np.clip(128 + LEVELS * (after - before), 0, 255).astype(np.uint8)  # OpenCV's wide median takes bytes
    lighting = (cv2.medianBlur(levels, 2 * round(3 * radius + RIM) + 1) - np.float32(128)) / LEVELS
    relit = after - lighting
    neighbours = np.ones((3, 3), np.uint8)
    brighter, darker = relit - cv2.dilate(before, neighbours), cv2.erode(before, neighbours) - relit
    return _above_noise(abs(relit - before)), _above_noise(np.maximum(brighter, darker))


def _above_noise(differences: Array) -> Array:
    """From each pixel's three colours."""
    change = differences.max(axis=2)
    noise = max(float(np.median(change)), 0)
    return np.clip((change - noise) / CLEAR_CHANGE, 0, 1)


def _depth_change(background: Frame, frame: Frame) -> Array:
    before, after = background.depth(), frame.depth()
    return ((after > 0) & (after < before - NEARER)).astype(np.float32)


def _ball_filters(radius: float, pointing: Array) -> tuple[Array, Array]:
    """Weights for the mean over a disc, and for that over its far rim and just beyond its end.

    The end tells the ball from the shaft. The near rim is left open, so the shaft may have any thickness.
    """
    reach = int(np.ceil(radius + RIM))
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    right, down = pointing / np.linalg.norm(pointing)
    along, aside = columns * right + rows * down, columns * down - rows * right
    distances = np.hypot(rows, columns)
    disc = np.clip(radius + 0.5 - distances, 0, 1)
    far_rim = (1 - disc) * (distances < radius + RIM) * (along >= 0)
    end = far_rim * (abs(aside) <= max(radius / 4, 1))
    surround = (far_rim / far_rim.sum() + end / end.sum()) / 2
    return (disc / disc.sum()).astype(np.float32), surround.astype(np.float32)
