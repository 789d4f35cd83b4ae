"""Trains a policy on ProbeFast-v0 by PPO, to enter in the suite on Probe-v0. From this folder:

python learn_to_probe.py
pushsense suite --task inside --policy learn_to_probe:Mine
"""

import json
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from pushsense.agents import BeliefWrapper, Learned, MechanicsModel
from pushsense.agents.policies.learned import COMMANDS, FEATURES, features
from pushsense.envs.task.settings import TIP_RADIUS

WEIGHTS = Path("learned.json")
ENVS, PUSHES = 96, 4
PUSH_COST = 0.2  # nats
DISCOUNT, CLIP, CURIOSITY, EPOCHS = 0.6, 0.2, 0.01, 8


class Mine(Learned):
    """The suite makes a policy from a model, an env and a seed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, weights=WEIGHTS, **options)


def network(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))


def play(envs: Any, actor: nn.Module) -> list[torch.Tensor]:
    """One episode in each env. For each push: the features, the action, its log probability, and the return."""
    summaries, _ = envs.reset()
    is_running, steps = np.ones(ENVS, bool), []
    for _ in range(PUSHES):
        described = torch.from_numpy(features(summaries, envs.unwrapped.zone, TIP_RADIUS))
        policy = torch.distributions.Categorical(logits=actor(described)[..., 0].detach())
        actions = policy.sample()
        summaries, rewards, terminated, *_ = envs.step(COMMANDS[actions])
        steps.append(
            [
                described,
                actions,
                policy.log_prob(actions),
                torch.tensor(rewards * is_running).float(),
                torch.tensor(is_running),
            ]
        )
        is_running = is_running & ~terminated
    described, actions, log_probabilities, returns, counts = map(torch.stack, zip(*steps, strict=True))
    for push in reversed(range(PUSHES - 1)):
        returns[push] += DISCOUNT * returns[push + 1]
    return [values[counts] for values in (described, actions, log_probabilities, returns)]


def train(rounds: int) -> None:
    torch.manual_seed(0)
    envs = BeliefWrapper(gym.make_vec("pushsense/ProbeFast-v0", ENVS), MechanicsModel(), push_cost=PUSH_COST)  # type: ignore[arg-type]
    envs.reset(seed=0)
    actor, critic = network(FEATURES), network(FEATURES)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 5e-3)
    for number in range(1, rounds + 1):
        described, actions, old_log_probabilities, returns = play(envs, actor)
        advantages = returns - critic(described.mean(1))[:, 0].detach()
        advantages = (advantages - advantages.mean()) / advantages.std()
        for _ in range(EPOCHS):
            policy = torch.distributions.Categorical(logits=actor(described)[..., 0])
            ratios = (policy.log_prob(actions) - old_log_probabilities).exp()
            gain = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
            misfit = (critic(described.mean(1))[:, 0] - returns) ** 2
            optimiser.zero_grad()
            (misfit - gain - CURIOSITY * policy.entropy()).mean().backward()
            optimiser.step()
        print(f"Round {number}: a return of {returns[:ENVS].mean():.2f} nats", flush=True)
    layers = [layer for layer in actor if isinstance(layer, nn.Linear)]
    WEIGHTS.write_text(json.dumps([(layer.weight.tolist(), layer.bias.tolist()) for layer in layers]))


if __name__ == "__main__":
    train(rounds=int(sys.argv[1]) if sys.argv[1:] else 60)
