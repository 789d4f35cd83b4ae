"""An agent: a belief, and a policy that scores actions."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np

from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.common.validation import require_between
from ..belief import Beliefs, Prior
from ..binding import bind
from ..models.model import Model
from .failures import Failures, may_be_tried


class Agent(ABC):
    """Chooses pushes on one env, and keeps the belief that they lead to. A policy is a subclass that defines `costs`.

    Args:
        model: Gives the likelihoods. Its columns are matched to the env's by name.
        env: One pushsense env, wrapped or not. The agent reads its actions and settings, and never steps it.
        seed: Seeds `rng`.
        prior: Weights by class; uniform by default. Classes left out get none, and the key `None` is `unknown`.
        confidence: `done` turns true once the leading class has this probability.
        target: For a `MechanicsModel` with free pushes: the one property that matters, such as `mass_kg`.
        precision: `done` then turns true once half the width of that one's interval is this, in its units. By default,
            that takes 5 mm for the centre of mass and 10% for the others.

    Attributes:
        actions: (actions, action columns): what it chooses among, in the model's columns and units. On a continuous
            env they are a grid.
        belief: The `Belief` of the current episode or, with free pushes, its `PropertyBelief`.
        rng: The generator for the policy's random choices.

    Raises:
        InputError: The env is a vector env, lacks one of the model's effects, offers an action outside the trained
            range, or has other push settings than the model. Or the prior or the confidence is invalid.
    """

    def __init__(
        self,
        model: Model,
        env: gym.Env,
        seed: int | None = None,
        prior: Prior | None = None,
        confidence: float = 0.9,
        *,
        target: str | None = None,
        precision: float | None = None,
    ) -> None:
        require_between("confidence", confidence, 0, 1)
        self.confidence = confidence
        self.binding = bind(model, env, target, precision)
        self.model = self.binding.model
        self.actions = self.binding.candidates
        self.rng = np.random.default_rng(seed)
        self.belief = self.binding.new_belief(prior)
        self._coming_prior: Prior | None = None
        self._failures = Failures(episodes=1, actions=len(self.actions))

    @abstractmethod
    def costs(self, beliefs: Beliefs) -> Array:
        """Scores each action. The lowest is taken.

        Args:
            beliefs: Those of one episode or, in a study, of many at once.

        Returns:
            (episodes, actions): a number for each row of `self.actions`.
        """

    def reset(self, prior: Prior | None = None) -> None:
        """Forgets the episode, its first look too. So call it before `observe` gets the observation of `env.reset`.

        Args:
            prior: For the coming episode alone, as from a vision model of your own. By default, the agent's.

        Raises:
            InputError: The prior is invalid. The belief is unchanged.
        """
        self.belief.reset(prior)
        self._coming_prior = None if prior is None else dict(prior)
        self._failures.clear()

    def act(self) -> Any:
        """The next action, for `env.step`: an index or, on a continuous env, an array with values in [-1, 1]."""
        [costs] = self._usable_costs(self.belief, self._failures.counts)
        return self.binding.command(self.belief, costs)

    def observe(self, observation: dict[str, Any]) -> None:
        """Updates the belief with an observation from `env.step`.

        One from `env.reset` clears the belief and takes the first look, so `done` may be true before any push.
        """
        if "pushes" in observation and not np.any(observation["pushes"]):
            self.reset(self._coming_prior)
        else:
            self._failures.record(0, *self.binding.tell(self.belief, observation))
        self._coming_prior = None
        self.binding.look_ahead(self.belief, observation)

    @property
    def done(self) -> bool:
        """Whether the belief has reached `confidence` or, with free pushes, `precision`."""
        return self.binding.is_done(self.belief, self.confidence)

    def choose(self, beliefs: Beliefs, failures: Array) -> Array:
        """Each episode's cheapest action, passing over those that keep failing.

        Args:
            beliefs: As for `costs`.
            failures: (episodes, actions): how many times running each action has told the belief nothing.

        Returns:
            (episodes,): indices into `self.actions`.

        Raises:
            InputError: `costs` gave NaN, or the wrong shape.
        """
        return self._usable_costs(beliefs, failures).argmin(axis=1)

    def _usable_costs(self, beliefs: Beliefs, failures: Array) -> Array:
        costs = np.asarray(self.costs(beliefs), dtype=float)
        has_nan = np.isnan(costs).any()
        if costs.shape != failures.shape or has_nan:
            given = f"{costs.shape} with NaN" if has_nan else costs.shape
            raise InputError(
                f"{type(self).__name__}.costs must give numbers of shape (episodes, actions), here {failures.shape}. "
                f"It gave {given}."
            )
        finite_costs = np.nan_to_num(costs)  # so that an infinite cost still beats an action that has to wait
        return np.where(may_be_tried(failures), finite_costs, np.inf)


class Random(Agent):
    """Takes any action with equal chance. Its arguments are those of `Agent`."""

    def costs(self, beliefs: Beliefs) -> Array:
        """Uniform random numbers (episodes, actions)."""
        return self.rng.random((beliefs.episodes, len(self.actions)))
