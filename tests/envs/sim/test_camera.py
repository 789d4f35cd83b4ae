from dataclasses import replace

import gymnasium as gym
import numpy as np
import pybullet_data
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from pushsense.envs import InputError
from pushsense.envs.robots.camera import KINECT
from pushsense.envs.sim.bullet import Bullet, pybullet


@pytest.fixture(scope="module")
def frame(env):
    env.reset(seed=0, options={"object": "box-brown", "pose": (0.6, 0, 0)})
    return env.unwrapped.world.camera.capture()


def pybullets_depth(spec, pose, joints):
    bullet, near, far = Bullet(), 0.3, 3.0
    slab = bullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(0.75, 0.7, 0.02))
    bullet.createMultiBody(baseVisualShapeIndex=slab, basePosition=(0.5, 0.2, -0.02))
    bullet.createMultiBody(0, -1, bullet.createVisualShape(pybullet.GEOM_MESH, fileName=spec.mesh), pose)
    arm = bullet.loadURDF(f"{pybullet_data.getDataPath()}/kuka_iiwa/model.urdf")
    for joint, angle in enumerate(joints):
        bullet.resetJointState(arm, joint, angle)
    eye = KINECT.pose[:3, 3]
    view = pybullet.computeViewMatrix(eye, eye + KINECT.pose[:3, 2], -KINECT.pose[:3, 1])
    # Its renderer samples each pixel at the lower left corner.
    edges = np.array([-319.5, 320.5, -239.5, 240.5]) / 525 * near
    buffer = bullet.getCameraImage(640, 480, view, pybullet.computeProjectionMatrix(*edges, near, far))[3]
    return far * near / (far - (far - near) * np.reshape(buffer, (480, 640)))


@pytest.mark.parametrize("name", ["box-brown", "cyl-mugbrown", "ball-yb"])
def test_exact_depth_agrees_with_pybullets_renderer(env, name):
    import trimesh

    env.reset(seed=0, options={"object": name, "pose": (0.6, 0, 0)})
    world = env.unwrapped.world
    centre = trimesh.load_mesh(world.catalogue[name].mesh).bounds.mean(axis=0)
    theirs = pybullets_depth(world.catalogue[name], world.tabletop.pose()[:3, 3] - centre, world.arm.joints())
    ours = replace(world.camera.capture(), noise=0).depth()
    edges = ndimage.maximum_filter(ours, 5) - ndimage.minimum_filter(ours, 5) > 0.03
    points = KINECT.points(ours)
    compared = (ours > 0) & ~edges & (np.hypot(points[..., 0] - 0.5, points[..., 1]) + points[..., 2] > 0)
    on_object = compared & (np.linalg.norm(points - (0.6, 0, 0.05), axis=2) < 0.13) & (points[..., 2] > 0.01)
    assert on_object.sum() > 1000
    assert abs(ours - theirs)[on_object].max() < 0.001
    assert np.mean(abs(ours - theirs)[compared] < 0.001) > 0.995  # their arm has no finger


def test_the_table_and_a_box_project_back_to_where_they_are(frame):
    depth = replace(frame, noise=0).depth()
    x, y, z = KINECT.points(depth).transpose(2, 0, 1)
    assert abs(z[-1, [0, -1]]).max() < 0.001
    assert z[(abs(x - 0.6) < 0.09) & (abs(y) < 0.06) & (depth > 0)] == pytest.approx(0.09, abs=0.001)
    assert depth[0, -1] == 0


def test_depth_has_a_kinects_noise_steps_shadows_and_dropouts(frame):
    depth, exact = frame.depth(), replace(frame, noise=0).depth()
    table = np.s_[330:400, 200:440]
    read = depth[table] > 0
    assert 0.001 < 1 - read.mean() < 0.01
    assert 0.0015 < (depth - exact)[table][read].std() < 0.004
    levels = np.unique(depth[(depth > 0.95) & (depth < 1.05)])
    assert np.diff(levels).mean() == pytest.approx(0.0029, abs=0.0002)
    shadow = ndimage.binary_opening((depth == 0) & (exact > 0), np.ones((5, 2)))
    assert shadow[150:300, 200:320].sum() > 50
    assert shadow[150:300, 330:450].sum() == 0


def test_stereo_depth_has_the_real_frames_waves_smear_and_shadows(frame):
    depth, exact = replace(frame, kind="stereo").depth(), replace(frame, noise=0).depth()
    table = np.s_[300:470, 20:620]
    error = 1 / depth[table] - 1 / exact[table]
    assert error.std() == pytest.approx(0.006, rel=0.15)
    assert np.corrcoef(error[:, 12:].ravel(), error[:, :-12].ravel())[0, 1] == pytest.approx(0.5, abs=0.12)
    assert np.corrcoef(error[7:].ravel(), error[:-7].ravel())[0, 1] == pytest.approx(0.5, abs=0.12)
    over_the_far_edge = np.s_[150:220, 320]
    assert np.sum(abs(depth - exact)[over_the_far_edge] > 0.02) >= 5
    shadow = (depth == 0) & (exact > 0)
    assert shadow[150:300, 200:320].sum() > 50
    assert shadow[150:300, 330:450].sum() == 0


def test_an_unknown_camera_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="stereo"):
        gym.make("pushsense/Push-v0", camera="lidar")


def test_the_arm_hides_what_is_behind_it(env):
    env.reset(seed=0, options={"object": "box-ariel", "pose": (0.6, 0, 0)})
    env.step(2)
    world = env.unwrapped.world
    props, poses = min(world.film(), key=lambda scene: scene[1][7, 2, 3])
    with_arm, alone = (world.camera.view.geometry((props[first:], poses[first:]))[0] for first in (0, -1))
    on_box = alone > world.camera.view.geometry((props[:1], poses[:1]))[0]
    assert (with_arm > alone)[on_box].sum() > 200


@given(st.integers(0, 400), st.integers(0, 560), st.integers(1, 80), st.integers(1, 8))
def test_a_window_is_a_crop_of_the_whole_frame(frame, top, left, size, step):
    window = np.s_[top : top + size : step, left : left + size : step]
    np.testing.assert_array_equal(frame.depth(window), frame.depth()[window])
    np.testing.assert_allclose(frame.rgb(window), frame.rgb()[window], atol=1)


def test_a_push_draws_only_what_perception_reads(env, monkeypatch):
    env.reset(seed=0, options={"object": "box-tea"})
    view, drawn = env.unwrapped.world.camera.view, []
    draw = view.rgb
    monkeypatch.setattr(view, "rgb", lambda *arguments: drawn.append(draw(*arguments)) or drawn[-1])
    env.step(2)
    assert 0 < sum(image[..., 0].size for image in drawn) < 640 * 480 / 4
