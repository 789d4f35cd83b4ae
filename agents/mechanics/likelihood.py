"""How likely a tracked push is, for objects with given properties."""

from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from ...envs.mechanics.errors import DEGREES_OF_FREEDOM, ModelErrors
from ...envs.mechanics.polygons import turned
from ...envs.mechanics.pushing import Contact, Slides
from ...envs.mechanics.tracked_push import TrackedPush
from .prior import FRICTION

LEAST_FORCE_SHARE = 0.02  # keeps a push that would miss from dividing by zero
STEP_ERROR = 0.6  # of the sensor's error in a mean force: that in one step of the force, which is brief and differenced


class Bodies(NamedTuple):
    """Objects that differ in their properties. Each array is (n,) or (n, 2)."""

    centres: Array  # of mass, in the outline's frame
    support_radii: Array
    finger_frictions: Array
    error_scales: Array  # factors on the model's errors


class Evidence(NamedTuple):
    """What one push says about each body (n,). Each estimate is normal, with a weight that is its inverse variance."""

    log_likelihood: Array  # of all but the force's misfit to the sliding force
    turn: Array  # that was expected
    sliding_force: Array
    sliding_weight: Array
    mass: Array
    mass_weight: Array


class Expectation(NamedTuple):
    """What mechanics expects of one push, in its frame."""

    origin: Array  # (2,): of the outline's frame
    centres: Array  # (n, 2): each body's, before it moves
    slides: Slides


def expect(push: TrackedPush, bodies: Bodies) -> Expectation | None:
    """None if the push's line misses the outline."""
    contact = Contact.of(push.outline, push.on_line, push.direction, push.tip_radius)
    if contact is None:
        return None
    centres = contact.local(bodies.centres)
    slides = contact.slides(push.length, centres, bodies.support_radii, bodies.finger_frictions)
    return Expectation(contact.local(np.zeros(2)), centres, slides)


def weigh_push(
    push: TrackedPush, expected: Expectation, bodies: Bodies, errors: ModelErrors, radius: float
) -> Evidence:
    """`radius` is the outline's, of gyration. A leading axis of the push and of what is expected counts pushes."""
    origin, centres, slides = expected
    turn_error, aside_error = (error * bodies.error_scales for error in errors.of_motion(push.length))

    # Where the turn shows, the touched point tells of slip alone. Otherwise the frame's origin is all that is known.
    point = origin if push.turn is None else np.array([push.tip_radius, 0.0])
    observed = (
        origin + turned(push.shift, -push.direction) + turned(point - origin, 0.0 if push.turn is None else push.turn)
    )
    aside = observed[..., 1] - slides.moved(point, centres)[..., 1]
    if push.turn is None:
        log_likelihood = log_student(aside, np.hypot(aside_error, turn_error))
    else:
        log_likelihood = log_student(aside, aside_error)
        log_likelihood += log_student(radius * (push.turn - slides.turn), turn_error)

    nothing = np.zeros_like(slides.turn)
    if push.force is None:
        return Evidence(log_likelihood, slides.turn, nothing, nothing, nothing, nothing)
    forward, right, error = push.force
    size = np.hypot(forward, right)
    angle = np.arctan2(-right, forward) - np.arctan2(slides.force_left, slides.force_forward)
    angle_error = np.hypot(errors.force_angle * bodies.error_scales, error / np.maximum(size, 1e-9))
    log_likelihood += log_student(angle, angle_error)
    size_error = np.hypot(errors.force * bodies.error_scales * size, error).clip(min=1e-6)
    log_likelihood -= np.log(size_error)  # the rest of the size's density needs the sliding force
    return Evidence(
        log_likelihood, slides.turn, *_sliding_force(push, slides, size_error), *_mass(push, slides, errors)
    )


def log_student(offsets: Array, scales: Array) -> Array:
    """The log density, up to a constant."""
    return -np.log(scales) - (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p((offsets / scales) ** 2 / DEGREES_OF_FREEDOM)


def _sliding_force(push: TrackedPush, slides: Slides, size_error: Array) -> tuple[Array, Array]:
    assert push.force is not None
    forward, right, _ = push.force
    share = np.hypot(slides.force_forward, slides.force_left).clip(min=LEAST_FORCE_SHARE)
    along_expected = (forward * slides.force_forward - right * slides.force_left) / share
    pressed_down = 0.0 if push.phases is None else push.phases[2]
    return along_expected / share - FRICTION * pressed_down, (share / size_error) ** 2


def _mass(push: TrackedPush, slides: Slides, errors: ModelErrors) -> tuple[Array, Array]:
    """From the two steps of the force, each of which is the mass times the centre's acceleration."""
    if push.phases is None or push.force is None or not push.phases[3]:
        return np.zeros_like(slides.turn), np.zeros_like(slides.turn)
    first, last, _, acceleration = push.phases
    per_kilogram = acceleration * (slides.first_pace + slides.last_pace).clip(min=LEAST_FORCE_SHARE)
    return (first + last) / per_kilogram, per_kilogram**2 / step_variance(
        slides, first + last, push.force[0], push.force[2], errors
    )


def step_variance(
    slides: Slides, steps: Array | float, force: Array | float, error: float, errors: ModelErrors
) -> Array:
    """Of the sum of both steps, from the model and from the sensor."""
    return errors.of_steps(slides.first_pace + slides.last_pace, steps, force) ** 2 + 2 * (STEP_ERROR * error) ** 2
