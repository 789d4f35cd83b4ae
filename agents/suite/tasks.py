"""The suite's tasks. Each fixes the env, the model and the baselines, so that only the policy differs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...envs import PushLog
from ..mechanics.belief import PropertyBelief
from ..mechanics.estimates import Estimate
from ..mechanics.model import MechanicsModel
from ..models.effect import EffectModel
from ..models.model import Model
from ..policies.agent import Agent, Random
from ..policies.baselines import FixedSequence, Oracle
from ..policies.learned import Learned
from ..policies.min_ent import Lookahead, MinEnt

Policy = Callable[..., Agent]
"""Makes an agent from a model, an env and a `seed`."""

RIGHT, CENTRE, MASS, FRICTION = "Right (%)", "Centre of mass (mm)", "Mass (%)", "Friction (%)"
ACROSS_AND_ALONG = ((270, 0), (0, 0), (90, 0), (180, -0.5))


@dataclass(frozen=True)
class Task:
    """`best_sequence` is as benchmarks/figures/find_sequences.py finds it, on other data than the tests."""

    title: str
    env_id: str
    env_options: dict[str, Any]
    best_sequence: tuple[Any, ...]
    training_log: Callable[[], PushLog] | None = None  # none where the mechanics are the model

    @property
    def names_objects(self) -> bool:
        return self.training_log is not None

    def model(self) -> Model:
        return EffectModel.fit(self.training_log()) if self.training_log else MechanicsModel()

    def baselines(self) -> dict[str, Policy]:
        fixed = partial(FixedSequence, sequence=self.best_sequence)
        policies: dict[str, Policy] = {
            "Random": Random,
            "FixedSequence": fixed,
            "MinEnt": MinEnt,
            "Lookahead": Lookahead,
        }
        return policies | ({} if self.names_objects else {"Learned": Learned}) | {"Oracle": Oracle}


TASKS = {
    "paper": Task("Naming the paper's 16 objects, blind", "pushsense/Push-v0", {}, (5, 5, 5, 5), PushLog.builtin),
    "look-alikes": Task(
        "Naming twelve look-alikes, with the arm's joints as the force sensor",
        "pushsense/Push-v0",
        {"objects": "look-alikes", "senses": ["look", "force"], "force_sensor": "joints"},
        (8, 7, 7, 8),
        PushLog.look_alikes,
    ),
    "inside": Task("What is inside a container, with a wrist sensor", "pushsense/Probe-v0", {}, ACROSS_AND_ALONG),
    "inside-joints": Task(
        "What is inside a container, with the arm's joints as the force sensor",
        "pushsense/Probe-v0",
        {"force_sensor": "joints"},
        ACROSS_AND_ALONG,
    ),
}


def judge(belief: Any, info: dict[str, Any]) -> dict[str, float]:
    """Whether the name is right, or each property's error. A belief that declines to answer is judged all the same."""
    if not isinstance(belief, PropertyBelief):
        return {RIGHT: float(belief.best == info["object"])}
    centre, mass, friction = (
        Estimate.of(belief.draws(name)).value for name in ("centre_of_mass_m", "mass_kg", "friction")
    )
    return {
        CENTRE: 1000 * float(np.linalg.norm(centre - info["true_centre_of_mass_m"])),
        MASS: 100 * abs(np.log(mass / info["true_mass_kg"])),
        FRICTION: 100 * abs(np.log(friction / info["true_friction"])),
    }
