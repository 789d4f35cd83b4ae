"""Which free pushes an agent chooses among, and what it expects to learn from each."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from ...envs.mechanics.polygons import turned
from ...envs.mechanics.pushing import GRAVITY
from ...envs.robots.paths import ACCELERATION
from . import prior
from .belief import DIRECTIONS_DEG, PropertyBelief
from .estimates import draw_loads
from .likelihood import Bodies, step_variance

POSITIONS = np.linspace(-0.75, 0.75, 7)
HEIGHT = 0.05  # low, so that nothing topples
SPEED, LENGTH = 0.18, 0.07  # fast enough to show inertia, and as long as leaves room to steer
IMAGINED = 40  # objects, drawn from the belief
LEAST_SPREAD = 1e-6  # m, which keeps the centre's covariance invertible
FIRST_SHARE = 0.1  # of a plan's cost that is its first push's own, so that of two orders the quicker wins

CANDIDATES = np.array(
    [(direction, position, HEIGHT, SPEED, LENGTH) for direction, position in product(DIRECTIONS_DEG, POSITIONS)]
)


def ends_outside(belief: PropertyBelief, actions: Array, zone: Array) -> Array:
    """(actions,): metres beyond the zone (2, 2) at which each would leave the object, if that went with the finger."""
    ends = belief.pose[:2] + turned(np.array([1.0, 0.0]), np.radians(actions[:, 0])) * actions[:, -1:]
    return np.linalg.norm(ends - ends.clip(zone[:, 0], zone[:, 1]), axis=1)


class Information(NamedTuple):
    """Inverse variances. Those of pushes add to those of the belief, if all is jointly normal."""

    centre: Array  # (..., 2, 2)
    mass: Array  # (...), of its logarithm
    force: Array  # the same of the sliding force

    def entropy(self, targets: tuple[str, ...]) -> Array:
        """In nats up to a constant, that of these properties."""
        entropies = {
            "centre_of_mass_m": np.log(np.linalg.trace(self.centre) / np.linalg.det(self.centre)),  # of x and y
            "mass_kg": -np.log(self.mass) / 2,
            "sliding_force_n": -np.log(self.force) / 2,
            "friction": np.log(1 / self.mass + 1 / self.force) / 2,
        }
        return np.sum([entropies[name] for name in targets], axis=0)


def expected_entropy(
    belief: PropertyBelief, bodies: Bodies, actions: Array, targets: tuple[str, ...], force_error: float, depth: int
) -> Array:
    """(actions,): after each and, at a depth of 2, after the best push to follow it. `bodies` stand for the belief."""
    now, gains = _information(belief, bodies, actions, force_error)
    after_one = Information(*(known + gain for known, gain in zip(now, gains, strict=True)))
    if depth == 1:
        return after_one.entropy(targets)
    after_two = Information(*(known[:, None] + gain for known, gain in zip(after_one, gains, strict=True)))
    return after_two.entropy(targets).min(axis=1) + FIRST_SHARE * after_one.entropy(targets)


def _information(belief: PropertyBelief, bodies: Bodies, actions: Array, force_error: float) -> tuple[Information, ...]:
    """What is known, and what each action would add.

    That is an ensemble Kalman update of the belief, with the likelihood's errors. `force_error` is infinite without
    a force sense.
    """
    posterior, errors = belief.posterior, belief.errors
    contacts, each = zip(*(belief.imagine(action, bodies) for action in actions), strict=True)
    slides = type(each[0])(*np.swapaxes(each, 0, 1))  # (actions, bodies)
    loads = draw_loads(posterior)
    force, mass = (np.median(loads[name]) for name in ("sliding_force_n", "mass_kg"))
    force_share = np.hypot(slides.force_forward, slides.force_left).mean(axis=1).clip(min=0.01)
    sensor_share = force_error / (force * force_share)

    # What would be observed, in units of its error: (actions, bodies, 2).
    turn_error, aside_error = errors.of_motion(actions[:, -1:])
    turns = posterior.prior.radius * slides.turn / turn_error
    if posterior.pushes and posterior.pushes[-1].turn is None:
        origins = np.array([contact.local(np.zeros(2)) - contact.local(bodies.centres) for contact in contacts])
        turns = (slides.left + (turned(origins, slides.turn) - origins)[..., 1]) / np.hypot(aside_error, turn_error)
    angles = np.arctan2(slides.force_left, slides.force_forward) / np.hypot(errors.force_angle, sensor_share)[:, None]
    observed = np.stack([turns, angles], axis=-1)
    observed -= observed.mean(axis=1, keepdims=True)
    centres = bodies.centres - bodies.centres.mean(axis=0)
    cross = centres.T @ observed / IMAGINED
    explained = cross @ np.linalg.solve(observed.mT @ observed / IMAGINED + np.eye(2), cross.mT)
    covariance = centres.T @ centres / IMAGINED + LEAST_SPREAD**2 * np.eye(2)
    of_centre = np.linalg.inv(covariance)

    steps = mass * ACCELERATION * (slides.first_pace + slides.last_pace)
    noise = step_variance(slides, steps, mass * prior.FRICTION * GRAVITY, force_error, errors)
    variances = np.log([loads["mass_kg"], loads["sliding_force_n"]]).reshape(2, -1).var(axis=1)
    now = Information(of_centre, *(1 / variances))
    of_mass, of_force = (steps**2 / noise).mean(axis=1), 1 / (errors.force**2 + sensor_share**2)
    return now, Information(np.linalg.inv(covariance - explained) - of_centre, of_mass, of_force)
