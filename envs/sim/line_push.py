"""A push without an arm or a camera, through the contact model that `PushEnv` uses."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..catalogue import ObjectSpec
from ..common.arrays import Array
from ..common.validation import as_vector, require_between
from ..task.settings import TIP_RADIUS
from .bodies.body import FINGER_FRICTION, Body, load_body
from .bodies.urdf import load_gantry
from .bullet import pybullet
from .table import Table
from .tabletop import TICK, Tabletop, Variation, ticks_per_step, yaw_between

RUN_UP = 0.004  # m, so that a pusher recorded a little inside the object starts outside it
LONGEST_SETTLING = 10.0  # s
GANTRY_AXES, GANTRY_FORCE = (0, 1, 2), 500  # its joints, and their force in N: far above any object's friction


class Pose(NamedTuple):
    """Of the mesh's origin on the table, in metres and radians."""

    x: float
    y: float
    yaw: float


def push_along(
    spec: ObjectSpec,
    pose: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    speed: float = 0.05,
    tip_radius: float = TIP_RADIUS,
    tip_friction: float = FINGER_FRICTION,
    variation: Variation | None = None,
) -> Pose:
    """Pushes an object with a ball along a straight line, without an arm or a camera.

    The contact model is that of `PushEnv`. Places are in metres, in a frame whose z is the height above the table.

    Args:
        spec: The object.
        pose: x and y of the mesh's origin, and its yaw in radians.
        start: The ball's centre (3,) at first.
        end: The same at last.
        speed: In m/s.
        tip_radius: Of the ball.
        tip_friction: The ball's coefficient against the object.
        variation: How this object differs from `spec`.

    Returns:
        The pose in which the object comes to rest.

    Raises:
        InputError: A number is out of range, or the mesh cannot be read.
    """
    x, y, yaw = as_vector("pose (x, y, yaw)", pose, 3)
    start, end = as_vector("start", start, 3), as_vector("end", end, 3)
    length = float(np.linalg.norm(end - start))
    require_between("speed", speed, 0.001, 0.5, "m/s")
    require_between("The length of the push", length, 1e-4, 1, "m")
    body = load_body(spec)
    path = np.array([start - RUN_UP / length * (end - start), end])
    origin = body.body_from_mesh[:, 3]
    turn = np.array([(np.cos(yaw), -np.sin(yaw)), (np.sin(yaw), np.cos(yaw))])
    centre = (x, y) - turn @ origin[:2]
    before, after = push_through(body, (*centre, yaw), path, speed, tip_radius, tip_friction, variation or Variation())
    # The origin of what rolls tumbles, so only its centre is followed.
    place = (x, y) + (after - before)[:2, 3] if body.rolls else after[:2] @ origin
    return Pose(float(place[0]), float(place[1]), float(yaw + yaw_between(before, after)))


def push_through(
    body: Body,
    pose: tuple[float, ...],
    path: Array,
    speed: float,
    radius: float,
    friction: float,
    variation: Variation,
    wait: float = LONGEST_SETTLING,
) -> tuple[Array, Array]:
    """The body's transform before and after a ball has followed the corners (n, 3) of a path, and at most `wait` s."""
    tabletop = Tabletop(_table_of(threading.get_ident()), body, variation)
    tabletop.place(*pose)
    before = tabletop.pose()
    gantry = load_gantry(tabletop.bullet, path[0], radius)
    tabletop.admit(gantry, GANTRY_AXES[-1], friction)
    ticks = ticks_per_step(speed * TICK)
    for target in _resampled(path - path[0], speed * TICK * ticks).tolist():
        tabletop.bullet.setJointMotorControlArray(
            gantry, GANTRY_AXES, pybullet.POSITION_CONTROL, target, positionGains=[1.0] * 3, forces=[GANTRY_FORCE] * 3
        )
        tabletop.advance(ticks)
    for _ in range(round(wait / TICK / ticks)):
        tabletop.advance(ticks)
        if tabletop.is_still():
            break
    return before, tabletop.pose()


def _resampled(path: Array, longest_step: float) -> Array:
    """Evenly spaced places along the corners of a path, without its start."""
    along = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    count = int(np.ceil(along[-1] / longest_step))
    distances = np.linspace(0, along[-1], count + 1)[1:]
    return np.column_stack([np.interp(distances, along, axis) for axis in path.T])


@lru_cache(maxsize=8)
def _table_of(_thread: int) -> Table:
    return Table()
