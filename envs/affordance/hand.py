"""One simulated push by hand, and the rule that labels it. The paper gives none of these figures, so all are ours."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..catalogue import ObjectSpec
from ..common.arrays import Array
from ..robots.camera import KINECT
from ..sim.bodies.body import Body, load_body
from ..sim.camera import SimFrame
from ..sim.line_push import push_through
from ..sim.randomization import Randomization
from ..sim.render.view import View
from ..sim.tabletop import yaw_between
from .objects import PLACES, PUSH_LENGTH, RANDOM, TIP_RADIUS, PushSeries

TABLE_FRICTION = 0.42
FINGER_FRICTION = 0.7
CLEARANCE = 0.005  # m: the least between the finger and the table, or the object where the push starts

STANDS_WITHIN = ((0.45, -0.15), (0.75, 0.15))  # m: the least and the greatest x and y of the object
RUN_UP = 0.03  # m before the finger touches
SPEED = 0.08  # m/s
TRACKER_RATE = 60  # Hz
WAIT = 1.0  # s until the motion is read; a toppled bottle rolls on

# The standard deviations of a hand's errors.
WOBBLE = 0.0015  # m, sideways and up
PLACE_ERROR = 0.05  # in the units of PLACES across, and half as much up
HEADING_ERROR = 4  # degrees
WOBBLE_FREQUENCIES = (0.5, 2)  # Hz

NAMED_YAW = 20  # degrees: the most that the pushed side is turned from the camera, in a push at a named place
RANDOM_HEADING = 60  # degrees: the most that a random push runs off the line of sight
RANDOM_ACROSS = (-0.8, 0.8)  # in the units of PLACES
RANDOM_UP = (0.15, 0.85)

TOPPLED = 45  # degrees of tilt
TURNED = 15  # degrees about the vertical

TABLE_STRIDE = 8  # pixels between the table's points that are kept
OBJECT_HEIGHT = 0.006  # m: every point that is higher is kept
OBJECT_RANGE = 1.3  # m: unless it is farther from the camera, where noise lifts the table as high


class HandPush(NamedTuple):
    cloud: Array  # (n, 3): what the camera saw before the push, in the base frame
    path: Array  # (m, 3): of the fingertip, in the base frame
    label: str
    motion: Array  # (3,), as `motion_between` gives it


def body_of(series: PushSeries) -> Body:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "object.stl")
        trimesh.convex.convex_hull(series.corners).export(path)
        return load_body(ObjectSpec(str(path), series.mass, TABLE_FRICTION, collision="hull", up="z"))


def push_by_hand(body: Body, place: str, rng: np.random.Generator) -> HandPush:
    """Stands the body somewhere on the table, and pushes it at one of PLACES or at RANDOM."""
    x, y = rng.uniform(*STANDS_WITHIN)
    camera_x, camera_y = KINECT.pose[:2, 3]
    line_of_sight = np.arctan2(y - camera_y, x - camera_x) - np.pi / 2  # headings are from the y axis
    if place == RANDOM:
        yaw = rng.uniform(-np.pi, np.pi)
        heading = line_of_sight + np.radians(rng.uniform(-RANDOM_HEADING, RANDOM_HEADING))
        across = rng.uniform(*RANDOM_ACROSS)
        up = rng.uniform(*RANDOM_UP)
    else:  # square on to a side that faces the camera, more or less
        yaw = line_of_sight + np.radians(rng.uniform(-NAMED_YAW, NAMED_YAW))
        heading = yaw + np.radians(rng.normal(0, HEADING_ERROR))
        error = rng.normal(0, PLACE_ERROR, 2) * (1, 0.5)
        across, up = np.add(PLACES[place], error)

    path_in_body = _path(body, heading - yaw, across, up, rng)
    path = path_in_body @ _turn(yaw).T + (x, y, body.half_height)
    variation = Randomization().vary_body(body, rng)
    before, after = push_through(body, (x, y, yaw), path, SPEED, TIP_RADIUS, FINGER_FRICTION, variation, WAIT)
    motion = motion_between(before, after)
    return HandPush(_cloud(body, before, rng), path, label_of(motion), motion)


def motion_between(before: Array, after: Array) -> Array:
    """From two poses (4, 4): the shift along the table in mm, and the turn about the vertical and tilt in degrees."""
    shift = 1000 * np.hypot(*(after - before)[:2, 3])
    tilt = np.degrees(np.arccos(np.clip(after[2, 2], -1, 1)))
    turn = 0.0 if tilt > TOPPLED else np.degrees(yaw_between(before, after))  # a fallen object has no heading
    return np.array([shift, turn, tilt])


def label_of(motion: Array) -> str:
    _, turn, tilt = motion
    if tilt > TOPPLED:
        return "topple"
    if turn > TURNED:
        return "left"
    if turn < -TURNED:
        return "right"
    return "slide"


def _path(body: Body, heading: float, across: float, up: float, rng: np.random.Generator) -> Array:
    """The fingertip's wobbling path (n, 3) in the body's frame, with a point for each of the tracker's samples."""
    # It is laid out in the push's frame, with x to the right and y ahead.
    body_from_push = _turn(heading)
    height = max(2 * body.half_height * up, TIP_RADIUS + CLEARANCE) - body.half_height
    hull = trimesh.convex.convex_hull(body.outline @ body_from_push)
    section = trimesh.intersections.mesh_plane(hull, (0, 0, 1), (0, 0, height)).reshape(-1, 3)[:, :2]
    right = (section[:, 0].min() + section[:, 0].max() + across * np.ptp(section[:, 0])) / 2

    surface = _front_at(section, right)
    start = min(surface - RUN_UP, section[:, 1].min() - CLEARANCE) - TIP_RADIUS
    end = surface - TIP_RADIUS + PUSH_LENGTH
    ahead = np.arange(start, end, SPEED / TRACKER_RATE)

    times = ahead[:, None] / SPEED
    frequencies = rng.uniform(*WOBBLE_FREQUENCIES, 2)
    phases = 2 * np.pi * (times * frequencies + rng.random(2))
    amplitude = 2**0.5 * WOBBLE  # of a sine with that standard deviation
    sway, bob = (amplitude * np.sin(phases)).T
    return np.column_stack([right + sway, ahead, height + bob]) @ body_from_push.T


def _front_at(section: Array, x: float) -> float:
    """The y at which a line along +y enters the convex outline of points (n, 2)."""
    sides = ConvexHull(section).equations
    normal_x, normal_y, offset = sides[sides[:, 1] < -1e-6].T  # those that face the finger
    return (-(normal_x * x + offset) / normal_y).max()


def _cloud(body: Body, pose: Array, rng: np.random.Generator) -> Array:
    """Every point of the object, and a sample of the table, which keeps the files small."""
    seed = int(rng.integers(2**62))
    depth = SimFrame(time=0, view=_view(), scene=([body.prop], pose[None]), seed=seed, noise=1.0).depth()
    points = KINECT.points(depth)
    is_kept = (points[..., 2] > OBJECT_HEIGHT) & (depth < OBJECT_RANGE)
    is_kept[::TABLE_STRIDE, ::TABLE_STRIDE] = True
    return points[is_kept & (depth > 0)]


def _turn(angle: float) -> Array:
    return Rotation.from_euler("z", angle).as_matrix()


@cache
def _view() -> View:
    return View(KINECT)
