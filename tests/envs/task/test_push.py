"""The push itself, held against what the simulator knows to be true."""

import gymnasium as gym
import numpy as np
import pytest
import trimesh

from pushsense.envs import Ending, InputError, collect
from pushsense.envs.sim.camera import SimFrame
from pushsense.envs.sim.render.props import Prop
from pushsense.envs.sim.tabletop import TICK

BOXES = ["box-ariel", "box-blue", "box-brown", "box-tea"]


def pushes(env, name, seed=0, actions=range(10), **options):
    env.reset(seed=seed, options={"object": name} | options)
    return [(step[0], step[-1]) for step in map(env.step, actions)]


@pytest.fixture
def plain_box(tmp_path):
    def make(size=(0.12, 0.08, 0.09), friction=0.35):
        trimesh.creation.box(size).export(tmp_path / "box.stl")
        (tmp_path / "box.toml").write_text(f'[box]\nmesh = "box.stl"\nmass = 0.2\nfriction = {friction}')
        return tmp_path / "box.toml"

    return make


@pytest.mark.parametrize("lag", [0, 0.1])
@pytest.mark.parametrize("plain", [False, True])
def test_travel_after_first_touch_is_the_setting(plain_box, plain, lag):
    with gym.make("pushsense/Push-v0", objects=plain_box() if plain else None, camera_lag=lag) as env:
        names = ["box"] if plain else ["ball-red", "box-tea", "cyl-coffee"]
        travel = [info["true_travel_mm"] for name in names for _, info in pushes(env, name)]
    np.testing.assert_allclose(travel, 50, atol=3)


@pytest.mark.parametrize(("options", "turn_error"), [({"camera": "stereo"}, 3), ({"noise": 3}, 3)])
def test_pushes_hold_on_a_stereo_camera_and_at_the_most_noise(options, turn_error):
    with gym.make("pushsense/Push-v0", **options) as env:
        made = {name: pushes(env, name) for name in ["box-blue", "box-brown", "ball-red", "cyl-coffee"]}
    every = [push for of_object in made.values() for push in of_object]
    assert all(seen["measured"] for seen, _ in every)
    np.testing.assert_allclose([info["true_travel_mm"] for _, info in every], 50, atol=3)
    errors = [abs(seen["effect"][1] - info["true_rotation_deg"]) for seen, info in every[:20]]
    assert np.quantile(errors, 0.9) < turn_error


LIMITS = {  # a mesh, its mass, and the least number of ten pushes that give a reading
    "tall": (trimesh.creation.box((0.12, 0.1, 0.315)), 0.5, 10),
    "small ball": (trimesh.creation.icosphere(3, 0.013), 0.01, 10),
    "small cylinder": (trimesh.creation.cylinder(0.0125, 0.025), 0.02, 10),
    "light": (trimesh.creation.box((0.08, 0.06, 0.06)), 0.001, 10),
    "heavy": (trimesh.creation.box((0.2, 0.15, 0.15)), 14, 10),
    # Corner on, these span 495 mm of a workspace of 520, so a push at the very end can be out of reach.
    "wide and flat": (trimesh.creation.box((0.35, 0.35, 0.025)), 1, 8),
    "wide and tall": (trimesh.creation.box((0.35, 0.35, 0.315)), 3, 7),
}


@pytest.mark.parametrize("name", LIMITS)
def test_objects_at_the_stated_limits_give_readings(tmp_path, name):
    mesh, mass, least = LIMITS[name]
    mesh.export(tmp_path / "thing.stl")
    (tmp_path / "thing.toml").write_text(f'[thing]\nmesh = "thing.stl"\nmass = {mass}')
    with gym.make("pushsense/Push-v0", objects=tmp_path / "thing.toml") as env:
        travel = [info["true_travel_mm"] for seen, info in pushes(env, "thing") if seen["measured"]]
    assert len(travel) >= least
    assert np.median(travel) == pytest.approx(50, abs=3)


def test_an_object_that_is_lost_in_a_stereo_cameras_noise_is_refused(plain_box):
    with pytest.raises(InputError, match="under 48 mm"):
        gym.make("pushsense/Push-v0", objects=plain_box((0.1, 0.1, 0.03)), camera="stereo", noise=3)


@pytest.mark.parametrize(
    ("post", "failure"),
    [
        ((0.6, 0.08), "push blocked by a fixture"),  # in the object's way
        ((0.69, -0.06), "push blocked by a fixture"),  # in the wrist's
        ((0.8, 0.1), ""),
    ],
)
def test_a_push_is_refused_only_if_a_fixture_is_in_its_way(plain_box, monkeypatch, post, failure):
    prop = Prop.of(trimesh.creation.cylinder(0.02, segment=[(*post, 0), (*post, 0.8)]), (90, 90, 90))
    with gym.make("pushsense/Push-v0", objects=plain_box()) as env:
        env.reset(seed=0, options={"pose": (0.6, 0, 0)})
        camera = env.unwrapped.world.camera
        capture = camera.capture

        def with_post():
            frame = capture()
            frame.scene = (*frame.scene[0], prop), np.vstack([frame.scene[1], np.eye(4)[None]])
            return frame

        monkeypatch.setattr(camera, "capture", with_post)
        env.reset(seed=0, options={"pose": (0.6, 0, 0)})
        assert env.step(2)[-1]["failure"] == failure


def test_a_box_turns_as_measured_even_when_another_face_comes_forward(env):
    made = [push for seed, name in enumerate(BOXES) for push in pushes(env, name, seed)]
    measured, true = np.array([(seen["effect"][1], info["true_rotation_deg"]) for seen, info in made]).T
    assert abs(true).max() > 30
    assert np.mean(abs(measured - true) < 3) >= 0.95


def test_pushing_the_right_side_turns_a_box_anticlockwise(env):
    [(seen, info)] = pushes(env, "box-tea", actions=[4], pose=(0.6, 0, 0))
    assert seen["effect"][1] > 20
    assert info["true_rotation_deg"] > 20


@pytest.mark.parametrize(("action", "speed"), [(1, 0.08), (6, 0.2)])
@pytest.mark.parametrize("robot", ["iiwa14", "iiwa7", "kr6"])
def test_the_tip_holds_its_line_and_speed_against_the_heaviest_object(robot, monkeypatch, action, speed):
    env = gym.make("pushsense/Push-v0", robot=robot)
    env.reset(seed=0, options={"object": "box-ariel"})
    world, tips, times = env.unwrapped.world, [], []
    bullet, advance = world.tabletop.bullet, world.tabletop.advance

    tip = (world.robot.description.flange_in_bare_urdf @ (0, 0, 0.22, 1))[:3]

    def step_and_look(ticks):
        advance(ticks)
        times.append(ticks * TICK)
        place, turn = bullet.getLinkState(world.arm.id, world.arm.finger_link, computeForwardKinematics=True)[4:]
        tips.append(bullet.multiplyTransforms.func(place, turn, tip, (0, 0, 0, 1))[0])

    monkeypatch.setattr(world.tabletop, "advance", step_and_look)
    env.step(action)
    tips = np.array(tips) - tips[0]
    tips = tips[: np.hypot(*tips[:, :2].T).argmax()]
    direction = tips[-1] / np.linalg.norm(tips[-1])
    along = tips @ direction
    assert np.linalg.norm(tips - np.outer(along, direction), axis=1).max() < 0.001
    cruising = (along[1:] > along[-1] - 0.033) & (along[1:] < along[-1] - 0.012)
    assert cruising.sum() > 10
    np.testing.assert_allclose((np.diff(along) / times[1 : len(along)])[cruising], speed, rtol=0.05)


def test_an_approach_that_sees_no_motion_gives_up_at_a_bounded_depth(env, monkeypatch):
    env.reset(seed=0, options={"object": "box-tea"})
    frozen = env.unwrapped.world.camera.capture().rgb()
    monkeypatch.setattr(SimFrame, "rgb", lambda _, window: frozen[window])
    seen, *_, info = env.step(2)
    assert (seen["measured"], info["failure"]) == (0, "touch not seen")
    assert 15 < info["true_travel_mm"] < 30
    assert seen in env.observation_space


def test_a_toppled_object_gives_no_reading_and_is_put_back(plain_box):
    with gym.make("pushsense/Push-v0", objects=plain_box((0.1, 0.03, 0.2), 1.2), push={"height": 0.8}) as env:
        (seen, first), (_, second) = pushes(env, "box", actions=[7, 7], pose=(0.6, 0, 0))
    assert (seen["measured"], first["failure"]) == (0, "object toppled")
    assert seen["ending"] == Ending.TOPPLED
    assert second["put_back"]


def test_an_object_stays_where_it_stops_until_it_leaves_the_zone(env):
    put_back = [info["put_back"] for _, info in pushes(env, "box-blue", actions=[2] * 10, pose=(0.6, -0.1, 0))]
    assert not any(put_back[:4])
    assert any(put_back)


def test_facing_gives_the_papers_picture(tmp_path):
    log = collect(tmp_path / "log.csv", 3, only=["ball-red", "box-tea", "cyl-coffee"], facing=True, workers=1)
    order = np.lexsort([*log.actions.T, log.labels])
    # By object, speed, position and repeat.
    (ball, box, cylinder), turns = log.effects[order, :2].T.reshape(2, 3, 2, 5, 3)
    assert ball[1].mean() > 2 * ball[0].mean() > 2 * max(box.mean(), cylinder.mean())
    assert np.corrcoef(turns[1].mean(axis=(0, 2)), range(5))[0, 1] > 0.9
    spread = turns.std(axis=3).mean(axis=(1, 2))
    assert spread[1] < 2 < 2.5 * spread[1] + 2 < min(spread[0], spread[2])
