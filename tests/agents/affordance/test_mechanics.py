"""The pushing mechanics against closed forms for a box.

With an ellipsoidal limit surface of radius c, a force f at r gives the velocity f and the turn rate (r × f) / c². The
box is pushed along y on its back face, at r = (x, -b) from its centre.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pushsense.agents.affordance.mechanics import GUESSES, PUSH_LENGTH, STEP, Guess, expect, mechanical_features
from pushsense.envs.affordance import Push
from pushsense.envs.affordance.outline import NOISE_MARGIN
from pushsense.envs.mechanics.polygons import moments

HALF_SIDES = st.floats(0.02, 0.15)
HEIGHTS = st.floats(0.01, 0.3)


def push_box(half_width, half_depth, x, friction, height=0.02, weight_shift=0.0):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (half_width, half_depth)
    outline = corners - (x, -half_depth)
    _, centroid, radius = moments(outline)
    return expect(outline, centroid, radius, height, Guess(friction, weight_shift))


def gyration_squared(half_width, half_depth):
    return (half_width**2 + half_depth**2) / 3


@given(HALF_SIDES, HALF_SIDES, st.floats(0.05, 0.9), st.floats(0, 1), st.sampled_from([-1, 1]))
def test_the_first_turn_is_that_of_a_sticking_or_a_slipping_contact(a, b, across, friction, side):
    x = across * a
    c2 = gyration_squared(a, b)
    # To move the contact along y takes a force along (-x b, c² + b²). Beyond the friction cone it is (-friction, 1).
    if x * b / (c2 + b**2) <= friction:
        turn_rate = x / (c2 + x**2 + b**2)
    else:
        turn_rate = (x - friction * b) / (c2 + x * (x - friction * b))
    assert push_box(a, b, side * x, friction).turns[0] == pytest.approx(side * turn_rate * STEP, rel=1e-6)


@given(HALF_SIDES, HALF_SIDES, HEIGHTS, st.sampled_from([0.0, 0.05]))
def test_a_box_pushed_at_its_middle_slides_straight_and_tips_when_the_moments_balance(a, b, height, weight_shift):
    expected = push_box(a, b, 0.0, 0.5, height, weight_shift)
    np.testing.assert_allclose(expected.turns, 0, atol=1e-9)
    np.testing.assert_allclose(expected.shift, (0, PUSH_LENGTH), atol=1e-9)
    # About the far edge, friction × weight × height stands against weight × lever.
    lever = b - weight_shift * height
    np.testing.assert_allclose(expected.tipping_friction, lever / height, rtol=1e-6)


def test_a_slanted_force_tips_a_box_along_its_own_line():
    a, b, x, height = 0.08, 0.05, 0.04, 0.1
    slant = x * b / (gyration_squared(a, b) + b**2)
    expected = push_box(a, b, x, 1.0, height)
    assert expected.tipping_friction[0] == pytest.approx(b * np.hypot(1, slant) / height)


@pytest.mark.parametrize("x", [-0.015, 0.01, 0.02])
def test_from_a_cloud_the_whole_push_follows_the_closed_form(x):
    a, b, height = 0.09, 0.07, 0.1
    seen = np.array([a, b]) + NOISE_MARGIN
    top = [(u, v, 0.15) for u in np.linspace(-seen[0], seen[0], 15) for v in np.linspace(-seen[1], seen[1], 15)]
    push = Push(np.array(top), contact=np.array([x, -b, height]), direction=np.array([0, 1.0]), viewpoint=np.zeros(3))
    by_guess = mechanical_features(push)[14:-2].reshape(len(GUESSES), -1)
    *turns, _, _, stability, _, _, _ = by_guess[GUESSES.index(Guess(0.7, 0.0))]

    # A sticking contact at the angle φ from straight behind the centre has dφ/ds = R sin φ / (c² + R²), where R = |r|.
    distance, first_angle = np.hypot(x, b), np.arctan2(x, b)
    growth = np.exp(distance * np.array([0.012, 0.03, 0.06]) / (gyration_squared(a, b) + distance**2))
    angles = 2 * np.arctan(np.tan(first_angle / 2) * growth)
    # The closed form has a point for a finger. The round one's contact creeps along the face as the box turns.
    np.testing.assert_allclose(turns, angles - first_angle, rtol=0.05)
    assert np.exp(stability) == pytest.approx(b / height, rel=0.03)
