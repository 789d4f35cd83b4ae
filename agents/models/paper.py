"""The baseline: the model of "A sensorimotor learning framework for object categorization" (its section IV-B)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from .cache import PredictionCache
from .cells import Cells
from .model import Model, SavedModel

PAPER_EFFECTS = ("translation_mm", "rotation_deg")
MOST_DISTINCT_ACTIONS = 1000  # for one class; an exact fit grows with the cube of this
MOST_CACHED_ACTIONS = 10_000  # bounds memory; each holds two numbers for each class and effect
MOST_FORESEEN_ACTIONS = 64  # so few training actions are predicted together, which costs no more than one of them


class PaperModel(Model):
    """For each class and effect, an independent zero-mean Gaussian process with one noise level for all actions.

    It is the model of "A sensorimotor learning framework for object categorization", and has no `unknown` hypothesis.
    Make one with `fit` or `Model.load`.
    """

    stored = ("inputs", "counts", "means", "scatter", "scales", "log_parameters")
    log_parameters: Array

    def __init__(self, log: PushLog | SavedModel) -> None:
        super().__init__(log)
        if isinstance(log, PushLog):
            self._pool(log)

    def _pool(self, log: PushLog) -> None:
        log = log[log.measured]
        parts, scales = [], []
        overall = _root_mean_square(log.effects, otherwise=1.0)
        for label, name in enumerate(self.classes):
            rows = log.labels == label
            scales.append(_root_mean_square(log.effects[rows], otherwise=overall))
            parts.append(Cells.pool(self.unit_actions(log.actions[rows]), log.effects[rows] / scales[-1]))
            if (distinct := parts[-1].counts.shape[1]) > MOST_DISTINCT_ACTIONS:
                raise InputError(
                    f"{name!r} has {distinct} distinct actions, over PaperModel's limit of {MOST_DISTINCT_ACTIONS}. "
                    "Round the action columns."
                )
        self.inputs, self.counts, self.means, self.scatter, _ = Cells.join(parts)
        self.scales = np.array(scales)

    @classmethod
    def fit(cls, log: PushLog, effects: Sequence[str] | None = None, progress: bool = False) -> Self:
        """Fits the hyperparameters by marginal likelihood, on the pushes that gave a reading.

        Args:
            log: The training pushes.
            effects: The effect columns to use. By default translation and rotation, or all if the log lacks either.
            progress: Whether to show a progress bar on a terminal.

        Raises:
            InputError: An effect is not in the log, a class has no reading, or one has over 1,000 distinct actions.
        """
        return cls.fit_all([log], effects, progress)[0]

    @classmethod
    def fit_all(
        cls, logs: Sequence[PushLog], effects: Sequence[str] | None = None, progress: bool = False
    ) -> list[Self]:
        """As `fit` for each log, but in one batch, which is faster."""
        from . import gp

        if effects is None:
            effects = PAPER_EFFECTS if set(PAPER_EFFECTS) <= set(logs[0].effect_names) else logs[0].effect_names
        models = [cls(log.with_effects(effects)) for log in logs]
        fitted = gp.fit(Cells.join([model.cells for model in models]), progress=progress)
        ends = np.cumsum([len(model.counts) for model in models])
        for model, log_parameters in zip(models, np.split(fitted, ends[:-1]), strict=True):
            model.log_parameters = log_parameters
        return models

    @property
    def cells(self) -> Cells:
        """The training pushes of each class and effect, pooled by action."""
        return Cells.of(self.inputs, self.counts, self.means, self.scatter)

    @property
    def hyperparameters(self) -> dict[str, Array]:
        """Length scales, signal variances and noise variances (classes, effects, ...), in the log's units."""
        values = np.exp(self.log_parameters).reshape(*self.scales.shape, -1)
        low, high = self.action_range
        return {
            "length_scales": values[..., :-2] * np.where(high > low, high - low, 1),
            "signal_variance": values[..., -2] * self.scales**2,
            "noise_variance": values[..., -1] * self.scales**2,
        }

    def predict(self, actions: Array) -> tuple[Array, Array]:
        """What each class is expected to do.

        Args:
            actions: (n, action columns), in the log's units.

        Returns:
            The mean and the variance of the effects, noise included. Each is (n, classes, effects), in the log's units.
        """
        actions = np.asarray(actions, float).reshape(-1, len(self.action_names))
        distinct, index = np.unique(self.unit_actions(actions), axis=0, return_inverse=True)
        mean, variance = np.array(self._predictions.get(distinct, self._moments)).swapaxes(0, 1)
        return mean[index], variance[index]

    @cached_property
    def _predictions(self) -> PredictionCache[Array]:
        cache: PredictionCache[Array] = PredictionCache(MOST_CACHED_ACTIONS)
        trained = np.unique(self.inputs[self.counts > 0], axis=0)
        if len(trained) <= MOST_FORESEEN_ACTIONS:
            cache.get(trained, self._moments)
        return cache

    def _moments(self, actions: Array) -> Array:
        """The mean and the variance (n, 2, classes, effects) under unit actions."""
        from . import gp

        mean, variance = gp.posterior(self.cells, self.log_parameters, actions)
        variance = variance + np.exp(self.log_parameters[:, -1:])
        moments = np.array([mean.T * self.scales.ravel(), variance.T * self.scales.ravel() ** 2])
        return moments.swapaxes(0, 1).reshape(-1, 2, *self.scales.shape)

    def log_likelihood(self, actions: Array, effects: Array) -> Array:
        """The Gaussian log density (n, classes) of effects (n, effects) under actions (n, action columns)."""
        # A table of samples asks about one action many times over.
        mean, variance = self.predict(actions[:1] if np.array_equal(actions[1:], actions[:-1]) else actions)
        squares = sum((effects[:, None, f] - mean[..., f]) ** 2 / variance[..., f] for f in range(effects.shape[1]))
        return -(squares + np.log(2 * np.pi * variance).sum(axis=2)) / 2

    def sample(self, actions: Array, count: int, rng: np.random.Generator) -> Array:
        """Gaussian draws (n, classes, count, effects) for actions (n, action columns)."""
        mean, variance = (moment[:, :, None] for moment in self.predict(actions))
        return mean + np.sqrt(variance) * rng.standard_normal((*mean.shape[:2], count, mean.shape[3]))


def _root_mean_square(values: Array, otherwise: Array | float) -> Array:
    size = np.sqrt((values**2).mean(axis=0))
    return np.where(size > 0, size, otherwise)
