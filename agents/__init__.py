"""Models, beliefs and policies that name an object from the effects of actions on it.

A *model* is a set of hypotheses, a *belief* weighs them by the pushes so far, and a *policy* scores the actions that
might come next. They follow "A sensorimotor learning framework for object categorization"
(doi 10.1109/TAMD.2015.2463728), to which the numbers of sections and equations here refer.
"""

from typing import TYPE_CHECKING, Any

from .active import explore_actively
from .belief import Belief, Beliefs
from .mechanics.belief import PredictedMotion, PropertyBelief
from .mechanics.estimates import Estimate
from .mechanics.model import MechanicsModel
from .models.adaptation import SimulationFit
from .models.effect import EffectModel
from .models.hypotheses import Hypotheses
from .models.ingredients import Ingredients
from .models.latent import LatentModel
from .models.model import Model
from .models.paper import PaperModel
from .models.pushes import Pushes
from .play import Step, play_episode
from .policies.agent import Agent, Random
from .policies.baselines import FixedSequence, Oracle
from .policies.learned import Learned
from .policies.min_ent import Lookahead, MinEnt
from .study.benchmark import Study, benchmark
from .study.categories import Categories, categorize
from .study.protocol import Protocol
from .suite.running import Suite, run_suite
from .wrapper import BeliefWrapper

if TYPE_CHECKING:
    from .affordance import GRLVQ, SRNG, AffordanceModel

__all__ = [
    "GRLVQ",
    "SRNG",
    "AffordanceModel",
    "Agent",
    "Belief",
    "BeliefWrapper",
    "Beliefs",
    "Categories",
    "EffectModel",
    "Estimate",
    "FixedSequence",
    "Hypotheses",
    "Ingredients",
    "LatentModel",
    "Learned",
    "Lookahead",
    "MechanicsModel",
    "MinEnt",
    "Model",
    "Oracle",
    "PaperModel",
    "PredictedMotion",
    "PropertyBelief",
    "Protocol",
    "Pushes",
    "Random",
    "SimulationFit",
    "Step",
    "Study",
    "Suite",
    "benchmark",
    "categorize",
    "explore_actively",
    "play_episode",
    "run_suite",
]


def __getattr__(name: str) -> Any:
    if name not in ("GRLVQ", "SRNG", "AffordanceModel"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import affordance  # on demand, as scikit-learn is slow to load

    return getattr(affordance, name)
