"""Whether a *newcomer*, an object that was left out of training, is taken for its own category."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from ...envs.common.parallel import Workers
from ...envs.logs.replay import ReplayEnv
from ..models.model import Model
from ..models.pushes import Pushes
from ..policies.min_ent import MinEnt
from .episodes import replay
from .protocol import Splitter
from .tracks import Track

EPISODES = 200  # for each newcomer; a share then has a standard error of at most 3.5 points
# Each batch that is left out costs a whole fit, and these two bound the number of fits.
MOST_NEWCOMERS = 32
BATCH_SHARE = 1 / 16  # of the objects that are left out at once, and at least one


def newcomers(
    tracks: Sequence[Track], splitter: Splitter, pool: Workers, progress: bool
) -> dict[str, dict[str, list[float]]]:
    """By track and by newcomer: the share of MinEnt episodes that name its category, after each push."""
    jobs = [
        _Job(track, splitter, batches)
        for track in tracks
        for batches in batched(_batches(track.categories), track.fits_at_once(splitter.log))
    ]
    shares: dict[str, dict[str, list[float]]] = {track.name: {} for track in tracks}
    for job, result in zip(jobs, pool.run(jobs, "batch", progress), strict=True):
        shares[job.track.name] |= result
    return shares


def _batches(category_of: Mapping[str, str]) -> list[list[str]]:
    """The objects that are left out together. A category's members go to different batches, so it is never empty."""
    sizes = Counter(category_of.values())
    eligible = [name for name, category in category_of.items() if sizes[category] > 1]
    eligible.sort(key=lambda name: category_of[name])
    evenly_spaced = np.linspace(0, len(eligible) - 1, min(len(eligible), MOST_NEWCOMERS)).round().astype(int)
    names = [eligible[index] for index in evenly_spaced]
    batch_size = max(int(BATCH_SHARE * len(category_of)), 1)
    count = max(math.ceil(len(names) / batch_size), 2)
    return [names[batch::count] for batch in range(min(count, len(names)))]


@dataclass(frozen=True)
class _Job:
    """Trains without each batch of objects, and replays their pushes."""

    track: Track
    splitter: Splitter
    batches: Sequence[Sequence[str]]

    def __call__(self) -> dict[str, list[float]]:
        rows = self.splitter.rows
        objects = self.splitter.log.objects[rows]
        shares: dict[str, list[float]] = {}
        with self.track.one_thread():
            fitted = self.track.fit(self.splitter, [rows[~np.isin(objects, names)] for names in self.batches])
            for names, (model, env) in zip(self.batches, fitted, strict=True):
                shares |= self._replay(names, model, env)
        return shares

    def _replay(self, names: Sequence[str], model: Model, env: ReplayEnv) -> dict[str, list[float]]:
        log = self.splitter.log.with_effects(model.effect_names)
        rows = self.splitter.rows
        seed = self.splitter.protocol.seed
        labels = np.repeat([log.classes.index(name) for name in names], EPISODES)
        sampled_rows = self.splitter.sample_rows(rows, labels, seed)
        truth = self.track.truth(model, log.classes)[labels]
        looks = self.splitter.looks_of(self.splitter.sample_look_rows(rows, labels, seed))
        episodes = replay(MinEnt(model, env, seed), Pushes.from_log(log), truth, sampled_rows, looks)
        shares = episodes.right.reshape(len(names), EPISODES, -1).mean(axis=1)
        return dict(zip(names, shares.tolist(), strict=True))
