"""How far pushes stray from the closed-form mechanics. docs/inside.md says how the figures were measured."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array


class ModelErrors(NamedTuple):
    """Scales of Student's t errors. The first six are of one push, and the last three stay however many are made.

    Attributes:
        turn: Of the turn times the outline's radius of gyration, as a share of the push's length.
        aside: Of the motion across the push, likewise.
        pose: Metres that are added to both.
        force_angle: Radians.
        force: A share of it.
        inertia: A share of the force that speeds the object up.
        centre: Of the centre of mass, as a share of the radius of gyration.
        sliding_force: A share of it.
        mass: A share of it.
    """

    turn: float
    aside: float
    pose: float
    force_angle: float
    force: float
    inertia: float
    centre: float
    sliding_force: float
    mass: float

    def of_motion(self, length: Array | float) -> tuple[Array, Array]:
        """In metres: of the turn at the radius of gyration, and of the motion across the push."""
        return np.hypot(self.pose, self.turn * length), np.hypot(self.pose, self.aside * length)

    def of_steps(self, paces: Array, steps: Array | float, force: Array | float) -> Array:
        """In newtons: of the sum of the force's two steps. `paces` is the sum of the first and the last.

        It grows where the object turns, since inertia then steers it, which the mechanics leaves out.
        """
        turning = 2 - paces.clip(max=2)
        return self.inertia * (1 + 2 * turning) * np.hypot(steps, force) / np.sqrt(2)


DEGREES_OF_FREEDOM = 4
BULLET = ModelErrors(0.04, 0.025, 0.0004, 0.05, 0.05, 0.06, 0.036, 0.025, 0.02)
"""`Probe-v0`, through its camera."""
HARDWARE = ModelErrors(0.065, 0.05, 0.0004, 0.085, 0.07, 0.15, 0.08, 0.07, 0.12)
"""A hardware env: for each, the larger of what the twin and the recorded real pushes show."""
REAL = ModelErrors(0.065, 0.05, 0.0003, 0.085, 0.07, 0.15, 0.08, 0.07, 0.1)
"""Recorded real pushes. None of them shows mass, so those two figures are assumptions."""
