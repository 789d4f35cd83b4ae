"""From particles to estimates with intervals, which allow for the errors of the model that no pushes average out."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy  # its stats are slow to load, and so load on first use

from ...envs.common.arrays import Array
from ...envs.mechanics.pushing import GRAVITY
from . import prior
from .posterior import Posterior

COVERAGE = 0.9
DRAWS = 2048


class Estimate(NamedTuple):
    """A property, with an interval that holds the truth 90% of the time. For a place, each is (2,): x and y.

    Attributes:
        value: The posterior median. It is NaN, as are the bounds, for an object that cannot be estimated.
        low: Of the interval.
        high: Of the interval.
        note: Why it cannot be estimated, or why this is only the prior; otherwise empty.
    """

    value: float | Array
    low: float | Array
    high: float | Array
    note: str = ""

    @classmethod
    def of(cls, draws: Array, note: str = "") -> "Estimate":
        """From equally likely draws (n,) or (n, 2)."""
        value, low, high = np.quantile(draws, [0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2], axis=0)
        return cls(value, low, high, note) if draws.ndim > 1 else cls(float(value), float(low), float(high), note)


def draw_centres(posterior: Posterior) -> Array:
    """(DRAWS, 2), in the outline's frame."""
    bodies, rows = posterior.bodies, posterior.resample(DRAWS)
    lasting = posterior.errors.centre * posterior.prior.radius * bool(posterior.pushes)
    return bodies.centres[rows] + lasting * bodies.error_scales[rows, None].clip(min=1) * _normal()[:, :2]


def draw_loads(posterior: Posterior) -> dict[str, Array]:
    """The mass, the friction and the sliding force (DRAWS,), by their public names."""
    rows, errors = posterior.resample(DRAWS), posterior.errors
    friction = prior.FRICTION * np.exp(prior.FRICTION_SPREAD * _normal()[:, 2])
    force, mass = posterior.sliding_force, posterior.mass
    if not force.weight.any():
        masses = prior.LIGHTEST * (prior.HEAVIEST / prior.LIGHTEST) ** scipy.special.ndtr(_normal()[:, 3])
        return {"mass_kg": masses, "friction": friction, "sliding_force_n": friction * masses * GRAVITY}

    mean = force.mean[rows]
    forces = mean + _normal()[:, 3] * np.hypot(force.weight[rows] ** -0.5, errors.sliding_force * mean)
    forces = np.maximum(abs(forces), friction * prior.LIGHTEST * GRAVITY)
    masses = forces / (friction * GRAVITY)
    if mass.weight.any():
        # Each draw of the prior's friction implies a mass, which the inertia then weighs.
        mean = mass.mean[rows]
        spread = np.hypot(mass.weight[rows] ** -0.5, errors.mass * mean)
        friction, masses, forces = _given_inertia(forces, mean, spread)
    return {"mass_kg": masses, "friction": friction, "sliding_force_n": forces}


def _given_inertia(forces: Array, mean: Array, spread: Array) -> tuple[Array, Array, Array]:
    """Importance sampling: half the masses are proposed by the inertia, and half by the prior's friction."""
    by_friction = forces / (prior.FRICTION * GRAVITY)
    masses = by_friction * np.exp(prior.FRICTION_SPREAD * _normal()[:, 2])
    masses[::2] = np.maximum(mean + spread * _normal()[:, 4], 1e-9)[::2]
    likelihood = prior.log_normal(masses - mean, spread)
    expected = prior.log_normal(np.log(masses / by_friction), prior.FRICTION_SPREAD) - np.log(masses)
    log_weights = likelihood + expected - np.logaddexp(likelihood, expected)
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    rows = np.searchsorted(cumulative, cumulative[-1] * (np.arange(DRAWS) + 0.5) / DRAWS)
    return (forces / (masses * GRAVITY))[rows], masses[rows], forces[rows]


@cache
def _normal() -> Array:
    """Evenly spread standard normal numbers (DRAWS, 5)."""
    return scipy.special.ndtri(scipy.stats.qmc.Sobol(5, rng=0).random(DRAWS))
