from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pushsense.envs import InputError, push_along
from pushsense.envs.catalogue import read_catalogue

TEA = read_catalogue()["box-tea"]


def test_a_push_through_the_centre_moves_a_box_straight():
    pose = push_along(TEA, (0, 0, 0), (0, -0.0425, 0.025), (0, -0.0225, 0.025))
    assert pose == pytest.approx((0, 0.02, 0), abs=0.01)
    assert pose.y == pytest.approx(0.02, abs=0.0005)


def test_it_agrees_with_the_arm():
    with gym.make("pushsense/Push-v0", randomize={"friction": 0}, noise=0) as env:
        env.reset(seed=0, options={"object": "box-tea", "pose": (0.6, 0, 0)})
        info = env.step(3)[-1]
    pose = push_along(TEA, (0, 0, 0), (0.028, -0.0425, 0.025), (0.028, 0.0075, 0.025), speed=0.08)
    assert np.degrees(pose.yaw) == pytest.approx(info["true_rotation_deg"], abs=2)
    assert 1000 * pose.y == pytest.approx(info["true_forward_mm"], abs=2)


def test_randomization_varies_what_it_names_and_follows_the_seed():
    def drawn(env, seed):
        env.reset(seed=seed, options={"object": "box-tea"})
        world = env.unwrapped.world
        mass, friction, _, centre = world.tabletop.bullet.getDynamicsInfo(world.tabletop.id, -1)[:4]
        centre = (np.linalg.inv(world.tabletop.pose()) @ [*world.tabletop.state()[0], 1])[0]
        return [mass, friction, centre, world.camera.view.camera.pose[0, 3], world.camera.noise]

    wide, usual = (gym.make("pushsense/Push-v0", randomize=choice) for choice in (True, False))
    assert (np.std([drawn(wide, seed) for seed in range(6)], axis=0) > [0.005, 0.02, 0.001, 0.005, 0.05]).all()
    assert (np.std([drawn(usual, seed) for seed in range(6)], axis=0) < [1e-9, 0.03, 1e-6, 1e-9, 1e-9]).all()
    assert drawn(wide, 1) == drawn(wide, 1)
    seen, *_, info = wide.step(3)
    assert seen["effect"][1] == pytest.approx(info["true_rotation_deg"], abs=3)
    with pytest.raises(InputError, match="Valid: friction"):
        gym.make("pushsense/Push-v0", randomize={"fiction": 0.1})


def test_real_pushes_are_replayed_closely(data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    import mit_pushes

    plates, pushes = mit_pushes.Plates(data / "mit-push", tmp_path), mit_pushes.read(data / "mit-push/pushes.csv")[::70]
    motions = np.array([plates.replay(push) for push in pushes])
    degrees, millimetres, _ = mit_pushes.errors(motions[~np.isin(pushes["object"], mit_pushes.TUNING)])
    assert degrees < 5.6
    assert millimetres < 4.6
    left, right = (plates.push_square_on(("rect1", place, 0)) for place in (-0.6, 0.6))
    assert left[1] < -10 < 10 < right[1]
