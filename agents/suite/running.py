"""Plays the suite."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from threadpoolctl import threadpool_limits

from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.common.names import Names, as_names
from ...envs.common.parallel import Workers
from ...envs.common.validation import require_between
from ..models.model import Model
from ..policies.agent import Agent
from ..policies.baselines import Oracle
from ..study.intervals import Score
from ..study.tracks import require_subclasses
from .tasks import RIGHT, TASKS, Policy, Task, judge

FIRST_TEST_SEED = 9_000_000  # train on any seeds below
EPISODES, PUSHES = 96, 4
MOST_EPISODES, MOST_PUSHES = 100_000, 30
EPISODES_IN_A_JOB = 16


@dataclass(frozen=True)
class Entry:
    """One policy's results on one task.

    Attributes:
        scores: By name, each with a `value` (pushes,) after each push, and the `low` and `high` of a 95% interval.
            Subtracting two policies' gives their paired difference.
        seconds: The median time that it took to choose a push.
    """

    scores: dict[str, Score]
    seconds: float


@dataclass(frozen=True)
class Suite:
    """What `run_suite` found: `suite.entries["inside"]["MinEnt"]` is an `Entry`."""

    entries: dict[str, dict[str, Entry]]
    episodes: int
    pushes: int
    fast: bool


def run_suite(
    policies: Sequence[type[Agent]] = (),
    tasks: Names = (),
    *,
    episodes: int = EPISODES,
    pushes: int = PUSHES,
    fast: bool = False,
    baselines: Names | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Suite:
    """Plays each policy and the baselines in the simulator. All meet the same objects, placements and frictions.

    Args:
        policies: Subclasses of `Agent`. Each is made as `Policy(model, env, seed=...)`, and never sees `info`.
        tasks: Any of `paper`, `look-alikes`, `inside` and `inside-joints`; all by default.
        episodes: For each task and policy, up to 100,000.
        pushes: In each episode, up to 30.
        fast: Play `inside` alone, on `ProbeFast-v0`.
        baselines: The names of those to play; all by default.
        workers: Processes to use; all cores by default. The scores do not depend on it.
        cluster: The address of a Dask scheduler that runs the jobs instead.
        progress: Whether to show a progress bar on a terminal.

    Raises:
        InputError: A name is unknown, a number is out of range, or a policy is no `Agent` or does not suit a task.
    """
    require_between("episodes", episodes, 2, MOST_EPISODES)
    require_between("pushes", pushes, 1, MOST_PUSHES)
    require_subclasses("policy", Agent, policies)
    chosen = _tasks(as_names(tasks), fast)
    if baselines is not None:
        require_known("baseline", as_names(baselines), TASKS["inside"].baselines())
    rounds = [range(first, min(first + EPISODES_IN_A_JOB, episodes)) for first in range(0, episodes, EPISODES_IN_A_JOB)]
    jobs: dict[tuple[str, str], list[_Job]] = {}
    for name, task in chosen.items():
        model = task.model()
        for policy_name, policy in _players(task, policies, baselines).items():
            jobs[name, policy_name] = [_Job(task, model, policy, numbers, pushes) for numbers in rounds]

    # Every policy's first round comes first, so that one which does not suit a task is refused early.
    order = list(product(range(len(rounds)), jobs))
    with Workers(workers, cluster) as pool:
        played = dict(
            zip(order, pool.run([jobs[key][number] for number, key in order], "round", progress), strict=True)
        )
    entries: dict[str, dict[str, Entry]] = {name: {} for name in chosen}
    for key in jobs:
        task_name, policy_name = key
        entries[task_name][policy_name] = _entry(
            [each for number in range(len(rounds)) for each in played[number, key]]
        )
    return Suite(entries, episodes, pushes, fast)


def _tasks(names: list[str], fast: bool) -> dict[str, Task]:
    require_known("task", names, TASKS)
    if not fast:
        return {name: TASKS[name] for name in names or TASKS}
    if set(names) - {"inside"}:
        raise InputError("Only the task inside has a fast env.")
    return {"inside": replace(TASKS["inside"], env_id="pushsense/ProbeFast-v0")}


def _players(task: Task, policies: Sequence[type[Agent]], baselines: Names | None) -> dict[str, Policy]:
    usual = task.baselines()
    players = {name: policy for name, policy in usual.items() if baselines is None or name in as_names(baselines)}
    for policy in policies:
        if usual.get(policy.__name__, policy) is not policy:
            raise InputError(f"{policy.__name__} is the name of a baseline. Give your class another.")
        players[policy.__name__] = policy
    if not players:
        raise InputError("No policy is left to play. Learned is only for the tasks inside and inside-joints.")
    return players


@dataclass(frozen=True)
class _Episode:
    stratum: int  # its object's number
    scores: list[dict[str, float]]  # after each push
    seconds: list[float]  # that each choice took


@dataclass(frozen=True)
class _Job:
    task: Task
    model: Model
    policy: Policy
    numbers: range  # of its episodes
    pushes: int

    def __call__(self) -> list[_Episode]:
        with threadpool_limits(1), gym.make(self.task.env_id, **self.task.env_options) as env:
            agent = self.policy(self.model, env, seed=self.numbers[0])
            episodes = [self._play(agent, env, number) for number in self.numbers]
        return episodes

    def _play(self, agent: Agent, env: gym.Env, number: int) -> _Episode:
        objects = env.get_wrapper_attr("objects")
        stratum = number % len(objects)
        options = {"object": objects[stratum]} if self.task.names_objects else None
        observation, info = env.reset(seed=FIRST_TEST_SEED + number, options=options)
        agent.observe(observation)
        episode = _Episode(stratum, [], [])
        for _ in range(self.pushes):
            if isinstance(agent, Oracle):
                agent.reveal(info)
            started = time.perf_counter()
            action = agent.act()
            episode.seconds.append(time.perf_counter() - started)
            observation, *_, info = env.step(action)
            agent.observe(observation)
            episode.scores.append(judge(agent.belief, info))
        return episode


def _entry(episodes: list[_Episode]) -> Entry:
    strata = np.array([episode.stratum for episode in episodes])
    scores: dict[str, Any] = {}
    for name in episodes[0].scores[0]:
        outcomes: Array = np.array([[after[name] for after in episode.scores] for episode in episodes])
        scores[name] = Score.of_episodes(outcomes, strata, is_share=name == RIGHT)
    return Entry(scores, float(np.median([episode.seconds for episode in episodes])))
