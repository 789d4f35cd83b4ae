"""Puts effects on a common scale, so that nothing in a model depends on their units."""

import numpy as np
import scipy  # its stats are slow to load, and so load on first use

from ...envs import PushLog
from ...envs.common.arrays import Array

FARTHEST = 1e9  # standard deviations; squares of more could overflow
DITHER = 0.25  # of an effect's resolution, either way: neighbouring values stay apart
FINE = 1e-3  # standard deviations: a finer resolution needs no dither
WILD = 50  # times the range of the middle 80% of all readings
FEWEST_FOR_A_MEDIAN = 3


def is_wild(log: PushLog) -> Array:
    """(pushes,): readings, such as a sensor's error codes, so far from their class that they would set the scale."""
    wild = np.zeros(len(log), bool)
    low, high = np.quantile(log.effects[log.measured], (0.1, 0.9), axis=0)
    farthest = np.where(high > low, WILD * (high - low), np.inf)
    measured = log.measured
    for label in range(len(log.classes)):
        rows = np.flatnonzero(measured & (log.labels == label))
        if len(rows) >= FEWEST_FOR_A_MEDIAN:
            median = np.quantile(log.effects[rows], 0.5, axis=0, method="lower")
            wild[rows] = (abs(log.effects[rows] - median) > farthest).any(axis=1)
    return wild


class Scaling:
    """Takes the training readings (n, effects). NaN passes through its methods.

    Attributes:
        widest_kernels: (effects,): a bound on a kernel's standard deviation that keeps the two values of a yes-or-no
            effect apart. It is infinite for other effects.
    """

    def __init__(self, readings: Array) -> None:
        self._centre = readings.mean(axis=0)
        deviation = readings.std(axis=0)
        self._scale = np.where(deviation > 0, deviation, 1)
        gaps = [np.diff(np.unique(column)) for column in readings.T]
        self._resolution = np.array([gap.min() if len(gap) else 0 for gap in gaps]) / self._scale
        is_two_valued = np.array([len(gap) == 1 for gap in gaps])
        self.widest_kernels = np.where(is_two_valued, DITHER * self._resolution, np.inf)

    def standardise(self, effects: Array) -> Array:
        return ((effects - self._centre) / self._scale).clip(-FARTHEST, FARTHEST)

    def restore(self, standard: Array) -> Array:
        return standard * self._scale + self._centre

    def log_jacobian(self, standard: Array) -> Array:
        """(n,): what turns the log density of standardised effects (n, effects) into that of the log's units."""
        return ~np.isnan(standard) @ -np.log(self._scale)

    def dequantise(self, standard: Array) -> Array:
        """Spreads tied values, such as those of a yes-or-no effect, so that they have a density."""
        if self._resolution.max() < FINE:
            return standard
        # Halton's points are more even than random ones, whose clumps a narrow kernel would follow.
        even = scipy.stats.qmc.Halton(standard.shape[1], rng=0).random(len(standard))
        return standard + self._resolution * DITHER * (2 * even - 1)
