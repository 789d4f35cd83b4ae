"""PPO, trained on replayed pushes and entered beside MinEnt. It needs the extra `rl`. From this folder:

pushsense benchmark --policy ppo_policy:Ppo --model effect --shuffles 1 --resamples 0 --no-categories --out out/ppo
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import PPO

from pushsense.agents import Agent, Beliefs, BeliefWrapper, Model

EPISODE_PUSHES = 12  # as in the benchmark's protocol
PUSH_COST = 0.5  # nats; without it, every way to the same confidence earns the same


class Ppo(Agent):
    """The benchmark builds it for each fold, with a model and a replay env that hold the training half alone."""

    steps = 20_000

    def __init__(self, model: Model, env: gym.Env, seed: int | None = None, **options: Any) -> None:
        super().__init__(model, env, seed, **options)
        task = BeliefWrapper(gym.wrappers.TimeLimit(env, EPISODE_PUSHES), model, self.confidence, push_cost=PUSH_COST)
        self.network = PPO("MlpPolicy", task, n_steps=256, learning_rate=1e-3, seed=seed, device="cpu")
        self.network.learn(self.steps)

    def costs(self, beliefs: Beliefs) -> NDArray:
        """(episodes, actions): 0 for the action that the network chooses, and 1 for the others."""
        chosen, _ = self.network.predict(beliefs.posterior.astype(np.float32))
        return np.arange(len(self.actions)) != chosen[:, None]
