"""Free pushes, on `Probe-v0` and `ProbeFast-v0`."""

import gymnasium as gym
import numpy as np
import pytest
import trimesh
from gymnasium.utils.env_checker import check_env

from pushsense.envs import InputError, Robot
from pushsense.envs.mechanics.polygons import moments, placed, turned, without_repeats
from pushsense.envs.probe.containers import draw_containers
from pushsense.envs.probe.spaces import as_command

PROBE, FAST = "pushsense/Probe-v0", "pushsense/ProbeFast-v0"
MIDDLE = (0.6, 0.0, 0.4)


def push(direction, position=0.0, height=0.1, speed=0.15, length=0.05):
    return as_command(np.array([direction, position, height, speed, length]))


@pytest.fixture(scope="module")
def carton():
    with gym.make(PROBE, objects=["carton-loaded"]) as env:
        yield env.unwrapped


def heavy_box(folder, mass, **options):
    trimesh.creation.box((0.12, 0.1, 0.08)).export(folder / "box.stl")
    (folder / "box.toml").write_text(f'[box]\nmesh = "box.stl"\nmass = {mass}\nup = "z"\n')
    return gym.make(PROBE, objects=folder / "box.toml", **options).unwrapped


@pytest.mark.parametrize("env_id", [PROBE, FAST])
def test_it_passes_the_gymnasium_checker(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


def test_both_have_the_same_spaces_and_info():
    slow, fast = gym.make(PROBE), gym.make(FAST)
    assert (slow.action_space, slow.observation_space) == (fast.action_space, fast.observation_space)
    infos = []
    for env in (slow, fast):
        env.reset(seed=1)
        observation, *_, info = env.step(push(80))
        assert observation in env.observation_space
        assert observation["measured"]
        assert info["true_sliding_force_n"] == pytest.approx(9.81 * info["true_mass_kg"] * info["true_friction"])
        infos.append({key: np.shape(value) for key, value in info.items()})
    assert infos[0] == infos[1]


@pytest.mark.parametrize("direction", [-170, -90, -30, 20, 90, 140])
def test_it_pushes_the_line_that_was_asked_for_from_any_side(carton, direction):
    carton.reset(seed=0, options={"pose": MIDDLE})
    observation, *_, info = carton.step(push(direction, 0.3, length=0.04))
    touch, end = observation["line"][:4].reshape(2, 2)
    np.testing.assert_allclose(turned(end - touch, -np.radians(direction)), (0.04, 0), atol=1e-5)
    assert info["true_travel_mm"] == pytest.approx(40, abs=3)


def test_it_comes_down_beyond_the_cameras_shadow(carton):
    run_ups = []
    for direction in (90, -90):  # away from the camera, and towards it
        carton.reset(seed=0, options={"pose": (0.6, 0, 0)})
        carton.step(push(direction))
        run_ups.append(carton.last_push.line.contact)
    assert run_ups[0] < 0.02
    assert run_ups[1] > 0.08


def test_the_outline_is_the_boxs_and_keeps_its_place_on_it(carton):
    observation, info = carton.reset(seed=0, options={"pose": MIDDLE})
    centres = []
    for direction, position in ((90, 0.6), (0, -0.5), (170, 0.5), (-80, 0.4), (80, -0.7)):
        centres.append(turned(info["true_centre_of_mass_m"] - observation["pose"][:2], -observation["pose"][2]))
        observation, *_, info = carton.step(push(direction, position))
    assert observation["outline_number"] == 1
    assert np.ptp(centres, axis=0).max() < 0.004
    assert moments(without_repeats(observation["outline"])).area == pytest.approx(0.16 * 0.1, rel=0.1)


def test_an_action_out_of_reach_moves_nothing_and_says_so(carton):
    first, _ = carton.reset(seed=0, options={"pose": (0.7, 0.2, 0)})
    action, time = push(0, length=0.08), carton.world.now()
    for _ in range(2):
        assert not carton.can_push(push(180))
        observation, *_, info = carton.step(push(180))
        assert (observation["measured"], info["put_back"], carton.world.now()) == (0, False, time)
        assert info["failure"]
        assert observation["failure"]
    np.testing.assert_array_equal(observation["pose"], first["pose"])
    assert carton.can_push(action)


def test_a_heavy_object_is_eased_into_its_push_and_a_heavier_one_is_left(tmp_path):
    env = heavy_box(tmp_path, 3.0)
    env.reset(seed=0, options={"pose": (0.6, 0, 0)})
    observation, *_ = env.step(push(0, speed=0.1))
    assert 0 < observation["force_phases"][3] < 2
    lever = Robot.named().tip_in_last_link(0.22)[2]
    force = env.last_push.force
    assert lever * np.convolve(force.trace[force.times > 0, 0], np.ones(4) / 4).max() < 6

    env = heavy_box(tmp_path, 8.0)
    env.reset(seed=0, options={"pose": (0.6, 0, 0)})
    observation, *_, info = env.step(push(0))
    assert (info["failure"], observation["measured"]) == ("object too heavy", 0)
    assert info["true_forward_mm"] < 5


def test_without_force_an_object_that_does_not_follow_stops_the_push(tmp_path, monkeypatch):
    monkeypatch.setattr("pushsense.envs.perception.flow.MotionWatch.moved", lambda *_: 0.0)
    env = heavy_box(tmp_path, 1.0, senses=["look"])
    env.reset(seed=0, options={"pose": (0.6, 0, 0)})
    observation, *_, info = env.step(push(90))
    assert not observation["measured"]
    assert info["true_travel_mm"] < 10


def test_friction_wanders_about_its_mean(tmp_path):
    env = heavy_box(tmp_path, 1.0)
    shares = []
    for seed in range(12):
        env.reset(seed=seed, options={"pose": (0.6, 0, 0)})
        observation, *_, info = env.step(push(90, speed=0.08))
        weight = 9.81 + observation["force_phases"][2]
        shares.append(observation["force"][0] / weight / info["true_friction"])
    assert np.mean(shares) == pytest.approx(1, abs=0.04)
    assert 0.015 < np.std(shares) < 0.07


def test_containers_hold_their_loads_anywhere_inside():
    containers = draw_containers(2000, np.random.default_rng(0))
    edges = np.roll(containers.corners, -1, axis=1) - containers.corners
    to_load = containers.load[:, None, :2] - containers.corners
    assert (edges[..., 0] * to_load[..., 1] - edges[..., 1] * to_load[..., 0] >= 0).all()
    assert 0.1 <= containers.mass.min() < 0.11 < 2.9 < containers.mass.max() <= 3
    assert np.linalg.norm(containers.centre_of_mass[:, :2], axis=1).max() > 0.05


def test_the_vector_env_pushes_each_table_by_its_own_action():
    envs = gym.make_vec(FAST, 64)
    envs.reset(seed=0)
    directions = np.linspace(-180, 180, 64)
    observations, *_, infos = envs.step(np.array([push(direction) for direction in directions]))
    assert observations in envs.observation_space
    moved = observations["measured"] == 1
    shifts = turned((observations["pose"] - observations["pose_before"])[:, :2], -np.radians(directions))
    assert moved.mean() > 0.9
    assert shifts[moved, 0].min() > 0.01
    corners = placed(observations["outline"], observations["pose"][:, None])
    assert (corners.min(axis=1) < infos["true_centre_of_mass_m"]).all()
    with pytest.raises(InputError, match="64 rows of 5"):
        envs.step(np.zeros(5))
