"""What is believed of any object before it is pushed."""

from functools import cache

import numpy as np
import scipy  # its stats are slow to load, and so load on first use
from scipy.spatial import ConvexHull

from ...envs.common.arrays import Array
from ...envs.mechanics.polygons import moments
from ...envs.mechanics.pushing import USUAL_FRICTION, support_radius

# The columns of a particle. The last three are logarithms.
CENTRE = slice(0, 2)  # of mass, in the outline's frame
SUPPORT, FINGER_FRICTION, ERROR_SCALE = 2, 3, 4  # the first is a factor on the support radius of a flat base

# The centre is anywhere up to about this share of the way to the outline, and seldom beyond.
USUAL_REACH, STEEPNESS = 0.68, 10
FLAT_BASES, FLAT_SPREAD, FEET_SPREAD = 0.7, 0.1, 0.55  # most things stand on a flat base, and the rest on feet
FINGER, FINGER_SPREAD = 0.38, 0.55
ERROR_SPREAD = 0.35
FRICTION, FRICTION_SPREAD = USUAL_FRICTION, 0.4  # against the table
LIGHTEST, HEAVIEST = 0.01, 20.0  # kg, even in the logarithm


class Prior:
    """Over particles (n, 5), for an object that bears somewhere within this outline (corners, 2)."""

    def __init__(self, outline: Array) -> None:
        _, self.centroid, self.radius = moments(outline)
        self._bounds = outline.min(axis=0), outline.max(axis=0)
        sides = ConvexHull(outline - self.centroid).equations
        self._gauges = sides[:, :2] / -sides[:, 2:]

    def log_density(self, particles: Array) -> Array:
        """(n,), up to a constant."""
        reach = ((particles[:, CENTRE] - self.centroid) @ self._gauges.T).max(axis=1)
        support = particles[:, SUPPORT]
        return (
            np.where(reach < 1, -np.log1p((reach / USUAL_REACH) ** STEEPNESS), -np.inf)
            + np.logaddexp(
                np.log(FLAT_BASES) + log_normal(support, FLAT_SPREAD),
                np.log(1 - FLAT_BASES) + log_normal(support, FEET_SPREAD),
            )
            + log_normal(particles[:, FINGER_FRICTION] - np.log(FINGER), FINGER_SPREAD)
            + log_normal(particles[:, ERROR_SCALE], ERROR_SPREAD)
        )

    def draw(self, count: int) -> tuple[Array, Array]:
        """Evenly spread particles, and their log weights."""
        even, normal = _evenly_spread(count)
        low, high = self._bounds
        support = normal[:, 0] * np.where(even[:, 5] < FLAT_BASES, FLAT_SPREAD, FEET_SPREAD)
        finger, error = np.log(FINGER) + FINGER_SPREAD * normal[:, 1], ERROR_SPREAD * normal[:, 2]
        particles = np.column_stack([low + even[:, :2] * (high - low), support, finger, error])
        # The other columns come from the prior itself, so only the centre needs a weight.
        only_centres = np.column_stack([particles[:, CENTRE], np.zeros((count, 3))])
        return particles, self.log_density(only_centres)

    def support_radii(self, particles: Array) -> Array:
        return support_radius(self.radius, particles[:, CENTRE] - self.centroid) * np.exp(particles[:, SUPPORT])


@cache
def _evenly_spread(count: int) -> tuple[Array, Array]:
    """Points (count, 6) in the unit cube, and three of their columns as normal numbers."""
    even = scipy.stats.qmc.Halton(6, rng=0).random(count)
    return even, scipy.stats.norm.ppf(even[:, 2:5])


def log_normal(values: Array, spread: Array | float) -> Array:
    """The log density, up to a constant."""
    return -0.5 * (values / spread) ** 2 - np.log(spread)
