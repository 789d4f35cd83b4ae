"""Scores with 95% intervals: how far each could be from its mean over fresh data of the same size.

A replayed score has two errors. One comes from the splits and the draws, and shows as the scatter between shuffles.
The other comes from the recorded pushes themselves, and is found by a multiplier bootstrap: each push gets a random
weight, and the score changes as it would if episodes met that push so much more often. Within one shuffle that change
is partly the luck of the draws. But luck differs between shuffles, so the covariance between them leaves it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ...envs.common.arrays import Array

COVERAGE = 0.95
# A push also counts through the model that it trains, which weights on the test pushes do not show. This factor on
# the variance takes the two roles to count alike. benchmarks/figures/measure_intervals.py checks it on fresh logs.
TRAINING = 2.0


@dataclass(frozen=True)
class Score:
    """A score with its uncertainty. Subtracting two from one study gives their paired difference.

    Attributes:
        value: The score: one number, or (pushes,).
        by_shuffle: (shuffles, ...): the score of each.
        changes: (resamples, shuffles, ...): how each of those changes when the data is resampled.
        trials: For a share, how many independent things it rests on, and otherwise 0.
    """

    value: Array
    by_shuffle: Array
    changes: Array
    trials: int = 0

    @classmethod
    def of_episodes(cls, outcomes: Array, strata: Array, is_share: bool = False) -> "Score":
        """The mean of independent outcomes (episodes, ...), of which each stratum (episodes,) has a fixed number."""
        value = mean_of(outcomes)
        counts = np.bincount(strata)[strata].reshape(-1, *[1] * (outcomes.ndim - 1))
        if counts.min() == 1:
            strata, counts = np.zeros_like(strata), np.full_like(counts, len(strata))
        changes = influences(outcomes, strata) * np.sqrt(len(outcomes) * counts / np.maximum(counts - 1, 1))
        return cls(value, value[None], changes[:, None], count_known(outcomes) * is_share)

    @classmethod
    def of_shuffles(cls, parts: Sequence["Score"]) -> "Score":
        by_shuffle = np.concatenate([part.by_shuffle for part in parts])
        changes = np.hstack([part.changes for part in parts])
        return cls(mean_of(by_shuffle), by_shuffle, changes, max(part.trials for part in parts))

    @property
    def low(self) -> Array:
        """Of the interval, shaped as `value`; NaN without resamples."""
        return self._interval()[0]

    @property
    def high(self) -> Array:
        """Likewise. That of a share never passes 1."""
        return self._interval()[1]

    @property
    def margin(self) -> Array:
        """Half the width of the interval. Near 0 or 1, a share is not in the middle of it."""
        return (self.high - self.low) / 2

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.value - other.value, self.by_shuffle - other.by_shuffle, self.changes - other.changes)

    def _interval(self) -> tuple[Array, Array]:
        if len(self.changes) < 2:
            return self.value * np.nan, self.value * np.nan
        quantile = student_quantile(len(self.changes))
        if not self.trials:
            margin = quantile * np.sqrt(self._variance())
            return self.value - margin, self.value + margin
        pull = quantile**2 / self.trials  # Wilson's interval, which is not empty where every trial agrees
        middle = (self.value + pull / 2) / (1 + pull)
        margin = quantile * np.sqrt(self._variance() + pull / (4 * self.trials)) / (1 + pull)
        return np.clip(middle - margin, 0, self.value), np.clip(middle + margin, self.value, 1)

    def _variance(self) -> Array:
        shuffles = len(self.by_shuffle)
        squares = (self.changes**2).sum(axis=1)
        if shuffles == 1:
            return squares.mean(axis=0)
        covariance = (self.changes.sum(axis=1) ** 2 - squares).mean(axis=0) / (shuffles * (shuffles - 1))
        scatter = mean_of((self.by_shuffle - self.value) ** 2) / (shuffles - 1)
        return np.maximum(covariance, 0) + scatter


def student_quantile(samples: int) -> float:
    """Standard errors in half of a 95% interval, where the standard error comes from this many samples."""
    return stdtrit(samples - 1, (1 + COVERAGE) / 2)


def mean_of(outcomes: Array) -> Array:
    """Over the first axis, of those that are not NaN. It is NaN if all are."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(outcomes, axis=0, dtype=float) / np.isfinite(outcomes).sum(axis=0))


def count_known(outcomes: Array) -> int:
    """Of outcomes (episodes, ...), how many are not NaN."""
    return int(np.isfinite(outcomes).sum(axis=0).min())


def influences(outcomes: Array, strata: Array) -> Array:
    """(episodes, ...): what each outcome adds to the mean of all, beyond what is usual in its stratum."""
    deviations = np.zeros(outcomes.shape)
    for stratum in np.unique(strata):
        own = outcomes[strata == stratum]
        deviations[strata == stratum] = own - mean_of(own)
    return np.nan_to_num(deviations) / np.maximum(np.isfinite(outcomes).sum(axis=0), 1)
