import warnings
from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import entropy

from pushsense.agents import BeliefWrapper, EffectModel, MechanicsModel
from pushsense.envs import InputError, PushLog


@pytest.mark.parametrize("name", ["pushsense/Push-v0", "pushsense/Replay-v0"])
def test_passes_the_stable_baselines_checker(model, name):
    from stable_baselines3.common.env_checker import check_env

    with BeliefWrapper(gym.make(name), model) as env, warnings.catch_warnings(action="error"):
        check_env(env)


def test_rewards_add_up_to_the_information_gained_and_it_ends_at_the_confidence(model):
    env = BeliefWrapper(gym.make("pushsense/Replay-v0"), model, confidence=0.97)
    start, _ = env.reset(seed=0, options={"object": "box-tea"})
    belief, total, ended = start, 0, False
    while not ended:
        assert belief.max() < 0.97
        belief, reward, ended, truncated, _ = env.step(env.belief.measured.size % 10)
        total += reward
        assert not truncated
    assert belief.max() >= 0.97
    assert total == pytest.approx(entropy(start) - entropy(belief), abs=1e-5)
    assert env.reset()[0].tolist() == start.tolist()


def alone(wrapper, observations):
    """What one `BeliefWrapper` makes of each of these observations in turn, on an env that only repeats them."""
    inner = wrapper.env
    inner.reset = lambda **_: (observations[0], {})
    steps = [(wrapper.reset()[0], 0, False)]
    for observation in observations[1:]:
        inner.step = lambda _, observation=observation: (observation, 0, False, False, {})
        steps.append(wrapper.step(0)[:3])
    return steps


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
@pytest.mark.parametrize("task", ["blind", "look-alikes", "inside"])
def test_a_vector_env_gives_each_episode_what_a_single_one_would(model, mode, task):
    name, options = "pushsense/Replay-v0", {}
    if task == "look-alikes":
        options = {"log": PushLog.look_alikes(), "senses": ("look", "force")}
        model = EffectModel.fit(options["log"])
    elif task == "inside":
        name, model = "pushsense/ProbeFast-v0", MechanicsModel()
    inner = gym.make_vec(name, 3, mode, max_episode_steps=4, **options)
    envs, latest = BeliefWrapper(inner, model, push_cost=0.25), []

    def noting(call, *arguments, **named):
        result = call(*arguments, **named)
        latest[:] = [{key: values[row].copy() for key, values in result[0].items()} for row in range(3)]
        return result

    inner.reset, inner.step = partial(noting, inner.reset), partial(noting, inner.step)

    envs.action_space.seed(0)
    summaries, _ = envs.reset(seed=0)
    episodes = [[(latest[row], summaries[row], 0, False)] for row in range(3)]
    ended, finished = np.zeros(3, bool), []
    for _ in range(16):
        summaries, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
        assert summaries in envs.observation_space
        for row in range(3):
            if ended[row]:
                finished.append(episodes[row])
                episodes[row] = []
            episodes[row].append((latest[row], summaries[row], rewards[row], terminated[row]))
        ended = terminated | truncated

    assert len(finished) >= 9
    assert task != "blind" or len({len(episode) for episode in finished}) > 1
    single = BeliefWrapper(gym.make(name, **options).unwrapped, model, push_cost=0.25)
    for episode in finished:
        observations = [step[0] for step in episode]
        assert [each["pushes"].item() for each in observations] == list(range(len(episode)))
        for (_, *ours), theirs in zip(episode, alone(single, observations), strict=True):
            assert np.hstack(ours) == pytest.approx(np.hstack(theirs), abs=1e-5)


def test_each_push_has_its_cost(model):
    rewards = []
    for cost in (0, 0.5):
        env = BeliefWrapper(gym.make("pushsense/Replay-v0"), model, push_cost=cost)
        env.reset(seed=0)
        rewards.append(env.step(0)[1])
    assert rewards[0] - rewards[1] == pytest.approx(0.5)
    with pytest.raises(InputError, match="push_cost"):
        BeliefWrapper(gym.make_vec("pushsense/Replay-v0", 2), model, push_cost=-1)


def test_a_vector_env_may_replay_real_pushes(model, log):
    recorded = replace(log, extra={"env": np.full(len(log), "pushsense/PushHardware-v0")})
    summaries, _ = BeliefWrapper(gym.make_vec("pushsense/Replay-v0", 2, log=recorded), model).reset(seed=0)
    assert summaries.sum(axis=1) == pytest.approx(1)
