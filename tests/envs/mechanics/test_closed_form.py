"""The closed-form mechanics, against Bullet and against plain geometry."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pushsense.envs import ObjectSpec, push_along
from pushsense.envs.mechanics.polygons import first_touch, moments, turned
from pushsense.envs.mechanics.pushing import Contact, support_radius

BOX = np.array([(-0.08, -0.05), (0.08, -0.05), (0.08, 0.05), (-0.08, 0.05)])
TIP = 0.01


def slide(centre, x, length=0.05, radius=None, friction=0.5):
    """A push along +y, at this x."""
    contact = Contact.of(BOX, np.array([x, -1.0]), np.pi / 2, TIP)
    centre = np.array([centre], float)
    radii = support_radius(moments(BOX).radius_of_gyration, centre) if radius is None else np.array([radius])
    return contact.slides(length, contact.local(centre), radii, np.array([friction]))


@given(st.floats(-np.pi, np.pi), st.floats(-0.11, 0.11))
def test_the_first_touch_is_where_the_disc_meets_the_outline(angle, aside):
    outline = turned(BOX, angle) - (0, aside)
    xs = np.linspace(-0.15, 0.15, 30_001)
    in_box = turned(np.column_stack([xs, 0 * xs + aside]), -angle)
    touches = xs[np.linalg.norm((abs(in_box) - BOX[2]).clip(min=0), axis=1) <= TIP]
    if len(touches) != 1:
        assert first_touch(outline, TIP) == pytest.approx(touches.min(initial=np.inf), abs=2e-5)


@given(st.floats(-0.06, 0.06), st.floats(-0.04, 0.04))
def test_a_push_through_the_centre_takes_the_whole_sliding_force_and_turns_nothing(x, y):
    slides = slide((x, y), x)
    np.testing.assert_allclose(np.ravel(slides), [0.05, 0, 0, 1, 0, 1, 1, 1], atol=1e-6)


@given(st.floats(-0.07, 0.07), st.floats(1e-5, 0.5), st.floats(0.01, 3))
def test_any_support_gives_a_finite_push_inside_the_limit_surface(x, radius, friction):
    slides = slide((0.03, 0.02), x, radius=radius, friction=friction)
    assert np.isfinite(slides).all()
    assert np.hypot(slides.force_forward, slides.force_left) <= 1.01


@pytest.fixture(scope="module")
def box_mesh(tmp_path_factory):
    path = tmp_path_factory.mktemp("box") / "box.stl"
    trimesh.creation.box((0.16, 0.1, 0.06)).apply_translation((0, 0, 0.03)).export(path)
    return str(path)


def bullet_turn(mesh, centre, x):
    spec = ObjectSpec(mesh, 1.0, centre_of_mass=(*centre, 0.02), up="z")
    return push_along(spec, (0, 0, 0), (x, -0.06, 0.015), (x, -0.01, 0.015)).yaw


def test_it_turns_a_loaded_box_as_bullet_does(box_mesh):
    """It is farthest off, by up to 15 degrees, where the load lies just behind the finger."""
    cases = [
        (centre, x) for centre in [(0, 0), (0.03, 0.01), (-0.055, -0.02), (0.02, -0.03)] for x in (-0.04, 0.01, 0.05)
    ]
    bullet, ours = np.degrees([(bullet_turn(box_mesh, *case), slide(*case).turn.item()) for case in cases]).T
    assert np.median(abs(ours - bullet)) < 4
    assert np.corrcoef(ours, bullet)[0, 1] > 0.97


def test_the_support_follows_a_load_to_the_end_of_the_box(box_mesh):
    """A push through the load turns nothing, however far out that lies."""
    for x in (0.03, 0.05, 0.06, 0.068):
        assert abs(bullet_turn(box_mesh, (x, 0), x)) < np.radians(2)
