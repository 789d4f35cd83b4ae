import warnings

import gymnasium as gym
import pytest
from scipy.stats import entropy

from pushsense.agents import BeliefWrapper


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
