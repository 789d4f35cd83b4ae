"""A study by cross-validation: models are trained on some recorded pushes, and tested on replays of the others."""

import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from ...envs.common.parallel import Workers
from ...envs.common.progress import progress_bar
from ...envs.logs.replay import ReplayEnv
from ...envs.logs.sampler import NO_ROW
from ..binding import Binding
from ..models.model import Model
from ..models.pushes import Pushes
from .episodes import Episodes, replay, weigh_rows
from .intervals import TRAINING, Score, count_known, influences, mean_of
from .protocol import Fold, Splitter
from .scores import AT_LOOK, NO_SHARES, outcomes
from .tracks import Condition, Track


def replay_tracks(tracks: Sequence[Track], splitter: Splitter, pool: Workers, progress: bool) -> list[Condition]:
    """Every policy on every track."""
    jobs = [job for track in tracks for job in _jobs(track, splitter)]
    shuffles: dict[tuple[str, str], list[_Shuffle]] = defaultdict(list)  # by the names of the track and the policy
    with progress_bar(total=len(tracks) * splitter.protocol.shuffles, unit="run", wanted=progress) as bar:
        for job, by_shuffle in zip(jobs, pool.map(operator.call, jobs), strict=True):
            for by_policy in by_shuffle:
                for policy, shuffle in zip(job.track.policies, by_policy, strict=True):
                    shuffles[job.track.name, policy.__name__].append(shuffle)
            bar.update(len(job.shuffles))

    conditions = []
    for track in tracks:
        for policy in track.policies:
            episodes, scores = zip(*shuffles[track.name, policy.__name__], strict=True)
            joined = {name: Score.of_shuffles([each[name] for each in scores]) for name in scores[0]}
            conditions.append(Condition(track, policy.__name__, Episodes.join(episodes), joined))
    return conditions


class _Shuffle(NamedTuple):
    episodes: Episodes
    scores: dict[str, Score]


@dataclass(frozen=True)
class _Job:
    """Some shuffles of one track, for one worker."""

    track: Track
    splitter: Splitter
    shuffles: Sequence[int]

    def __call__(self) -> list[list[_Shuffle]]:
        """For each shuffle and policy."""
        folds = [fold for shuffle in self.shuffles for fold in self.splitter.folds(shuffle)]
        with self.track.one_thread():
            fitted = self.track.fit(self.splitter, [fold.train for fold in folds])
            by_fold = [self._replay(fold, model, env) for fold, (model, env) in zip(folds, fitted, strict=True)]
            by_shuffle = []
            for its_folds in batched(by_fold, self.splitter.protocol.folds):
                look_rows, by_policy = zip(*its_folds, strict=True)
                parts = zip(*by_policy, strict=True)
                by_shuffle.append([self._score(Episodes.join(each), np.concatenate(look_rows)) for each in parts])
        return by_shuffle

    def _replay(self, fold: Fold, model: Model, training_env: ReplayEnv) -> tuple[Array, list[Episodes]]:
        """The rows of the first looks, and each policy's episodes on the fold's test pushes, with the same draws."""
        log = self.splitter.log.with_effects(model.effect_names)
        labels = np.repeat(np.arange(len(log.classes)), self.splitter.protocol.sequences)
        offered = self.track.offered(self.splitter.menu)
        sampled_rows = self.splitter.sample_rows(fold.test, labels, fold.seed)[:, offered]
        truth = self.track.truth(model, log.classes)[labels]
        recorded = Pushes.from_log(log)
        look_rows = self.splitter.sample_look_rows(fold.test, labels, fold.seed)
        looks = self.splitter.looks_of(look_rows)
        # As each agent will have it, for the senses that the env offers.
        weighed = weigh_rows(Binding(model, training_env).model, recorded, sampled_rows)
        agents = (policy(model, training_env, seed=fold.seed + 1) for policy in self.track.policies)
        return look_rows, [replay(agent, recorded, truth, sampled_rows, looks, weighed) for agent in agents]

    def _score(self, episodes: Episodes, look_rows: Array) -> _Shuffle:
        """Episodes are in order of fold, object and sequence."""
        protocol = self.splitter.protocol
        strata = np.arange(len(look_rows)) // protocol.sequences if protocol.sequences > 1 else episodes.truth
        by_score = outcomes(episodes, protocol.confidence)
        size = len(self.splitter.log) + 1
        rows_met = np.column_stack([np.where(episodes.best_at_look >= 0, look_rows, NO_ROW), episodes.row]) % size
        by_row = {}
        for name, values in by_score.items():
            pulls = np.sqrt(TRAINING) * influences(values, strata)
            by_row[name] = _sum_by_row(pulls, rows_met[:, :1] if name in AT_LOOK else rows_met, size)
        changes = {name: np.empty((protocol.resamples, 1, *values.shape[1:])) for name, values in by_score.items()}
        for number, multipliers in enumerate(self.splitter.multipliers()):
            for name, sums in by_row.items():
                changes[name][number] = sums @ multipliers
        scores = {}
        for name, values in by_score.items():
            mean = mean_of(values)
            trials = 0 if name in NO_SHARES else min(self.splitter.unit_count, count_known(values))
            scores[name] = Score(mean, mean[None], changes[name], trials)
        return _Shuffle(episodes, scores)


def _sum_by_row(pulls: Array, rows_met: Array, size: int) -> Array:
    """For each of `size` rows of the log, the sum of the pulls of the episodes that met it.

    `rows_met` (episodes, steps) starts with the look. Pulls (episodes,) give (size,). Pulls (episodes, pushes) give
    (pushes, size), where each push counts only the rows that were met by then.
    """
    if pulls.ndim == 1:
        return np.bincount(rows_met.ravel(), pulls.repeat(rows_met.shape[1]), size)
    return np.array([_sum_by_row(pull, rows_met[:, : push + 2], size) for push, pull in enumerate(pulls.T)])


def _jobs(track: Track, splitter: Splitter) -> list[_Job]:
    """The track's shuffles in batches."""
    size = max(track.fits_at_once(splitter.log) // splitter.protocol.folds, 1)
    return [_Job(track, splitter, shuffles) for shuffles in batched(range(splitter.protocol.shuffles), size)]
