"""Joins an agent that has a `MechanicsModel` to an env with free pushes."""

from typing import Any

import gymnasium as gym
import numpy as np

from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.common.validation import require_between
from ...envs.mechanics import errors
from ...envs.mechanics.polygons import turned
from ...envs.probe import spaces
from ...envs.task.spaces import Observation
from .belief import DOES_NOT_FIT, ROLLS, PropertyBelief
from .choice import CANDIDATES, IMAGINED, ends_outside, expected_entropy
from .model import MechanicsModel

# Half the width of an interval at which the agent is done: metres for the centre of mass, and otherwise a share.
CENTRE_PRECISION, RELATIVE_PRECISION = 0.005, 0.1
AROUND_TRUTH = 0.5  # of the belief's spread: how widely an oracle imagines the centre


def has_free_pushes(env: gym.Env) -> bool:
    return getattr(env.unwrapped, "action_names", ()) == spaces.ACTION_NAMES


class ProbeBinding:
    """As `Binding`. The candidates are low, long and brisk pushes from twelve directions, at seven positions each."""

    def __init__(self, model: MechanicsModel, env: gym.Env, target: str | None, precision: float | None) -> None:
        base: Any = env.unwrapped
        self._env = base
        feels = "force" in self._env.senses
        if target is not None:
            require_known("property", [target], spaces.PROPERTIES)
            if not feels and target != "centre_of_mass_m":
                raise InputError(f"No push tells {target} without the sense of force.")
        if precision is not None:
            if target is None:
                raise InputError("A precision is in the units of one property. Name that as the target.")
            require_between("precision", precision, 1e-9, 1e3)
        everything = ("centre_of_mass_m", "mass_kg", "friction") if feels else ("centre_of_mass_m",)
        self._targets = everything if target is None else (target,)
        self._precision = precision
        self._force_error = self._env.force_error if feels else np.inf
        self.model, self.candidates = model, CANDIDATES

    def new_belief(self, prior: Any) -> PropertyBelief:
        model_errors = errors.HARDWARE if self._env.on_hardware else errors.BULLET
        belief = PropertyBelief(model_errors, self._env.settings["tip_radius_m"])
        belief.reset(prior)
        return belief

    def tell(self, belief: PropertyBelief, observation: Observation) -> tuple[Array, bool]:
        """Gives the belief a push. Returns a mask of the candidates that are like it, and whether it was news."""
        belief.observe(observation)
        is_like = np.isclose(self.candidates[:, 0], observation["action"][0], atol=1)
        return is_like, bool(observation["measured"])

    def look_ahead(self, belief: PropertyBelief, observation: Observation) -> None:
        if not np.any(observation["pushes"]):
            if not observation["outline"].any():
                raise InputError("The camera sees no whole object. Stand one near home, and reset the env.")
            belief.observe(observation)

    def expected_entropy(self, belief: PropertyBelief, depth: int = 1, centre: Array | None = None) -> Array:
        """(1, candidates). With a `centre` (2,) in the arm's frame, pushes are imagined on objects around that."""
        bodies = belief.likely_bodies(IMAGINED)
        if centre is not None:
            local = turned(centre - belief.pose[:2], -belief.pose[2])
            bodies = bodies._replace(centres=local + AROUND_TRUTH * (bodies.centres - bodies.centres.mean(axis=0)))
        return expected_entropy(belief, bodies, self.candidates, self._targets, self._force_error, depth)[None]

    def command(self, belief: PropertyBelief, costs: Array) -> Array:
        """The cheapest push that the arm can make, among those that leave the object in the zone or nearest to it."""
        order = np.lexsort([costs, ends_outside(belief, self.candidates, self._env.zone), np.isinf(costs)])
        commands = spaces.as_command(self.candidates[order])
        return next((command for command in commands if self._env.can_push(command)), commands[0])

    def is_done(self, belief: PropertyBelief, confidence: float) -> bool:
        """Whether every target is known well enough, or no push will tell more."""
        if belief.problem in (ROLLS, DOES_NOT_FIT):
            return True
        return bool(belief.readings) and all(self._is_precise(belief, name) for name in self._targets)

    def _is_precise(self, belief: PropertyBelief, name: str) -> bool:
        value, low, high, _ = belief.estimate(name)
        usual = CENTRE_PRECISION if name == "centre_of_mass_m" else RELATIVE_PRECISION * value
        return bool(np.all((high - low) / 2 <= (self._precision or usual)))
