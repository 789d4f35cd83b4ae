"""How each class's mean effect changes with the action: a Gaussian process for each class and effect."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array
from .cache import PredictionCache
from .cells import Cells

MOST_CELLS = 128  # distinct actions of one class; the cost of a fit grows with the cube of this
MOST_STEPS = 40  # of the grid that more are rounded to
MOST_CACHED_ACTIONS = 10_000  # bounds memory; each holds two numbers for each class and effect
# Without repeats, the likeliest process often runs through every push and calls that certain. So the noise variance
# has an inverse-gamma prior, worth this many repeats that show this share of the class's variance.
PRIOR_REPEATS = 2
PRIOR_NOISE_SHARE = 0.25


def cell_inputs(actions: Array) -> Array:
    """Unit actions as they are or, where there are many distinct ones, rounded to a grid."""
    if len(actions) <= MOST_CELLS or len(np.unique(actions, axis=0)) <= MOST_CELLS:
        return actions
    steps = np.clip(int(MOST_CELLS ** (1 / actions.shape[1])) - 1, 1, MOST_STEPS)
    return np.rint(actions * steps) / steps


def spread_of(values: Array) -> Array:
    """The root mean square (effects,) of standardised values (n, effects).

    Where a class shows none, it falls quickly from that of all classes as the pushes grow in number.
    """
    return np.sqrt((values**2).mean(axis=0) + 1 / min(len(values), 100) ** 4)


class TrendFit(NamedTuple):
    """What fitting found. With the moments, a saved model answers at its training actions without loading PyTorch."""

    log_parameters: Array
    moments: Array | None = None  # (2, classes, cells, effects): the mean and the variance at each class's own cells


class Trends:
    """Takes each class's unit actions and standardised effects. Hyperparameters are fitted unless they are given."""

    def __init__(self, actions: Sequence[Array], effects: Sequence[Array], fit: TrendFit | None) -> None:
        self._inputs = [cell_inputs(rows) for rows in actions]
        self._centres = np.array([rows.mean(axis=0) for rows in effects])
        self._scales = np.array([spread_of(rows - rows.mean(axis=0)) for rows in effects])
        by_class = zip(self._inputs, effects, self._centres, self._scales, strict=True)
        cells = Cells.join([Cells.pool(at, (rows - centre) / scale) for at, rows, centre, scale in by_class])
        lacking = (PRIOR_REPEATS - cells.repeats).clip(min=0)
        self._cells = cells._replace(
            scatter=cells.scatter + lacking * PRIOR_NOISE_SHARE, repeats=cells.repeats + lacking
        )
        if fit is None:
            from . import gp

            fit = TrendFit(gp.fit(self._cells))
        self.log_parameters = fit.log_parameters
        self.moments = self._moments(self._cells.inputs) if fit.moments is None else fit.moments
        self._predictions: PredictionCache[Array] = PredictionCache(MOST_CACHED_ACTIONS)
        if (self._cells.inputs == self._cells.inputs[0]).all():
            self._predictions.get(self._cells.inputs[0], lambda _: np.moveaxis(self.moments, 2, 0))

    def predict(self, actions: Array) -> tuple[Array, Array]:
        """The posterior mean and variance (classes, n, effects) of the trend, at distinct actions (n, columns)."""
        known = self._predictions.get(actions, lambda new: np.moveaxis(self._moments(new), 2, 0))
        mean, variance = np.stack(known, axis=2)
        return mean, variance

    def fitted(self) -> list[tuple[Array, Array]]:
        """For each class, the trend and the leverage (pushes, effects) at its own pushes."""
        mean, variance = self.moments
        noise = np.exp(self.log_parameters[:, -1]).reshape(self._scales.shape) * self._scales**2
        leverage = variance / noise[:, None]
        cells = [np.unique(inputs, axis=0, return_inverse=True)[1] for inputs in self._inputs]
        return [(mean[label, cell], leverage[label, cell]) for label, cell in enumerate(cells)]

    def _moments(self, inputs: Array) -> Array:
        """The mean and the variance (2, classes, n, effects), at inputs as `gp.posterior` takes them."""
        from . import gp

        moments = gp.posterior(self._cells, self.log_parameters, inputs)
        mean, variance = (moment.reshape(*self._scales.shape, -1).swapaxes(1, 2) for moment in moments)
        scales = self._scales[:, None]
        return np.array([mean * scales + self._centres[:, None], variance * scales**2])
