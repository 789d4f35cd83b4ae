"""Policies that push where the belief should become surest."""

from typing import Any

import gymnasium as gym
import numpy as np
from scipy.special import softmax

from ...envs.common.arrays import Array
from ...envs.common.validation import require_between
from ..belief import Beliefs
from ..mechanics.belief import PropertyBelief
from ..models.model import Model
from ..models.pushes import group_rows
from .agent import Agent
from .entropy import SAMPLES, EntropyTable, entropy, require_table_fits

# Lookahead's time grows as (beam × outcomes) to the power of depth - 1, which these limits bound.
DEEPEST, WIDEST_BEAM, MOST_OUTCOMES = 3, 10, 100
MOST_SAMPLES = 10**6
MOST_TABLES = 3  # that are kept: one for each side, and one for a side that was not seen
MOST_IMAGINED_WEIGHTS = 2**22  # at once, which bounds memory


class MinEnt(Agent):
    """Takes the action after which the belief has the least expected entropy over the classes.

    This is equation 10 of "A sensorimotor learning framework for object categorization".

    Args:
        model: As for `Agent`.
        env: As for `Agent`.
        seed: Seeds the draws.
        samples: How many effects are drawn for each class and action, to estimate the expectation.
        **options: `prior`, `confidence`, `target` and `precision`, as for `Agent`.

    Raises:
        InputError: As for `Agent`, or classes² × actions × samples is over 300 million.
    """

    _depth = 1

    def __init__(
        self, model: Model, env: gym.Env, seed: int | None = None, *, samples: int = SAMPLES, **options: Any
    ) -> None:
        super().__init__(model, env, seed, **options)
        require_between("samples", samples, 1, MOST_SAMPLES)
        self._samples = samples
        self._tables: dict[bytes, EntropyTable] = {}
        if isinstance(self.belief, PropertyBelief):
            return
        if self.model.context_names:  # the first is not known yet, and a look may leave nothing to decide
            classes, components = self.model.hypotheses.class_mixing.shape
            require_table_fits(classes, len(self.actions), samples, components)
        else:
            self._enter(self.belief.context[0])

    def costs(self, beliefs: Beliefs) -> Array:
        """The expected entropy (episodes, actions) after each action, in nats."""
        if isinstance(beliefs, PropertyBelief):
            return self.binding.expected_entropy(beliefs, self._depth)
        costs = np.empty((len(beliefs.context), len(self.actions)))
        _, group_of_episode = group_rows(np.nan_to_num(beliefs.context, nan=np.inf))
        for group in range(group_of_episode.max() + 1):
            rows = group_of_episode == group
            self._enter(beliefs.context[rows.argmax()])
            costs[rows] = self._costs(beliefs.log_weights[rows])
        return costs

    def _enter(self, context: Array) -> None:
        """Takes up the table of this context, whose outcomes are drawn when it is first met."""
        key = np.nan_to_num(context, nan=np.inf).tobytes()
        if key not in self._tables:
            if len(self._tables) == MOST_TABLES:
                del self._tables[next(iter(self._tables))]
            self._tables[key] = EntropyTable(self.model, self.actions, context, self._samples, self.rng)
        self._table = self._tables[key]

    def _costs(self, log_weights: Array) -> Array:
        return self._table.expected_entropy(softmax(log_weights, axis=1))


class Lookahead(MinEnt):
    """Takes the first push of the plan with the least expected entropy after `depth` pushes.

    Later pushes of a plan adapt to what earlier ones show. With free pushes they do not, and the depth is 2.

    Args:
        model: As for `Agent`.
        env: As for `Agent`.
        seed: Seeds the draws.
        depth: The pushes in a plan: 2 or 3.
        beam: How many of the best actions are followed at each level, from 1 to 10.
        outcomes: How many effects are imagined for each of those, from 1 to 100.
        **options: `samples`, `prior` and `confidence`, as for `MinEnt`.

    Raises:
        InputError: As for `MinEnt`, or an argument is outside its range.
    """

    def __init__(
        self,
        model: Model,
        env: gym.Env,
        seed: int | None = None,
        *,
        depth: int = 2,
        beam: int = 3,
        outcomes: int = 16,
        **options: Any,
    ) -> None:
        super().__init__(model, env, seed, **options)
        require_between("depth", depth, 2, 2 if isinstance(self.belief, PropertyBelief) else DEEPEST)
        require_between("beam", beam, 1, WIDEST_BEAM)
        require_between("outcomes", outcomes, 1, MOST_OUTCOMES)
        self._depth = depth
        self._beam = beam
        self._outcomes = outcomes

    def _costs(self, log_weights: Array) -> Array:
        return self._plan(log_weights, self._depth)

    def _plan(self, log_weights: Array, depth: int) -> Array:
        """The expected entropy (episodes, actions) after plans of `depth` pushes, by their first action.

        An action outside the beam keeps that of one push.
        """
        if depth == 1:
            return super()._costs(log_weights)
        if len(log_weights) > 1 and log_weights.size * self._outcomes > MOST_IMAGINED_WEIGHTS:
            return np.vstack([self._plan(half, depth) for half in np.array_split(log_weights, 2)])
        costs = super()._costs(log_weights)
        hypotheses = self.belief.hypotheses
        episodes = np.arange(len(log_weights))
        weights = softmax(log_weights, axis=1)
        # Systematic sampling, with the same draws for every action.
        quantiles = (np.arange(self._outcomes) + self.rng.random()) / self._outcomes
        for actions in costs.argsort(axis=1)[:, : self._beam].T:
            log_likelihoods = self._table.outcomes(weights, actions, quantiles)
            imagined = hypotheses.update(log_weights[:, None], log_likelihoods).reshape(-1, weights.shape[1])

            # Only the later pushes' gain rests on these few draws; the first push keeps its full estimate.
            before = entropy(hypotheses.by_class(softmax(imagined, axis=1)))
            gains = before - self._plan(imagined, depth - 1).min(axis=1)
            costs[episodes, actions] -= gains.reshape(len(episodes), -1).mean(axis=1).clip(min=0)
        return costs
