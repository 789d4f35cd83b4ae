"""What the scripts behind the docs' figures share."""

import csv
import os
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import tomlkit

from pushsense import hardware
from pushsense.agents import MinEnt, Pushes
from pushsense.agents.study.episodes import replay
from pushsense.envs import PushLog, collect
from pushsense.envs.logs.menu import action_menu
from pushsense.envs.logs.sampler import RowSampler

OUT = Path("out/figures")
DATA = Path(os.environ["PUSHSENSE_DATA"]) if os.environ.get("PUSHSENSE_DATA") else None
if DATA is None:
    print("PUSHSENSE_DATA is not set, so figures on real data are left out.", file=sys.stderr)


def simulated(repeats, seed, **options):
    """A log that is kept between runs. Delete `OUT` after changing the simulator."""
    name = "-".join(map(str, ["log", repeats, seed, *sorted(key for key, value in options.items() if value)]))
    return collect(OUT / f"{name}.csv", repeats, seed=seed, **options)


def real_logs():
    return {name: PushLog.read(DATA / "mit-push" / f"{name}.csv") for name in ("square-on", "any-angle") if DATA}


def catalogue(name, tables):
    path = OUT / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomlkit.dumps(tables))
    return str(path.resolve())


def scans():
    with (DATA / "meshes/objects.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {
        each["file"][4:-4]: {"mesh": str(DATA / "meshes" / each["file"]), "mass": float(each["mass_kg"])}
        for each in rows
    }


def calibrated_twin():
    cell = OUT / "twin.toml"
    if not cell.exists():
        cell.write_text(Path("examples/twin.toml").read_text())
        hardware.calibrate(cell, enable_motion=True)
    return cell


def play(model, test, names=None, pushes=12, each=100, policy=MinEnt, seed=0):
    """Episodes on the pushes of `test`, none of which meets a row twice."""
    test, (menu, action_of_row) = test.with_effects(model.effect_names), action_menu(test)
    labels = np.repeat([test.classes.index(name) for name in names or model.classes], each)
    sampler = RowSampler(np.arange(len(test)), test.labels, action_of_row, (len(test.classes), len(menu)))
    sampled_rows = sampler.sample_episodes(labels, pushes, False, np.random.default_rng(seed))
    truth = np.array([(*model.classes, name).index(name) for name in test.classes])[labels]
    agent = policy(model, gym.make("pushsense/Replay-v0", log=test), seed=seed)
    return replay(agent, Pushes.from_log(test), truth, sampled_rows)


def halves(log, seed):
    """Two logs that share each object's pushes with each action evenly."""
    order = np.lexsort([np.random.default_rng(seed).random(len(log)), *log.actions.T, log.labels])
    return log[order[::2]], log[order[1::2]]


def wanted(*parts):
    """The functions that the command line names, or else all."""
    return [part for part in parts if part.__name__ in sys.argv[1:] or not sys.argv[1:]]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def after(values, pushes=(1, 2, 3, 4, 12), form=".0f"):
    """Percentages after some numbers of pushes."""
    return " / ".join(f"{100 * values[push - 1]:{form}}" for push in pushes)


def gaps(episodes):
    return after((episodes.confidence - episodes.right).mean(axis=0), (1, 2, 4, 12), "+z.1f")
