"""Combines each push's estimate of one number, for every particle at once, so that a stray push counts for little."""

from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from ...envs.mechanics.errors import DEGREES_OF_FREEDOM

REWEIGHTINGS = 4


class Pooled(NamedTuple):
    """Each is (particles,)."""

    mean: Array
    weight: Array  # its inverse variance; 0 where nothing is known
    log_agreement: Array  # how well the estimates agree on one number, whose logarithm has a flat prior


def pool(estimates: Array, weights: Array) -> Pooled:
    """Estimates (pushes, particles) with Student's t errors, whose scales are the inverse roots of the weights.

    The likeliest value is found by iteratively reweighted least squares. That starts from the median, since an error
    is a share of its own estimate, and so one that is far too low would hold a weighted mean to itself.
    """
    is_felt = weights.any(axis=1)
    mean = np.median(estimates[is_felt], axis=0) if is_felt.any() else np.zeros(estimates.shape[1])
    for _ in range(REWEIGHTINGS):
        trusted = weights / _misfits(estimates - mean, weights)
        mean = (trusted * estimates).sum(axis=0) / trusted.sum(axis=0).clip(min=1e-300)
    misfits = _misfits(estimates - mean, weights)
    weight = (weights / misfits).sum(axis=0)
    sharpness = np.log(np.maximum(weight * mean.clip(min=0) ** 2, 1)) / 2
    return Pooled(mean, weight, -(DEGREES_OF_FREEDOM + 1) / 2 * np.log(misfits).sum(axis=0) - sharpness)


def _misfits(errors: Array, weights: Array) -> Array:
    return 1 + weights * errors**2 / DEGREES_OF_FREEDOM
