import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pushsense.envs import InputError
from pushsense.envs.affordance import Push, fit_line, fit_rigid, grounded_features, non_grounded_features

SEEDS = st.integers(0, 10_000)


def box(seed=0):
    """The front and the top of a box 0.2 wide, 0.06 deep and 0.1 high, whose front is at y = 0.5."""
    points = np.random.default_rng(seed).random((4000, 3))
    points[:3000, 1], points[3000:, 2] = 0, 1
    return points * (0.2, 0.06, 0.1) + (-0.1, 0.5, 0)


@given(SEEDS)
def test_control_points_give_the_rigid_transform(seed):
    rng, turn = np.random.default_rng(seed), Rotation.random(rng=seed)
    tracker = rng.random((8, 3)) * (1, 1, seed % 2)  # on the table alone, or above it too
    found = fit_rigid(tracker, turn.apply(tracker) + np.array([1, 2, 3]) + rng.normal(0, 1e-4, (8, 3)))
    np.testing.assert_allclose(found[:3], np.column_stack([turn.as_matrix(), (1, 2, 3)]), atol=0.003)


def test_bad_control_points_are_named():
    points = np.random.default_rng(0).random((8, 3))
    with pytest.raises(InputError, match="metres"):
        fit_rigid(100 * points, points)
    with pytest.raises(InputError, match="one line"):
        fit_rigid(points * (1, 0, 0), points * (0, 1, 0))


@given(SEEDS)
def test_the_line_runs_from_the_first_samples_to_the_last(seed):
    rng = np.random.default_rng(seed)
    start, way = rng.random(3), Rotation.random(rng=seed).apply([0.1, 0, 0])
    line = fit_line(np.linspace(start, start + way, 80) + rng.normal(0, 0.001, (80, 3)))
    np.testing.assert_allclose(line, [start, start + way], atol=0.005)


def test_features_say_where_the_object_lies_from_the_contact():
    push = Push.through(box(), (0.06, 0.45, 0.08), (0.06, 0.55, 0.08))
    assert push.contact == pytest.approx([0.06, 0.5, 0.08])
    _, left, right, _, back, _, bottom = grounded_features(push).reshape(7, 5)
    assert [left[0], right[0]] == pytest.approx([-0.11, -0.01], abs=0.003)
    assert back[1:] == pytest.approx([0.045, 0.02, 1, 0], abs=0.003)
    assert bottom[1:] == pytest.approx([0, -0.055, 1, 0], abs=0.003)
    features = non_grounded_features(push)
    assert features.shape == (40,)
    assert features[35:] == pytest.approx([0.06, -0.03, 0.03, 0, 1], abs=0.005)


@given(SEEDS, st.floats(-np.pi, np.pi), st.floats(-2, 2), st.floats(-2, 2), st.integers(2, 4))
def test_grounded_features_do_not_change_when_cloud_and_push_move_together(seed, angle, x, y, divisions):
    rng = np.random.default_rng(seed)
    points, across = box(seed) + rng.normal(0, 0.001, (4000, 3)), rng.uniform(-0.07, 0.07, 2)
    parts = [points, np.array([across[0], 0.4, 0.05]), np.array([across[1], 0.55, 0.05])]
    moved = [Rotation.from_euler("z", angle).apply(part) + np.array([x, y, 0]) for part in parts]
    before, after = (grounded_features(Push.through(*each), divisions) for each in (parts, moved))
    np.testing.assert_allclose(before, after, atol=1e-9)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_empty_and_nearly_empty_cells_have_values(count):
    line = np.array([(0, 0.5, 0.05 + 0.001 * number) for number in range(count)])
    cells = grounded_features(Push.through(line, (0, 0.4, 0.05), (0, 0.6, 0.05))).reshape(7, 5)
    assert abs(cells[:, :3]).max() <= 0.0021
    assert not cells[:, 3:].any()


def test_an_unseen_side_is_touched_under_the_edge_of_the_top():
    assert Push.through(box(), (-0.2, 0.53, 0.03), (0, 0.53, 0.03)).contact[0] == pytest.approx(-0.1, abs=0.007)


def test_a_bottle_is_touched_on_the_back_that_it_hides():
    def wall(radius, heights, angles):
        return [(radius * np.cos(angle), radius * np.sin(angle), z) for z in heights for angle in angles]

    front = wall(0.04, np.linspace(0, 0.1, 40), np.linspace(-np.pi, 0, 40))
    cap = wall(0.015, [0.15, 0.155], np.linspace(0, 2 * np.pi, 40))
    contact = Push.through(front + cap, (-0.1, 0.024, 0.03), (0, 0.024, 0.03)).contact
    assert contact[0] == pytest.approx(-0.032, abs=0.004)
    with pytest.raises(InputError, match="misses"):
        Push.through(front + cap, (-0.1, 0.05, 0.03), (0, 0.05, 0.03))


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ((0.15, 0.4, 0.05), (0.15, 0.6, 0.05), "misses the object: its line passes 50 mm"),
        ((0, 0.4, 0.13), (0, 0.6, 0.13), "misses the object"),
        ((0, 0.3, 0.05), (0, 0.4, 0.05), "stops 100 mm short"),
        ((0, 0.4, 0.05), (0, 0.3, 0.05), "misses the object"),
        ((0, 0.53, 0.2), (0, 0.53, 0.05), "along the table"),
    ],
)
def test_a_push_that_misses_is_an_error(start, end, cause):
    with pytest.raises(InputError, match=cause):
        Push.through(box(), start, end)
