"""Finding out about an object, as a reinforcement-learning task."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from ..envs.common.arrays import Array
from ..envs.common.validation import require_between
from .belief import Prior
from .binding import bind
from .models.model import Model
from .plain_data import as_plain_data, from_plain_data
from .vector_wrapper import MOST_COST, VectorBeliefWrapper, summary_space


class BeliefWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Observes the belief, rewards the information gained in nats, and ends once the belief is sure.

    The observation is a vector in float32: the probability of each of `model.classes`, then that of `unknown` if
    the model has it. With a `MechanicsModel` and free pushes, it is `PropertyBelief.summary`.

    The reward is the fall in the belief's entropy, less `push_cost`. The falls add up to about the same in every
    episode that ends sure, so it is the cost that makes a policy learn to be quick.

    On a vector env it gives a vector env, in which an episode that has ended restarts on the next step.

    Args:
        env: A simulated, replayed or real pushsense env, or a vector env of either of the first two.
        model: Gives the likelihoods. The env's `spec` holds a built-in kind as text, so that Minari can save it.
        confidence: The episode terminates once the leading class has this probability. With free pushes, it does when
            an agent would be `done`.
        prior: Weights by class; uniform by default.
        push_cost: Nats that each push costs.

    Attributes:
        belief: The current `Belief` or `PropertyBelief`.

    Raises:
        InputError: The env does not suit the model, as for an `Agent`, or another argument is invalid.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **options: Any) -> Any:
        return VectorBeliefWrapper(env, *arguments, **options) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(
        self,
        env: gym.Env,
        model: Model | str,
        confidence: float = 0.9,
        prior: Prior | None = None,
        push_cost: float = 0.0,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self,
            model=as_plain_data(model),
            confidence=confidence,
            prior=prior,
            push_cost=push_cost,
            _disable_deepcopy=True,
        )
        gym.Wrapper.__init__(self, env)
        require_between("confidence", confidence, 0, 1)
        require_between("push_cost", push_cost, 0, MOST_COST)
        self._binding = bind(from_plain_data(model), env)
        self.belief = self._binding.new_belief(prior)
        self.confidence, self.push_cost = confidence, push_cost
        self.observation_space = summary_space(self.belief)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts an episode, and observes the prior, after the first look if there is one."""
        observation, info = self.env.reset(seed=seed, options=options)
        self.belief.reset()
        self._binding.look_ahead(self.belief, observation)
        return self.belief.summary.astype(np.float32), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Makes one push, and observes the belief after it."""
        observation, _, _, truncated, info = self.env.step(action)
        entropy_before = self.belief.entropy
        self._binding.tell(self.belief, observation)
        self._binding.look_ahead(self.belief, observation)
        reward = entropy_before - self.belief.entropy - self.push_cost
        terminated = self._binding.is_done(self.belief, self.confidence)
        return self.belief.summary.astype(np.float32), reward, terminated, truncated, info
