"""Searches for the best fixed sequence of each task of the suite, on other seeds than its tests."""

from copy import deepcopy
from itertools import product

import gymnasium as gym
import numpy as np
from measuring import OUT, row

from pushsense.agents import FixedSequence, MechanicsModel, Pushes
from pushsense.agents.study.episodes import replay
from pushsense.agents.suite.tasks import TASKS, judge
from pushsense.envs import collect
from pushsense.envs.logs.menu import action_menu
from pushsense.envs.logs.sampler import RowSampler

PUSHES = 4
FREE_PUSHES = [*product((0, 90, 180, 270), (-0.5, 0, 0.5)), (45, 0), (135, 0), (90, -0.75), (90, 0.75)]


def for_names(name, repeats):
    """Adds the best push in turn, and then tries every other in each place, on replays of a fresh log."""
    task = TASKS[name]
    log = collect(OUT / f"sequences-{name}.csv", repeats, seed=170, **task.env_options)
    model, env = task.model(), gym.make("pushsense/Replay-v0", log=log, senses=log.senses)
    menu, action_of_row = action_menu(log)
    labels = np.repeat(np.arange(len(log.classes)), 60)
    sampler = RowSampler(np.arange(len(log)), log.labels, action_of_row, (len(log.classes), len(menu)))
    rows = sampler.sample_episodes(labels, PUSHES, False, np.random.default_rng(0))
    recorded = Pushes.from_log(log.with_effects(model.effect_names))

    def merit(sequence):
        played = replay(FixedSequence(model, env, sequence=sequence), recorded, labels, rows)
        return played.true_probability[:, len(sequence) - 1].mean()

    sequence = []
    for place in [*range(PUSHES)] * 2:
        sequence = max(([*sequence[:place], action, *sequence[place + 1 :]] for action in range(len(menu))), key=merit)
    row(name, tuple(sequence), f"{merit(sequence):.3f}")


def for_properties(episodes=120):
    """Adds the best push in turn, on ProbeFast-v0. The best has the least product of the three mean errors."""
    sequence, states = [None] * PUSHES, []
    for seed in range(episodes):
        env = gym.make("pushsense/ProbeFast-v0").unwrapped
        agent = FixedSequence(MechanicsModel(), env, sequence=sequence)
        agent.observe(env.reset(seed=seed)[0])
        states.append((env, agent))

    def tried(place, push):
        sequence[place] = push
        after, errors = deepcopy(states, {id(sequence): sequence}), []
        for env, agent in after:
            observation, *_, info = env.step(agent.act())
            agent.observe(observation)
            errors.append(list(judge(agent.belief, info).values()))
        return np.mean(errors, axis=0), push, after

    for place in range(PUSHES):
        errors, sequence[place], states = min(
            (tried(place, push) for push in FREE_PUSHES), key=lambda each: each[0].prod()
        )
        row("inside", tuple(sequence[: place + 1]), errors.round(1))


if __name__ == "__main__":
    for_properties()
    for_names("paper", 12)
    for_names("look-alikes", 6)
