"""Other libraries' standard calls, on every simulated id."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from moviepy import VideoFileClip

from pushsense.agents import BeliefWrapper, MechanicsModel
from pushsense.envs.wrappers import FilmPushes, RenameAction

IDS = [f"pushsense/{name}-v0" for name in ("Push", "Probe", "ProbeFast", "Replay")]
every_id = pytest.mark.parametrize("name", IDS)


def a_push(env):
    return 3 if isinstance(env.action_space, gym.spaces.Discrete) else np.float32([0.5, 0.4, -0.8, 0.5, 0.5])


def frames_of(folder):
    [video] = folder.glob("*.mp4")
    with VideoFileClip(video) as clip:
        return np.array(list(clip.iter_frames()), int)


@every_id
def test_stable_baselines_makes_its_vector_env_and_learns(name):
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(name, 2, seed=0)
    assert PPO("MultiInputPolicy", envs, n_steps=2, batch_size=4, device="cpu").learn(4).num_timesteps == 4
    assert envs.render().ndim == 3


@every_id
def test_torchrl_collects(name):
    from torchrl.collectors import Collector
    from torchrl.envs import GymEnv, GymWrapper

    assert "effect" in GymEnv(name).reset().keys()  # noqa: SIM118
    collector = Collector(
        GymWrapper(RenameAction(gym.make(name, max_episode_steps=2))), frames_per_batch=3, total_frames=3
    )
    [batch] = list(collector)
    collector.shutdown()
    assert batch["next", "pushes"].ravel().tolist() == [1, 2, 1]
    assert batch["next", "last_action"].abs().sum() > 0


@every_id
@pytest.mark.parametrize("wrapped", ["renamed", "belief"])
@pytest.mark.filterwarnings("ignore::UserWarning")  # of an author and a link
def test_minari_records_and_recovers_a_wrapped_env(name, wrapped, model, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gym.make(name, max_episode_steps=2)
    env = (
        RenameAction(env)
        if wrapped == "renamed"
        else BeliefWrapper(env, MechanicsModel() if "Probe" in name else model)
    )
    recorder = minari.DataCollector(env)
    recorder.reset(seed=0)
    recorded = recorder.step(a_push(env))[0]
    recorder.create_dataset("pushes/test-v0")
    again = minari.load_dataset("pushes/test-v0").recover_environment()
    again.reset(seed=0)
    assert data_equivalence(again.step(a_push(env))[0], recorded)


@every_id
def test_a_video_has_a_new_frame_for_each_push(name, tmp_path):
    with gym.wrappers.RecordVideo(gym.make(name, render_mode="rgb_array"), str(tmp_path / "video")) as env:
        env.reset(seed=0)
        env.step(a_push(env))
    before, after = frames_of(tmp_path / "video")
    assert (abs(after - before).max(axis=2) > 60).sum() > 200


def test_that_frame_shows_the_arm_at_the_object_and_a_film_has_every_moment(tmp_path):
    with FilmPushes(gym.make(IDS[0], render_mode="rgb_array"), str(tmp_path / "video")) as env:
        env.reset(seed=0, options={"object": "box-tea"})
        env.step(3)
        simulator = env.unwrapped
        film, shown, parked = np.array(list(simulator.film()), int), simulator.render(), simulator.picture()
    nearest = abs(film - shown).mean(axis=(1, 2, 3)).argmin()
    assert 0.4 < nearest / len(film) < 0.7
    assert abs(film[nearest] - parked).mean() > 1
    assert len(frames_of(tmp_path / "video")) > len(film) > 100


@every_id
def test_a_saved_state_leads_to_the_same_pushes_here_and_in_another_env(name):
    options = {"randomize": True, "senses": ["force"]} if name == IDS[0] else {}
    env, other = (gym.make(name, **options).unwrapped for _ in range(2))
    env.reset(seed=0)
    env.reset()
    env.step(a_push(env))
    state = env.save_state()
    expected = [env.step(a_push(env))[0] for _ in range(2)]
    env.reset(seed=5)
    for either, saved in ((env, state), (env, state), (other, pickle.loads(pickle.dumps(state)))):
        either.restore_state(saved)
        assert data_equivalence([either.step(a_push(env))[0] for _ in range(2)], expected, exact=True)
