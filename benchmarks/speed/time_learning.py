"""What reinforcement learning and the learned policy cost, in processor time."""

import time

import gymnasium as gym
import numpy as np
from timing import show

from pushsense.agents import BeliefWrapper, EffectModel, Learned, MechanicsModel, MinEnt
from pushsense.envs import PushLog

ENVS = 1024


def step_time(env, steps):
    """For each env's step, with the restarts."""
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(steps)]
    is_single, start = isinstance(env, gym.Env), time.process_time()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if is_single and (terminated or truncated):
            env.reset()
    return (time.process_time() - start) / steps / getattr(env, "num_envs", 1)


def choice_time(policy):
    env, times = gym.make("pushsense/Probe-v0"), []
    agent = policy(MechanicsModel(), env, seed=0)
    for seed in range(8):
        agent.observe(env.reset(seed=seed)[0])
        for _ in range(4):
            start = time.process_time()
            action = agent.act()
            times.append(time.process_time() - start)
            agent.observe(env.step(action)[0])
    return np.median(times)


if __name__ == "__main__":
    model = EffectModel.fit(PushLog.builtin())
    single = step_time(BeliefWrapper(gym.make("pushsense/Replay-v0"), model), 1000)
    many = step_time(BeliefWrapper(gym.make_vec("pushsense/Replay-v0", ENVS), model), 100)
    show("BeliefWrapper over 1,024 replays, a step", many, "one replay", single)
    show("A choice of Learned", choice_time(Learned), "MinEnt", choice_time(MinEnt))
