"""A push without an arm or a camera, through the contact model that `PushEnv` uses."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..catalogue import ObjectSpec
from ..records import as_vector, require_between
from ..robot.paths import TICK
from .bodies.body import load_body
from .bodies.urdf import load_slider
from .bullet import Bullet, pybullet
from .tabletop import FINGER_FRICTION, Tabletop, Variation, ticks_per_step, yaw_between

RUN_UP = 0.004  # so that a pusher recorded a little inside the object starts outside it
LONGEST_SETTLING = 10.0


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
    tip_radius: float = 0.01,
    tip_friction: float = FINGER_FRICTION,
    variation: Variation | None = None,
) -> Pose:
    """Where an object at `pose` comes to rest after a ball has moved from `start` to `end` (x, y, height)."""
    x, y, yaw = as_vector("pose (x, y, yaw)", pose, 3)
    start, end = as_vector("start", start, 3), as_vector("end", end, 3)
    require_between("speed", speed, 0.001, 0.5, "m/s")
    require_between("The length of the push", length := float(np.linalg.norm(end - start)), 1e-4, 1, "m")
    start = start - RUN_UP / length * (end - start)

    body = load_body(spec)
    tabletop = Tabletop(_bullet_of(threading.get_ident()), body, variation or Variation())
    bullet, origin = tabletop.bullet, body.body_from_mesh[:, 3]
    turn = np.array([(np.cos(yaw), -np.sin(yaw)), (np.sin(yaw), np.cos(yaw))])
    centre = (x, y) - turn @ origin[:2]
    tabletop.place(centre[0], centre[1], yaw)
    before = tabletop.pose()
    slider = load_slider(bullet, start, end - start, tip_radius)
    tabletop.admit(slider, 0, tip_friction)

    ticks = ticks_per_step(speed * TICK)
    steps = int(np.ceil((length + RUN_UP) / (speed * TICK * ticks)))
    for distance in np.linspace(0, length + RUN_UP, steps + 1)[1:]:
        bullet.setJointMotorControl2(slider, 0, pybullet.POSITION_CONTROL, distance, positionGain=1, force=500)
        tabletop.advance(ticks)
    for _ in range(round(LONGEST_SETTLING / TICK / ticks)):
        tabletop.advance(ticks)
        if tabletop.is_still():
            break
    after = tabletop.pose()
    # A ball's own origin tumbles, so only its centre is followed.
    place = after[:2] @ origin if body.parts else (x, y) + (after - before)[:2, 3]
    return Pose(float(place[0]), float(place[1]), float(yaw + yaw_between(before, after)))


@lru_cache(maxsize=8)
def _bullet_of(_thread: int) -> Bullet:
    return Bullet()
