"""What the pushes so far say about the object: Bayes' rule over a model's hypotheses (equations 4 to 7)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import entr, softmax

from ..envs import InputError, PushRecord
from ..envs.common.arrays import Array
from ..envs.common.errors import require_known
from ..envs.common.names import as_name
from ..envs.common.validation import require_between
from ..envs.task.senses import LOOK_NAMES
from .models.model import Model
from .models.pushes import Pushes
from .models.senses.looks import same_side

Prior = Mapping[Any, float]
"""Weights by name, text or integer. Classes left out get none, and the key `None` stands for an unknown object."""

LARGEST_WEIGHT = 1e300  # in a prior, so that the sum of the weights stays finite


class Beliefs:
    """The beliefs of many episodes that advance together. A policy's `costs` receives one.

    Args:
        model: Gives the hypotheses and the likelihoods.
        episodes: How many there are.
        prior: Weights by class; uniform by default. Classes left out get none, and the key `None` is `unknown`.

    Attributes:
        hypotheses: The model's.
        log_weights: (episodes, hypotheses): the logarithm of each one's probability, up to a constant.
        posterior: (episodes, classes): the probability of each of the model's classes, then of `unknown` if the
            model has it.
        context: (episodes, context columns): what is known of the next push; NaN where nothing is.
        actions: (episodes, pushes, action columns): the pushes so far, in the model's columns and units.
        effects: (episodes, pushes, effects): their effects; zeros where there was no reading.
        measured: (episodes, pushes): whether each gave a reading.
        sides: (episodes,): how many different sides of the object have been seen.

    Raises:
        InputError: The prior names a class that the model lacks, has a negative weight, or gives no class any.
    """

    def __init__(self, model: Model, episodes: int = 1, prior: Prior | None = None) -> None:
        self.model = model
        self.hypotheses = model.hypotheses
        self.episodes = episodes
        self._log_prior = _log_prior(model, prior)
        self.reset()

    def reset(self, prior: Prior | None = None) -> None:
        """Forgets every look and push, and returns to its own prior or, until the next reset, to this one."""
        log_prior = self._log_prior if prior is None else _log_prior(self.model, prior)
        self.log_weights = np.tile(log_prior, (self.episodes, 1))
        self.sides = np.zeros(self.episodes, int)
        self._counted_looks = np.empty((self.episodes, 0, len(LOOK_NAMES)))
        self._look_evidence = np.zeros(self.log_weights.shape if self.model.sees else 0)
        self.posterior = self.hypotheses.by_class(self.weights)
        self.context = np.full((self.episodes, len(self.model.context_names)), np.nan)
        self.actions = np.empty((self.episodes, 0, len(self.model.action_names)))
        self.effects = np.empty((self.episodes, 0, len(self.model.effect_names)))
        self.measured = np.empty((self.episodes, 0), bool)

    def forget(self, mask: Array) -> None:
        """Returns some episodes (episodes,) to the prior, while the others go on."""
        self.log_weights[mask] = self._log_prior
        self.posterior[mask] = self.hypotheses.by_class(softmax(self._log_prior))
        self.sides[mask], self.context[mask], self.measured[mask] = 0, np.nan, False
        self._counted_looks[mask] = np.nan
        if self.model.sees:
            self._look_evidence[mask] = 0
        # What no episode remembers any more is dropped, so that memory stays bounded.
        self._counted_looks = self._counted_looks[:, ~np.isnan(self._counted_looks).all(axis=(0, 2))]
        kept = slice(np.append(self.measured.any(axis=0), True).argmax(), None)
        self.actions, self.effects, self.measured = self.actions[:, kept], self.effects[:, kept], self.measured[:, kept]

    @property
    def weights(self) -> Array:
        """(episodes, hypotheses): their probabilities. `weights @ hypotheses.hidden[name]` is a posterior mean."""
        return softmax(self.log_weights, axis=1)

    def see(self, looks: Array) -> None:
        """Takes a look (episodes, 8) at each object, or NaN. It is evidence, and the `context` of the next push.

        Looks at one object err together. So a side that was seen before adds nothing, and the evidence of all is the
        mean over the sides.
        """
        if not self.model.sees:
            return
        self.context = self.model.context_of(looks)
        is_new = ~np.isnan(looks).any(axis=1) & ~same_side(self._counted_looks, looks[:, None]).any(axis=1)
        if not is_new.any():
            return
        self._counted_looks = np.hstack([self._counted_looks, np.where(is_new[:, None], looks, np.nan)[:, None]])
        self.sides = self.sides + is_new
        change = np.zeros_like(self.log_weights)
        change[is_new] = (self.model.weigh_looks(looks[is_new]) - self._look_evidence[is_new]) / self.sides[
            is_new, None
        ]
        self._look_evidence += change
        self.log_weights = self.hypotheses.reweigh(self.log_weights, change)
        self.posterior = self.hypotheses.by_class(self.weights)

    def update(
        self,
        actions: Array,
        effects: Array,
        measured: Array,
        endings: Array | None = None,
        log_likelihoods: Array | None = None,
        forces: Array | None = None,
    ) -> Array:
        """Takes one push for each episode, made in the current `context`.

        Args:
            actions: (episodes, action columns).
            effects: (episodes, effects); NaN for a sense that is missing.
            measured: (episodes,): whether each push gave a reading. The effects of the others are ignored.
            endings: (episodes,): each push's `Ending`; the usual one by default.
            log_likelihoods: `model.weigh` of these pushes, if the caller has it already.
            forces: (episodes, 3), as a log has them; none by default.

        Returns:
            (episodes,): whether each push was news. One that was not leaves its episode's belief as it was.

        Raises:
            InputError: The model gave a log likelihood that is NaN or infinitely large.
        """
        if log_likelihoods is None:
            sensed = np.where(measured[:, None], effects, np.nan)
            pushes = Pushes.of(actions, sensed, endings, self.context)
            log_likelihoods = self.model.weigh(pushes if forces is None else replace(pushes, forces=forces))
        if not (log_likelihoods < np.inf).all():
            raise InputError(f"{type(self.model).__name__} gave a log likelihood that is NaN or infinite.")

        is_news = measured | (log_likelihoods != log_likelihoods[:, :1]).any(axis=1)
        if self.model.ignores_copies:
            is_news &= ~(measured & self._was_met(actions, effects))
        after = self.hypotheses.update(self.log_weights, log_likelihoods)
        self.log_weights = np.where(is_news[:, None], after, self.log_weights)
        self.posterior = self.hypotheses.by_class(self.weights)

        effects = np.where(measured[:, None], effects, 0)
        self.actions = np.concatenate([self.actions, actions[:, None]], axis=1)
        self.effects = np.concatenate([self.effects, effects[:, None]], axis=1)
        self.measured = np.concatenate([self.measured, measured[:, None]], axis=1)
        return is_news

    def _was_met(self, actions: Array, effects: Array) -> Array:
        """(episodes,): whether an earlier push had just this action and this reading."""
        same_action = (self.actions == actions[:, None]).all(axis=2)
        same_effect = (self.effects == effects[:, None]).all(axis=2)
        return np.asarray((self.measured & same_action & same_effect).any(axis=1))


class Belief(Beliefs):
    """The belief of one episode, as `agent.belief` holds it. Its arrays are those of `Beliefs`, with one row.

    Args:
        model: Gives the hypotheses and the likelihoods.
        prior: Weights by class; uniform by default. Classes left out get none, and the key `None` is `unknown`.
    """

    def __init__(self, model: Model, prior: Prior | None = None) -> None:
        super().__init__(model, 1, prior)

    def observe(self, push: PushRecord) -> bool:
        """Takes one push, whose action and effect are in the model's columns and units. Says whether it was news."""
        effect = np.full(len(self.model.effect_names), np.nan) if push.effect is None else push.effect
        measured = np.isfinite(effect).any(keepdims=True)
        forces = None if push.force is None else push.force.mean[None]
        self.look(push.look)
        [is_news] = self.update(push.action[None], effect[None], measured, np.array([push.ending]), forces=forces)
        return bool(is_news)

    def look(self, look: Array | None) -> None:
        """Takes one look (8,), or None where the object was not seen."""
        self.see(np.full((1, len(LOOK_NAMES)), np.nan) if look is None else look[None])

    @property
    def probabilities(self) -> dict[str, float]:
        """The probability of each class. With `unknown` they sum to 1."""
        return dict(zip(self.model.classes, self.posterior[0].tolist(), strict=False))

    @property
    def summary(self) -> Array:
        """What `BeliefWrapper` observes: the one row of `posterior`."""
        return self.posterior[0]

    @property
    def unknown(self) -> float:
        """The probability that the object is none of the classes."""
        return float(self.posterior[0, len(self.model.classes) :].sum())

    @property
    def best(self) -> str | None:
        """The most probable class, or None where `unknown` leads."""
        return (*self.model.classes, None)[self.posterior[0].argmax()]

    @property
    def confidence(self) -> float:
        """The probability of `best`."""
        return float(self.posterior[0].max())

    @property
    def entropy(self) -> float:
        """The entropy of the posterior, in nats."""
        return float(entr(self.posterior[0]).sum())

    def __repr__(self) -> str:
        return f"Belief({self.best or 'unknown'} at {self.confidence:.0%} after {self.measured.sum()} readings)"


def _log_prior(model: Model, prior: Prior | None) -> Array:
    """Of each hypothesis."""
    hypotheses = model.hypotheses
    by_class = _prior_probabilities(model, prior)
    if hypotheses.labels[-1] + 1 != len(by_class):
        raise InputError(
            f"{type(model).__name__} needs hypotheses for just {len(by_class)} classes, with any `unknown`."
        )
    with np.errstate(divide="ignore"):  # a class may have no weight
        return np.log(by_class[hypotheses.labels] * hypotheses.prior)


def _prior_probabilities(model: Model, prior: Prior | None) -> Array:
    """Of each class and then of `unknown`, summing to 1."""
    by_name: Prior = dict.fromkeys(model.classes, 1.0) if prior is None else _checked_weights(model, prior)
    weights = np.array([by_name.get(name, 0.0) for name in model.classes], dtype=float)
    if not weights.any():
        raise InputError("The prior must give some weight to at least one class.")
    if model.unknown_prior:
        default_unknown = weights.sum() * model.unknown_prior / (1 - model.unknown_prior)
        weights = np.append(weights, by_name.get(None, default_unknown))
    elif by_name.get(None):
        raise InputError(f"{type(model).__name__} has no unknown class. Use EffectModel, or drop None from the prior.")
    return weights / weights.sum()


def _checked_weights(model: Model, prior: Prior) -> Prior:
    """The prior with every name as text."""
    by_name = {None if name is None else as_name(name): weight for name, weight in prior.items()}
    if len(by_name) < len(prior):
        raise InputError("The prior names a class twice, as an integer and as text.")
    require_known("class in the prior", [name for name in by_name if name is not None], model.classes)
    for name, weight in by_name.items():
        require_between(f"The prior of {name!r}", weight, 0, LARGEST_WEIGHT)
    return by_name
