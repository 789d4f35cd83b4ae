"""Models, beliefs and policies that name an object from the effects of actions on it."""

from typing import TYPE_CHECKING, Any

from .active import explore_actively
from .belief import Belief, Beliefs
from .models.adaptation import SimulationFit
from .models.density import Ingredients
from .models.effect import EffectModel
from .models.model import Model
from .models.paper import PaperModel
from .policies.agent import Agent, Random
from .policies.min_ent import Lookahead, MinEnt
from .study.benchmark import Study, benchmark
from .study.categories import Categories, categorize
from .study.protocol import Protocol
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
    "Ingredients",
    "Lookahead",
    "MinEnt",
    "Model",
    "PaperModel",
    "Protocol",
    "Random",
    "SimulationFit",
    "Study",
    "benchmark",
    "categorize",
    "explore_actively",
]


def __getattr__(name: str) -> Any:
    if name not in ("GRLVQ", "SRNG", "AffordanceModel"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import affordance  # on demand, as scikit-learn is slow to load

    return getattr(affordance, name)
