"""Records pushes in the simulator."""

import hashlib
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from ..arrays import Array
from ..catalogue import read_catalogue
from ..errors import InputError, require_known
from ..parallel import Workers
from ..task.spaces import ACTIONS
from .push_log import PushLog
from .recorder import Recorder

ENV_ID = "pushsense/Push-v0"
DECIMALS = 3  # of effects: far below the sensor's noise

Planner = Callable[[PushLog | None, Sequence[str], np.random.Generator], list[tuple[str, Array]]]
"""From the log so far and the objects, the next round: one object and ten action indices for each episode."""


def explore_randomly(_: PushLog | None, names: Sequence[str], rng: np.random.Generator) -> list[tuple[str, Array]]:
    """Each object once, with each action once, in random order."""
    return [(name, rng.permutation(len(ACTIONS))) for name in names]


@dataclass(frozen=True)
class Episode:
    number: int
    name: str
    actions: Array
    seed: int
    run: str
    env_options: Mapping[str, Any]


def collect(
    path: str | Path,
    repeats: int = 10,
    *,
    seed: int = 0,
    only: Sequence[str] = (),
    planner: Planner = explore_randomly,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
    **env_options: Any,
) -> PushLog:
    """Records `repeats` rounds of ten pushes for each object into a CSV file, and returns the log.

    Other keywords go to the env. If the file holds the start of the same run, it is continued.
    """
    if repeats < 1 or seed < 0:
        raise InputError(f"repeats must be at least 1 and seed at least 0, not {repeats} and {seed}.")
    if env_options.get("objects") is not None:
        env_options["objects"] = str(Path(env_options["objects"]).resolve())
    catalogue = read_catalogue(env_options.get("objects"))
    require_known("object", only, catalogue)
    names = [name for name in catalogue if name in only or not only]
    specs = [(name, replace(catalogue[name], mesh=_digest(Path(catalogue[name].mesh).read_bytes()))) for name in names]
    run = "run-" + _digest(repr((ENV_ID, seed, planner.__name__, specs, _changed(env_options))).encode())
    adaptive = planner is not explore_randomly

    def episodes_of(round_: int, log: PushLog | None) -> list[Episode]:
        rng = np.random.default_rng([seed, round_])
        plan = enumerate(planner(log, names, rng), start=round_ * len(names))
        return [Episode(n, name, actions, int(rng.integers(2**62)), run, env_options) for n, (name, actions) in plan]

    with (
        Recorder(Path(path), run, len(ACTIONS)) as recorder,
        Workers(workers, cluster) as pool,
        tqdm(total=repeats * len(names) * len(ACTIONS), unit="push", disable=not progress) as bar,
    ):
        bar.update(min(recorder.episodes * len(ACTIONS), bar.total))
        while (done := recorder.episodes // len(names)) < repeats:
            log = PushLog.read(path)[: done * len(names) * len(ACTIONS)] if adaptive and done else None
            rounds = [done] if adaptive else range(done, repeats)
            due = (e for round_ in rounds for e in episodes_of(round_, log) if e.number >= recorder.episodes)
            for episode in pool.map(run_episode, due):
                recorder.append(episode)
                bar.update(len(episode))
    return PushLog.read(path)


def run_episode(episode: Episode) -> PushLog:
    env = shared_env(episode.env_options)
    env.reset(seed=episode.seed, options={"object": episode.name})
    observations, *_, infos = zip(*map(env.step, episode.actions), strict=True)
    count = len(observations)
    extra = {
        "episode": [episode.number] * count,
        "push": range(1, count + 1),
        "failure": [info["failure"] for info in infos],
        "env": [ENV_ID] * count,
        **({"randomize": [json.dumps(wide)] * count} if (wide := episode.env_options.get("randomize")) else {}),
        "run": [episode.run] * count,
    }
    return PushLog(
        np.full(count, episode.name),
        np.array([seen["action"] for seen in observations]),
        np.array(
            [seen["effect"].round(DECIMALS) if seen["measured"] else seen["effect"] * np.nan for seen in observations]
        ),
        env.action_names,
        env.effect_names,
        {name: np.array(column, dtype=str) for name, column in extra.items()},
        env.settings,
    )


_this_thread = threading.local()


def shared_env(options: Mapping[str, Any]) -> Any:
    """A simulator that this thread keeps between jobs. A seeded reset makes it as good as new."""
    key = repr(options), read_catalogue(options.get("objects"))
    if getattr(_this_thread, "key", None) != key:
        _this_thread.env, _this_thread.key = gym.make(ENV_ID, **options).unwrapped, key
    return _this_thread.env


def _changed(env_options: Mapping[str, Any]) -> str:
    """The options that differ from the env's defaults, apart from the catalogue's place."""
    defaults = {"facing": False, "push": None, "noise": 1.0, "camera_lag": 0.0, "randomize": False}
    changed = {k: v for k, v in env_options.items() if k != "objects" and v != defaults.get(k) and v != {}}
    return json.dumps(changed, sort_keys=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
