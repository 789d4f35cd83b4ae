"""Friction that wanders across a table. During one real push in Zhou's data, the force wanders by about 5%."""

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled

SPREAD = 0.05  # the standard deviation of the factor, whose mean over the table is 1
WAVES = 6
WAVELENGTHS = (0.04, 0.3)  # m, even in the logarithm: an assumption, from a push's length to an object's size


def draw_waves(count: int, rng: np.random.Generator) -> Array:
    """For this many tables (count, WAVES, 3): each wave's radians per metre along x and y, and its phase."""
    shortest, longest = np.log(WAVELENGTHS)
    numbers = 2 * np.pi / np.exp(rng.uniform(shortest, longest, (count, WAVES)))
    angles, phases = rng.uniform(0, 2 * np.pi, (2, count, WAVES))
    return np.stack([numbers * np.cos(angles), numbers * np.sin(angles), phases], axis=-1)


@compiled()
def friction_factor(waves: Array, x: float, y: float) -> float:
    """At one place on a table with these waves (WAVES, 3)."""
    return 1 + SPREAD * np.sqrt(2 / WAVES) * np.sin(waves[:, 0] * x + waves[:, 1] * y + waves[:, 2]).sum()
