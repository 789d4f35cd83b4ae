"""Many episodes at once, on recorded pushes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ...envs.common.arrays import Array
from ...envs.logs.sampler import NO_ROW
from ..belief import Beliefs
from ..models.model import Model
from ..models.pushes import Pushes
from ..policies.agent import Agent
from ..policies.failures import UNAVAILABLE, Failures


@dataclass(frozen=True)
class Episodes:
    """What happened in episodes of equal length. Arrays are (episodes, pushes), unless said otherwise.

    Attributes:
        truth: (episodes,): the true class, as an index into the model's classes.
        action: The action taken, as an index into the agent's actions.
        row: The row of the log that was replayed; -1 where there was none.
        best: The leading class after the push: an index into the classes, or one past them for `unknown`.
        confidence: Its probability.
        true_probability: The probability of the true class.
        best_at_look: (episodes,): the leading class after the first look, before any push; -1 without a look.
        confidence_at_look: (episodes,): its probability; 0 without a look.
    """

    truth: Array
    action: Array
    row: Array
    best: Array
    confidence: Array
    true_probability: Array
    best_at_look: Array
    confidence_at_look: Array

    @classmethod
    def from_steps(cls, truth: Array, actions: Array, rows: Array, posteriors: Array, at_look: Array) -> "Episodes":
        """`posteriors` is (episodes, pushes, classes), and `at_look` (episodes, classes) has zeros without a look.

        The types are small, as a study has millions of steps.
        """
        return cls(
            truth=truth,
            action=actions.astype(np.int16),
            row=rows.astype(np.int32),
            best=posteriors.argmax(axis=2).astype(np.int16),
            confidence=posteriors.max(axis=2).astype(np.float32),
            true_probability=posteriors[np.arange(len(truth)), :, truth].astype(np.float32),
            best_at_look=np.where(at_look.any(axis=1), at_look.argmax(axis=1), -1).astype(np.int16),
            confidence_at_look=at_look.max(axis=1).astype(np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence["Episodes"]) -> "Episodes":
        """The episodes of all the parts, in order."""
        joined = {}
        for field in fields(cls):
            joined[field.name] = np.concatenate([getattr(part, field.name) for part in parts])
        return cls(**joined)

    def __getitem__(self, episodes: Array) -> "Episodes":
        return Episodes(**{field.name: getattr(self, field.name)[episodes] for field in fields(self)})

    @property
    def right(self) -> Array:
        """(episodes, pushes): whether the true class leads."""
        return self.best == self.truth[:, None]


def replay(
    agent: Agent,
    recorded: Pushes,
    truth: Array,
    sampled_rows: Array,
    looks: Array | None = None,
    log_likelihoods: Array | None = None,
) -> Episodes:
    """Plays many episodes side by side, on recorded pushes that were drawn beforehand.

    It is `play_episode` in arrays, with the same `Agent.choose`, `Beliefs.update` and `Failures`. An action with no
    row left gives way to the policy's next choice.

    Args:
        agent: Only its policy is used; its own belief stays as it is.
        recorded: The pushes, in the model's columns.
        truth: (episodes,): the true class.
        sampled_rows: (episodes, actions, pushes): the row that an episode gets the first, second, ... time that it
            takes an action; -1 where none is left.
        looks: (episodes, 8): each one's first look, if it has one.
        log_likelihoods: From `weigh_rows`, where several policies share them.
    """
    if log_likelihoods is None:
        log_likelihoods = weigh_rows(agent.model, recorded, sampled_rows)
    count, action_count, pushes = sampled_rows.shape
    episodes = np.arange(count)
    beliefs = Beliefs(agent.model, count)
    failures = Failures(count, action_count)
    times_taken = np.zeros((count, action_count), int)
    row_is_measured = np.append(recorded.measured, False)  # the last stands for NO_ROW
    if looks is not None:
        beliefs.see(looks)
    at_look = beliefs.posterior * (beliefs.sides > 0)[:, None]

    actions = np.empty((count, pushes), int)
    rows = np.empty((count, pushes), int)
    posteriors = np.empty((count, pushes, beliefs.posterior.shape[1]))
    for push in range(pushes):
        next_rows = np.take_along_axis(sampled_rows, times_taken[..., None], axis=2)[..., 0]
        action = agent.choose(beliefs, np.where(next_rows == NO_ROW, UNAVAILABLE, failures.counts))
        row = next_rows[episodes, action]
        times_taken[episodes, action] += 1

        made = recorded[row]
        beliefs.see(np.where((row == NO_ROW)[:, None], np.nan, made.looks))
        is_news = beliefs.update(made.actions, made.effects, row_is_measured[row], made.endings, log_likelihoods[row])
        failures.record(episodes, action, is_news)
        beliefs.context[:] = np.nan  # the next push is drawn from any side

        actions[:, push] = action
        rows[:, push] = row
        posteriors[:, push] = beliefs.posterior
    return Episodes.from_steps(truth, actions, rows, posteriors, at_look)


def weigh_rows(model: Model, recorded: Pushes, sampled_rows: Array) -> Array:
    """`model.weigh` (rows + 1, components) for the sampled rows. The others, and `NO_ROW`, have zeros."""
    is_drawn = np.zeros(len(recorded) + 1, bool)
    is_drawn[sampled_rows] = True
    rows = np.flatnonzero(is_drawn[:-1])
    drawn = model.weigh(replace(recorded[rows], context=model.context_of(recorded.looks[rows])))
    log_likelihoods = np.zeros((len(recorded) + 1, drawn.shape[1]))
    log_likelihoods[rows] = drawn
    return log_likelihoods
