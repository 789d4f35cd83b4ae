"""One body on a table in Bullet: the contact model, without an arm or a camera."""

from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from ..probe.wander import friction_factor
from .bodies.body import FINGER_FRICTION, Body
from .bodies.urdf import load_rigid
from .bullet import pybullet
from .rolling import RollingResistance
from .table import Table

TICK = 0.005  # s: Bullet's shortest step, where no arm's control loop sets it
STIFFNESS, DAMPING = 4e4, 100.0  # of each contact with the table, per kilogram: six feet sink 0.04 mm
STILL_SPEED, STILL_SPIN = 3e-4, 0.01  # m/s, rad/s
STRIDE = 0.0017  # the farthest that a pusher moves in one step


State = tuple[Array, Array]
"""Bullet's position and quaternion of a body, which are cheaper to keep than a transform."""


@dataclass(frozen=True)
class Variation:
    """How this body differs from its catalogue entry."""

    friction: float = 1.0  # a factor, on rolling resistance too
    finger_friction: float = 1.0  # a factor
    mass: float = 1.0  # a factor
    support: float = 1.0  # a factor on the radius of the feet
    centre_of_mass: tuple[float, ...] = (0.0, 0.0, 0.0)  # a shift


class Tabletop:
    """Clears the table, and loads the body."""

    def __init__(self, table: Table, body: Body, variation: Variation, tick: float = TICK, height: float = 0.0) -> None:
        bullet = table.bullet
        self.bullet, self.body, self.tick, self._height = bullet, body, tick, height
        table.clear(height, is_soft=not body.rolls)
        self.table = table.id
        bullet.setTimeStep(tick)
        bullet.changeDynamics(self.table, -1, lateralFriction=1)  # Bullet multiplies the two coefficients

        self.mass = mass = body.spec.mass * variation.mass
        self.waves: Array | None = None  # with which friction wanders across the table
        centre_of_mass = body.centre_of_mass + variation.centre_of_mass
        if not body.rolls:
            # On a rigid table the solver shares the weight among the feet as it happens to.
            bullet.changeDynamics(self.table, -1, contactStiffness=STIFFNESS * mass, contactDamping=DAMPING * mass)
        middle = body.feet.sum(axis=0) / max(len(body.feet), 1)
        feet = middle + variation.support * (body.feet - middle)
        self.id = load_rigid(bullet, body, mass, centre_of_mass, feet)
        self._step_ticks = 1
        self._finger_factor = variation.finger_friction
        self.friction = body.spec.friction * variation.friction
        bullet.changeDynamics(self.id, -1, lateralFriction=self.friction, linearDamping=0, angularDamping=0)
        self._rolling = RollingResistance(body, mass, variation.friction)
        # Bullet reports poses at the centre of mass, along the principal axes.
        self._principal_axes = bullet.getDynamicsInfo(self.id, -1)[4]
        self._body_from_inertial = _transform(centre_of_mass, self._principal_axes)
        self._inertial_from_body = np.linalg.inv(self._body_from_inertial)

    def admit(self, pusher: int, link: int, friction: float = FINGER_FRICTION) -> None:
        """Sets the friction between a pusher's link and the body."""
        self.bullet.changeDynamics(pusher, link, lateralFriction=friction * self._finger_factor / self.friction)

    def advance(self, ticks: int) -> None:
        """One step of Bullet that lasts this many ticks."""
        if ticks != self._step_ticks:
            self.bullet.setTimeStep(ticks * self.tick)
            self._step_ticks = ticks
        if self.waves is not None:
            x, y, _ = self.state()[0]
            self.bullet.changeDynamics(self.table, -1, lateralFriction=friction_factor(self.waves, x, y))
        if self.body.rolls:
            _, angular_velocity = self.bullet.getBaseVelocity(self.id)
            torque = self._rolling.torque(angular_velocity, ticks * self.tick)
            self.bullet.applyExternalTorque(self.id, -1, torque, pybullet.WORLD_FRAME)
        self.bullet.stepSimulation()

    def place(self, x: float, y: float, yaw: float) -> None:
        """Stands the body with its centre above x and y."""
        position = (x, y, self._height + self.body.half_height)
        turn = pybullet.getQuaternionFromEuler((0, 0, yaw))
        centre_of_mass = self._body_from_inertial[:3, 3]
        inertial_pose = pybullet.multiplyTransforms(position, turn, centre_of_mass, self._principal_axes)
        self.bullet.resetBasePositionAndOrientation(self.id, *inertial_pose)

    def state(self) -> State:
        return self.bullet.getBasePositionAndOrientation(self.id)

    def pose(self, state: State | None = None) -> Array:
        """The base-from-body transform, now or in an earlier state."""
        return _transform(*(state or self.state())) @ self._inertial_from_body

    def is_still(self) -> bool:
        velocity, spin = self.bullet.getBaseVelocity(self.id)
        return max(map(abs, velocity)) < STILL_SPEED and max(map(abs, spin)) < STILL_SPIN


def ticks_per_step(metres_per_tick: float) -> int:
    """Pushing is nearly quasi-static, so what limits a step is how far the pusher goes in it."""
    for ticks in (4, 2):
        if ticks * metres_per_tick <= STRIDE:
            return ticks
    return 1


def _transform(position: Array, quaternion: Array) -> Array:
    rotation = pybullet.getMatrixFromQuaternion(quaternion)
    x, y, z = position
    return np.array([(*rotation[:3], x), (*rotation[3:6], y), (*rotation[6:], z), (0, 0, 0, 1)])


def yaw_between(before: Array, after: Array) -> float:
    """How far a body has turned about the vertical between two poses, in radians."""
    turn = after[:3, :3] @ before[:3, :3].T
    return float(np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1]))
