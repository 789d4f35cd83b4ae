"""Records pushes in the simulator."""

import hashlib
import json
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym

from ..catalogue import catalogue_path
from ..common.errors import require_known
from ..common.names import Names, as_names
from ..common.parallel import Workers
from ..logs.push_log import SIMULATOR_ID, PushLog
from ..logs.recorder import senses_to_record
from ..logs.rounds import Collection, Episode, Planner, digest_of, explore_randomly
from ..task.actions import PAPER_ACTIONS
from ..task.senses import Senses, as_senses
from .objects import built_in_objects, is_list_of_names, read_objects

# An option that is given with its default makes the same log as one that is left out.
ENV_DEFAULTS = {
    "facing": False,
    "noise": 1.0,
    "camera_lag": 0.0,
    "randomize": False,
    "camera": "kinect",
    "robot": "iiwa14",
    "force_sensor": "wrist",
}


def collect(
    path: str | Path,
    repeats: int = 10,
    *,
    seed: int = 0,
    only: Names = (),
    senses: Senses = (),
    planner: Planner = explore_randomly,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
    **env_options: Any,
) -> PushLog:
    """Records pushes in the simulator into a CSV file, and returns the log.

    If the file holds the start of the same run, that is continued, and objects that it lacks are added to it. The
    result never depends on the workers.

    Args:
        path: The CSV file.
        repeats: Rounds of one episode for each object. An episode takes each of the ten actions once.
        seed: Seeds every episode.
        only: The name or names of the objects to push; all by default.
        senses: Any of `look` and `force`. An existing log keeps those that it has.
        planner: `pushsense.agents.explore_actively` pushes where the model is least sure, instead of evenly.
        workers: Processes to use; all cores by default.
        cluster: The address of a Dask scheduler, to use instead.
        progress: Show a bar, on a terminal.
        env_options: For `PushEnv`, such as `objects`, `facing` or `randomize`.

    Raises:
        InputError: An argument is wrong, or the file holds anything else. The file is unchanged.
        NoReadingError: No push gave a reading. The file keeps its rows.

    Warns:
        FailedPushWarning: Says why some pushes gave no reading.
    """
    from .station import Station  # on demand, as it loads the libraries for meshes

    objects = env_options.pop("objects", None)
    offered = read_objects(objects)
    chosen = as_names(only) or list(offered)
    require_known("object", chosen, offered)
    if is_list_of_names(objects):
        # A list only chooses among the built-in objects, so it makes the same log as `only` does.
        if not set(offered) <= set(read_objects(None)):
            env_options["objects"] = list(built_in_objects())
    elif objects is not None:
        env_options["objects"] = str(catalogue_path(objects).resolve())  # for workers, whose folder may differ
    catalogue = read_objects(env_options.get("objects"))
    names = [name for name in catalogue if name in chosen]
    senses = senses_to_record(Path(path), as_senses(senses))
    if senses:
        env_options["senses"] = senses
    if "force" not in senses:
        env_options.pop("force_sensor", None)
    specs = {name: replace(catalogue[name], mesh=_short_hash(catalogue[name].mesh)) for name in names}
    env_options = _with_whole_paths(env_options)
    station = Station.of(*(env_options.get(name) for name in ("cell", "robot", "camera", "push")))
    settings = station.push.recorded(bool(env_options.get("facing")))
    changed = _changed(env_options, station.summary)

    def digest(run_names: list[str]) -> str:
        of_run = [(name, specs[name]) for name in run_names]
        return digest_of((SIMULATOR_ID, seed, planner.__name__, of_run, changed))

    source = {"env": SIMULATOR_ID}
    if env_options.get("randomize"):
        source["randomize"] = json.dumps(env_options["randomize"])
    collection = Collection(names, PAPER_ACTIONS, seed, planner, senses, source, settings, digest)
    with Workers(workers, cluster) as pool:
        play = partial(pool.map, partial(run_episode, env_options))
        return collection.record(Path(path), repeats, play, progress)


def run_episode(env_options: Mapping[str, Any], episode: Episode) -> PushLog:
    return PushLog.join(list(episode.play(shared_env(env_options))))


_this_thread = threading.local()


def shared_env(options: Mapping[str, Any]) -> Any:
    """A simulator that this thread keeps between jobs. A seeded reset makes it as good as new."""
    key = repr(options), read_objects(options.get("objects")), _modified(options)
    if getattr(_this_thread, "key", None) != key:
        _this_thread.env, _this_thread.key = gym.make(SIMULATOR_ID, **options).unwrapped, key
    return _this_thread.env


def _with_whole_paths(options: dict[str, Any]) -> dict[str, Any]:
    """For workers, whose folder may differ."""
    whole = dict(options)
    if options.get("cell"):
        whole["cell"] = str(Path(options["cell"]).resolve())
    if isinstance(options.get("robot"), Mapping) and "urdf" in options["robot"]:
        whole["robot"] = {**options["robot"], "urdf": str(Path(options["robot"]["urdf"]).resolve())}
    return whole


def _modified(options: Mapping[str, Any]) -> list[int]:
    """When the files of its cell and its arm were last changed."""
    robot = options.get("robot")
    files = [options.get("cell"), robot.get("urdf") if isinstance(robot, Mapping) else None]
    return [Path(file).stat().st_mtime_ns for file in files if file]


def _changed(env_options: Mapping[str, Any], summary: str) -> str:
    """The options that differ from the env's defaults. A file counts by what it says, and not by its place."""
    changed = {}
    for name, value in env_options.items():
        if name != "objects" and value not in (ENV_DEFAULTS.get(name), {}, None):
            is_file = name == "cell" or (name == "robot" and not isinstance(value, str))
            changed[name] = summary if is_file else value
    return json.dumps(changed, sort_keys=True, default=str)


def _short_hash(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:8]
