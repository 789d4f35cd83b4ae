"""`BeliefWrapper` on a vector env."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from scipy.special import entr

from ..envs import InputError
from ..envs.common.arrays import Array
from ..envs.common.validation import require_between
from ..envs.logs.replay import ReplayVectorEnv
from ..envs.task.spaces import Observation
from .belief import Belief, Beliefs, Prior
from .binding import Binding, bind
from .mechanics.belief import SUMMARY_SIZE, PropertyBelief
from .mechanics.binding import ProbeBinding
from .models.model import Model
from .plain_data import from_plain_data

MOST_COST = 1e6  # nats
DESCRIBING = ("actions", "action_names", "effect_names", "settings", "senses", "force_error", "on_hardware")


def summary_space(belief: Belief | PropertyBelief) -> gym.spaces.Box:
    if isinstance(belief, PropertyBelief):
        return gym.spaces.Box(-np.inf, np.inf, (SUMMARY_SIZE,), np.float32)
    return gym.spaces.Box(0, 1, belief.summary.shape, np.float32)


class VectorBeliefWrapper(VectorWrapper):
    """What `BeliefWrapper` gives for a vector env. Its arguments are the same."""

    def __init__(
        self,
        env: VectorEnv,
        model: Model | str,
        confidence: float = 0.9,
        prior: Prior | None = None,
        push_cost: float = 0.0,
    ) -> None:
        super().__init__(env)
        require_between("confidence", confidence, 0, 1)
        require_between("push_cost", push_cost, 0, MOST_COST)
        single = _one_of(env)
        if env.metadata.get("autoreset_mode") != AutoresetMode.NEXT_STEP or env.metadata.get("moves_an_arm"):
            raise InputError("BeliefWrapper takes simulated vector envs that restart on the next step. Wrap each env.")
        binding = bind(from_plain_data(model), single)
        self._episodes: _Naming | _Probing
        if isinstance(binding, ProbeBinding):
            self._episodes = _Probing(binding, env.num_envs, prior)
        else:
            self._episodes = _Naming(binding, env, prior)
        self.confidence, self.push_cost = confidence, push_cost
        self.single_observation_space = summary_space(binding.new_belief(prior))
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)
        self._terminated, self._truncated = np.zeros((2, env.num_envs), bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        restarting = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        observations, infos = self.env.reset(seed=seed, options=options and dict(options))
        self._episodes.restart(restarting, observations)
        self._terminated, self._truncated = self._terminated & ~restarting, self._truncated & ~restarting
        self._entropies = self._episodes.entropies()
        return self._episodes.summaries(), infos

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        observations, _, _, truncated, infos = self.env.step(actions)
        restarting = self._terminated | self._truncated
        self._episodes.push(~restarting, observations, infos)
        # The env has restarted what it truncated, but knows nothing of what the belief ended.
        if (ended_here := self._terminated & ~self._truncated).any():
            observations, first_infos = self.env.reset(options={"reset_mask": ended_here})
            infos = {key: _merged(ended_here, first_infos.get(key, old), old) for key, old in infos.items()}
        if restarting.any():
            self._episodes.restart(restarting, observations)

        before, self._entropies = self._entropies, self._episodes.entropies()
        rewards = np.where(restarting, 0, before - self._entropies - self.push_cost)
        self._terminated = self._episodes.are_sure(self.confidence) & ~restarting
        self._truncated = truncated & ~restarting
        return self._episodes.summaries(), rewards, self._terminated.copy(), self._truncated.copy(), infos


def _one_of(env: VectorEnv) -> Any:
    """What a binding reads of a single env."""
    base: Any = env.unwrapped
    try:
        values = {
            name: base.get_attr(name)[0] if hasattr(base, "get_attr") else getattr(base, name) for name in DESCRIBING
        }
    except AttributeError as error:
        raise InputError("BeliefWrapper needs pushsense envs.") from error
    single = SimpleNamespace(**values, action_space=env.single_action_space)
    single.unwrapped = single
    return single


def _merged(mask: Array, chosen: Any, others: Any) -> Any:
    if isinstance(others, dict):
        return others
    return np.where(mask.reshape(-1, *[1] * (others.ndim - 1)), chosen, others)


class _Naming:
    """All the beliefs over names, in one array operation."""

    def __init__(self, binding: Binding, env: VectorEnv, prior: Prior | None) -> None:
        self._binding = binding
        self._beliefs = Beliefs(binding.model, env.num_envs, prior)
        # A replay meets the same pushes again and again, so each is weighed once.
        self._weighed: Array | None = None
        if isinstance(env, ReplayVectorEnv) and not binding.model.context_names:
            self._weighed = binding.model.weigh(binding.read_many(env.every_row()))

    def restart(self, mask: Array, observations: Observation) -> None:
        self._beliefs.forget(mask)
        self._binding.look_at_many(self._beliefs, observations, mask)

    def push(self, mask: Array, observations: Observation, infos: dict[str, Any]) -> None:
        """The beliefs outside the mask are about to be forgotten, so they may take anything."""
        beliefs, pushes = self._beliefs, self._binding.read_many(observations)
        beliefs.see(pushes.looks)
        if self._weighed is None:
            log_likelihoods = beliefs.model.weigh(replace(pushes, context=beliefs.context))
        else:
            log_likelihoods = self._weighed[infos["row"]]
        beliefs.update(pushes.actions, pushes.effects, pushes.measured, pushes.endings, log_likelihoods)
        self._binding.look_at_many(beliefs, observations, np.ones_like(mask))

    def summaries(self) -> Array:
        return self._beliefs.posterior.astype(np.float32)

    def entropies(self) -> Array:
        return entr(self._beliefs.posterior).sum(axis=1)

    def are_sure(self, confidence: float) -> Array:
        return self._beliefs.posterior.max(axis=1) >= confidence


class _Probing:
    """Beliefs about properties. Each has particles of its own, so they are updated in turn."""

    def __init__(self, binding: ProbeBinding, count: int, prior: Prior | None) -> None:
        self._binding = binding
        self._beliefs = [binding.new_belief(prior) for _ in range(count)]

    def restart(self, mask: Array, observations: Observation) -> None:
        for row in np.flatnonzero(mask):
            self._beliefs[row].reset()
            self._binding.look_ahead(self._beliefs[row], {key: values[row] for key, values in observations.items()})

    def push(self, mask: Array, observations: Observation, infos: dict[str, Any]) -> None:
        for row in np.flatnonzero(mask):
            self._binding.tell(self._beliefs[row], {key: values[row] for key, values in observations.items()})

    def summaries(self) -> Array:
        return np.array([belief.summary for belief in self._beliefs], np.float32)

    def entropies(self) -> Array:
        return np.array([belief.entropy for belief in self._beliefs])

    def are_sure(self, confidence: float) -> Array:
        return np.array([self._binding.is_done(belief, confidence) for belief in self._beliefs])
