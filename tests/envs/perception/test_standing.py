"""Smeared edges and fixtures, in `segment` and in the env, on scenes whose true sizes are known."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from pushsense.envs.perception import find_objects, read_cloud, read_depth, segment
from pushsense.envs.perception.sighting import sight_object
from pushsense.envs.robots.camera import KINECT, Pinhole
from pushsense.envs.robots.layout import Layout
from pushsense.envs.sim.camera import SimFrame
from pushsense.envs.sim.render.props import Prop
from pushsense.envs.sim.render.view import View

VIEW = View(KINECT)


def block(low, high):
    return trimesh.creation.box(bounds=[low, high])


def rod(radius, start, end):
    return trimesh.creation.cylinder(radius, segment=[start, end])


BOX, SIZE = block((0.56, -0.03, 0), (0.64, 0.03, 0.09)), (0.08, 0.06, 0.09)
FIXTURES = {  # each is 10 mm from the box
    "wall": [block((-0.2, 0.04, 0), (1.2, 0.09, 0.7))],
    "post beside": [rod(0.02, (0.67, 0, 0), (0.67, 0, 0.8))],
    "post behind": [rod(0.04, (0.6, 0.08, 0), (0.6, 0.08, 0.8))],
    "robot": [rod(0.12, (0.43, 0, 0), (0.43, 0, 0.15)), rod(0.07, (0.43, 0, 0), (0.43, 0, 0.8))],
    "forearm": [rod(0.04, (0.69, 0.1, 0.04), (0.69, -0.8, 0.1))],
    "plinth": [block((0.65, -0.45, 0), (1.2, 0.6, 0.03))],
}


def picture(meshes, kind="kinect", noise=1.0, seed=0, view=VIEW):
    props = [Prop.of(mesh, (90, 90, 90)) for mesh in meshes]
    return SimFrame(0, view, (props, np.tile(np.eye(4), (len(props), 1, 1))), seed, noise, kind)


def cloud_of(depth, camera=KINECT):
    return camera.seen(camera.points(depth)[depth > 0])


def sizes(scene):
    return [shape.size for shape in scene.shapes()]


def has_box(scene):
    return any(np.allclose(size, SIZE, atol=0.008) for size in sizes(scene))


@settings(max_examples=5)
@given(st.integers(0, 1000), st.floats(1, 3))
def test_smear_neither_joins_nor_widens_boxes_in_any_order_and_frame(seed, blur):
    behind = BOX.copy().apply_translation((0.06, 0.15, 0))
    depth = picture([BOX, behind], noise=0).depth()
    smeared = gaussian_filter(depth, blur) / gaussian_filter(1.0 * (depth > 0), blur).clip(1e-9) * (depth > 0)
    points = np.random.default_rng(seed).permutation(cloud_of(smeared))
    shift = np.array([3, -1, 2])
    scene = segment(Rotation.random(rng=seed).apply(points) + shift, viewpoint=shift)
    np.testing.assert_allclose(sizes(scene), [SIZE, SIZE], atol=0.011)


@pytest.mark.parametrize("seed", range(3))
def test_a_stereo_camera_shows_one_box_of_about_its_size(seed):
    frame = picture([BOX], "stereo", seed=seed)
    np.testing.assert_allclose(sizes(segment(cloud_of(frame.depth()))), [SIZE], atol=0.015)
    np.testing.assert_allclose(sight_object(frame, KINECT, Layout()).shape.size, SIZE, atol=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_smear_does_not_cut_the_far_wall_off_an_open_box(seed):
    walls = [block((0.53, y, 0), (0.67, y + 0.003, 0.08)) for y in (-0.05, 0.047)]
    walls += [block((x, -0.05, 0), (x + 0.003, 0.05, 0.08)) for x in (0.53, 0.667)]
    seen = sight_object(picture(walls, "stereo", seed=seed), KINECT, Layout())
    assert seen.shape.size[1] > 0.09


@pytest.mark.parametrize(("kind", "noise"), [("stereo", 1.0), ("kinect", 3.0)])
def test_a_noisy_bare_table_shows_nothing(kind, noise):
    out_of_view = block((0, -5, 0), (0.1, -4.9, 0.1))
    for seed in range(3):
        frame = picture([out_of_view], kind, noise, seed)
        assert find_objects(cloud_of(frame.depth())) == []
        assert sight_object(frame, KINECT, Layout()) is None


def test_a_cloud_merged_from_two_sides_keeps_what_one_camera_cannot_see():
    meshes = [block((0.5, -0.05, 0), (0.7, 0, 0.2)), block((0.57, 0.05, 0), (0.63, 0.11, 0.025))]
    opposite = Pinhole.looking(eye=(0.6, 0.8, 0.56), target=(0.6, 0.02, 0.0))
    depths = {camera: picture(meshes, noise=0, view=View(camera)).depth() for camera in (KINECT, opposite)}
    points = np.vstack([camera.points(depth)[depth > 0] for camera, depth in depths.items()])
    scene = segment(points, viewpoint=KINECT.pose[:3, 3])
    np.testing.assert_allclose(sizes(scene), [(0.2, 0.05, 0.2), (0.06, 0.06, 0.025)], atol=0.005)


@pytest.mark.parametrize("name", FIXTURES)
def test_a_box_beside_a_fixture_is_found(name):
    frame = picture([BOX, *FIXTURES[name]])
    assert has_box(segment(cloud_of(frame.depth())))
    seen = sight_object(frame, KINECT, Layout())
    assert not seen.cut_off
    np.testing.assert_allclose(seen.shape.size, SIZE, atol=0.008)


@pytest.mark.parametrize("kind", ["kinect", "stereo"])
@pytest.mark.parametrize("name", FIXTURES)
def test_no_part_of_a_fixture_is_offered_for_pushing(name, kind):
    assert sight_object(picture(FIXTURES[name], kind), KINECT, Layout()).cut_off


def test_a_box_that_touches_a_wall_is_found():
    wall = block((-0.2, 0.03, 0), (1.2, 0.08, 0.7))
    assert has_box(segment(cloud_of(picture([BOX, wall]).depth())))


def test_a_box_beside_a_plinth_is_found_from_overhead():
    overhead = Pinhole.looking(eye=(0.6, -0.01, 0.7), target=(0.6, 0, 0))
    depth = picture([BOX, *FIXTURES["plinth"]], noise=0, view=View(overhead)).depth()
    [size] = sizes(segment(cloud_of(depth, overhead)))
    np.testing.assert_allclose(size[2], SIZE[2], atol=0.002)


def test_real_stereo_frames_give_their_objects_and_a_round_tin(data):
    lens = json.loads((data / "stereo/intrinsics.json").read_text()).values()
    first, second = (segment(read_depth(data / f"stereo/{number}-depth.png", *lens)) for number in (0, 4))
    assert (len(first.objects), len(second.objects)) == (10, 4)
    assert len(find_objects(1.25 * first.points)) == 10  # a cup's walls are then more than the gap apart
    tin = min(second.shapes(), key=lambda shape: abs(shape.height - 0.078))
    assert tin.size[:2] == pytest.approx([0.1, 0.1], abs=0.012)


def test_the_env_sees_both_walls_of_a_real_bowl(data):
    scene = segment(read_cloud(data / "scenes/test43.pcd"))
    *others, bowl = scene.objects
    depth = np.zeros((480, 640), np.float32)
    columns, rows, depths = Pinhole(np.eye(4)).project(scene.points).T
    rows, columns = np.rint(rows).astype(int).clip(0, 479), np.rint(columns).astype(int).clip(0, 639)
    alone = np.delete(np.arange(len(depths)), np.concatenate(others))  # the env looks for only one object
    depth[rows[alone], columns[alone]] = depths[alone]
    frame = SimpleNamespace(depth=lambda window: depth[window])

    seen = sight_object(frame, Pinhole(scene.table_from_cloud), Layout(watched=((-0.35, 0.35), (0.4, 0.95))))

    is_seen = np.zeros(depth.shape, bool)
    is_seen[seen.pixels[:, 1], seen.pixels[:, 0]] = True
    found = is_seen[rows[bowl], columns[bowl]]
    ahead = scene.on_table(scene.points[bowl])[:, 1]
    is_far_wall = ahead > (ahead.min() + ahead.max()) / 2
    assert not seen.cut_off
    assert found.mean() >= 0.95
    assert found[is_far_wall].mean() > 0.9
    assert found[~is_far_wall].mean() > 0.9
    assert len(seen.pixels) < 1.05 * len(bowl)
