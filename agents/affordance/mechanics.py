"""Features that say what mechanics expects of a push, from the outline that the cloud shows.

Everything is in metres and radians, in the push's frame: from the contact, x to the right, y along the push, z up.

The mechanics is that of `envs/mechanics/pushing.py`, with the outline's radius of gyration as the support radius.

The object tips over an edge that lies d from the centre, along the force, once d / height of the push is below the
table's coefficient of friction.
"""

from typing import NamedTuple

import numpy as np

from ...envs.affordance import Push
from ...envs.affordance.objects import PUSH_LENGTH, TIP_RADIUS
from ...envs.affordance.outline import convex_outline, with_hidden_back
from ...envs.common.arrays import Array
from ...envs.common.compiled import compiled
from ...envs.mechanics.polygons import moments, nearest_edge, nearest_on_edge
from ...envs.mechanics.pushing import contact_force
from ...envs.perception.shape import extremes

STEP = 0.002  # m of the finger's travel; well below its radius, so that it never jumps into the outline
RUN_UP_STEPS = 8  # before the cloud's contact, since the outline may meet the fingertip sooner

# The rest are chosen by hand.
LOWEST_PUSH = 0.005  # m; the height is a divisor
LARGEST_WEIGHT_SHIFT = 0.8  # of the way from the centroid to the far edge
FAR_EDGE = 0.3  # m: the distance to the tipping edge while the finger does not touch, and its limit
TIPPING_RATIO_RANGE = (0.05, 2)  # beyond any table's friction on both sides
TURN_STEPS = [5, 14, -1]  # after 12, 30 and 60 mm
EARLY_STEPS = 10  # the first third of the push


class Guess(NamedTuple):
    """What a cloud does not show. The learner finds out which guesses are nearer the truth."""

    finger_friction: float
    weight_shift: float  # how far the centre of friction moves forward, for each metre of the push's height


GUESSES = (Guess(0.3, 0.0), Guess(0.7, 0.0), Guess(0.4, 0.2), Guess(0.7, 0.2), Guess(0.7, 0.35))


class Expectation(NamedTuple):
    """What a push does under one guess, with an entry for each `STEP` of the finger."""

    turns: Array  # (steps,): so far, counter-clockwise
    shift: Array  # (2,): of the centre of friction, at the end
    tipping_friction: Array  # (steps,): the table's coefficient of friction above which the object tips


def mechanical_features(push: Push) -> Array:
    """(61,): 14 features of the shape, 9 of the expected motion for each of `GUESSES`, and the line of sight.

    A cloud errs along that line, since noise thickens the sides that face the camera.
    """
    points = push.grounded
    push_height = max(push.contact[2], LOWEST_PUSH)
    _, top = extremes(points[:, 2])
    object_height = top + push_height
    whole, top_share = with_hidden_back(points)
    outline = convex_outline(whole[:, :2])
    area, centroid, radius = moments(outline)

    features = [push_height, object_height, push_height / object_height, top_share, area**0.5, radius]
    features += [*centroid, *outline.min(axis=0), *outline.max(axis=0), *(centroid / radius)]
    for guess in GUESSES:
        features += _motion_features(expect(outline, centroid, radius, push_height, guess))
    return np.append(features, push.line_of_sight)


def expect(outline: Array, centroid: Array, radius: float, push_height: float, guess: Guess) -> Expectation:
    """Simulates the push on an outline (corners, 2) in the push's frame, given its centroid and radius of gyration."""
    to_far_edge = outline[:, 1].max() - centroid[1]
    forward = min(guess.weight_shift * push_height, LARGEST_WEIGHT_SHIFT * to_far_edge)
    centre = centroid + np.array([0, forward])
    turns, edge_distances, shift = _simulate(outline - centre, -centre, radius, guess.finger_friction)
    return Expectation(turns, shift, edge_distances / push_height)


def _motion_features(expected: Expectation) -> list[float]:
    stability = np.log(expected.tipping_friction.clip(*TIPPING_RATIO_RANGE))
    at_first = stability[1]
    least_early = stability[:EARLY_STEPS].min()
    least_sustained = np.sort(stability)[EARLY_STEPS]  # a third of the push is below it
    return [*expected.turns[TURN_STEPS], *expected.shift, at_first, least_early, stability.min(), least_sustained]


@compiled(fastmath=True)
def _simulate(outline: Array, contact: Array, radius: float, friction: float) -> tuple[Array, Array, Array]:
    """Pushes along y through `contact`. The origin is the centre of friction, where it stands at first.

    Returns:
        The turn after each step, the distance to the tipping edge at each step, and the centre's final place (2,).
    """
    steps = round(PUSH_LENGTH / STEP)
    turns = np.zeros(steps)
    edge_distances = np.full(steps, FAR_EDGE)
    x, y, turn = 0.0, 0.0, 0.0  # the object's pose
    for step in range(-RUN_UP_STEPS, steps):
        # The fingertip's centre, in the object's frame.
        cos, sin = np.cos(turn), np.sin(turn)
        tip_x = contact[0] - x
        tip_y = contact[1] - TIP_RADIUS + (step + 1) * STEP - y
        tip_x, tip_y = cos * tip_x + sin * tip_y, cos * tip_y - sin * tip_x

        squared_distance, r_x, r_y = nearest_on_edge(outline, nearest_edge(outline, tip_x, tip_y), tip_x, tip_y)
        distance = np.sqrt(squared_distance)
        if 1e-6 < distance < TIP_RADIUS:
            normal_x = (r_x - tip_x) / distance
            normal_y = (r_y - tip_y) / distance
            f_x, f_y, mobility = contact_force(r_x, r_y, normal_x, normal_y, sin, cos, radius, friction)

            # The object moves under that force until it is clear of the fingertip.
            scale = (TIP_RADIUS - distance) / mobility
            x += scale * (cos * f_x - sin * f_y)
            y += scale * (sin * f_x + cos * f_y)
            turn += scale * (r_x * f_y - r_y * f_x) / radius**2
            force = np.hypot(f_x, f_y)
            edge_distances[max(step, 0)] = _distance_to_edge(outline, f_x / force, f_y / force)
        turns[max(step, 0)] = turn
    return turns, edge_distances, np.array([x, y])


@compiled(fastmath=True)
def _distance_to_edge(outline: Array, direction_x: float, direction_y: float) -> float:
    """How far a ray from the origin runs in this unit direction before it leaves the outline."""
    distance = FAR_EDGE
    for i in range(len(outline)):
        outward_x = outline[i, 1] - outline[i - 1, 1]
        outward_y = outline[i - 1, 0] - outline[i, 0]
        facing = outward_x * direction_x + outward_y * direction_y
        if facing > 1e-9:
            distance = min(distance, (outward_x * outline[i, 0] + outward_y * outline[i, 1]) / facing)
    return distance
