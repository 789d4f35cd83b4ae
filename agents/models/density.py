"""The density of each class's effects about its trend: a conditional kernel density estimate.

It has several *parts*, which `Behaviours` mixes. The first is one broad Student's t with the covariance of the pushes
that were made with like actions. Each of the others puts a kernel of one width on those pushes, shaped by their
nearest neighbours, and so follows several modes and curved ridges.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...envs.common.arrays import Array
from . import student
from .ingredients import Ingredients
from .pushes import group_rows
from .trend import TrendFit, Trends, spread_of

# docs/model.md shows how little these matter.
BANDWIDTH = 0.8  # actions are alike if their trends differ by about this many noise deviations
NEIGHBOURS = 15  # that shape a kernel
DEGREES_OF_FREEDOM = 7
RIDGE = 0.05  # share by which a kernel's variances are raised, so that it is never flat
PRIOR_PUSHES = 0.5  # with the class's overall noise, which keep a few like pushes from looking exact

WIDTHS = np.array([0.75, 0.4, 0.15, 1.6])  # of a neighbourhood's spread; an unknown object has only the last
PARTS = 1 + len(WIDTHS)
NEARLY_NORMAL = 60  # degrees of freedom
NARROWEST = 0.01  # of a class's noise deviation: the least spread of a neighbourhood, where readings tie
NEGLIGIBLE_WEIGHT = 1e-3  # of the largest; such kernels are skipped
MOST_LEVERAGE = 0.99  # it can round to 1
MOST_KERNELS = 1000  # for one class
MOST_WEIGHTS = 2**21  # classes × actions × kernels that are held at once


class Forecast(NamedTuple):
    """Every class under some actions."""

    mean: Array  # (classes, actions, effects)
    broad: Array  # (classes, actions, effects, effects): the scale matrix of the broad part
    weights: Array  # (classes, actions, kernels)


class Densities:
    """Takes the unit actions and standardised effects of each class's readings, of which each has at least one.

    Attributes:
        trends: Their hyperparameters are fitted unless `fit` is given.
    """

    def __init__(
        self,
        actions: Sequence[Array],
        effects: Sequence[Array],
        widest_kernels: Array,
        ingredients: Ingredients,
        fit: TrendFit | None,
    ) -> None:
        self.trends = Trends(actions, effects, fit)
        self._ingredients = ingredients
        self._degrees = DEGREES_OF_FREEDOM if ingredients.heavy_tails else NEARLY_NORMAL

        # Classes with fewer kernels than the largest are padded with absent ones.
        size = effects[0].shape[1]
        shape = (len(effects), min(max(map(len, effects)), MOST_KERNELS))
        self._present = np.zeros(shape, bool)
        self._actions = np.zeros((*shape, actions[0].shape[1]))
        self._means, self._centres, errors = np.zeros((3, *shape, size))
        self._scales = np.tile(np.eye(size), (*shape, 1, 1))
        self._spreads = np.empty((len(effects), size))
        for label, (mean, leverage) in enumerate(self.trends.fitted()):
            kept = np.random.default_rng(0).permutation(len(mean))[:MOST_KERNELS]
            residuals = (effects[label] - mean)[kept]
            place = np.s_[label, : len(kept)]
            self._present[place] = True
            self._actions[place] = actions[label][kept]
            self._means[place] = mean[kept]
            self._centres[place] = residuals
            # The trend was fitted to these pushes, so it lies nearer to them than to new ones.
            errors[place] = residuals / np.sqrt(1 - leverage[kept].clip(max=MOST_LEVERAGE))
            self._spreads[label] = spread_of(errors[place])
            self._scales[place] = _neighbourhoods(effects[label][kept], self._spreads[label], widest_kernels)
        self._scales = self._correlated(self._scales)
        self._products = self._correlated(errors[..., None] * errors[..., None, :]).reshape(*shape, -1)
        self._kernels_by_columns: dict[bytes, tuple[Array, Array, Array]] = {}

    def parts(self, actions: Array, effects: Array, columns: Array, action_weights: Array) -> Array:
        """The density (n, classes, parts) of some of the effects; the others are integrated out.

        Args:
            actions: (n, action columns).
            effects: (n, columns).
            columns: Which effects these are.
            action_weights: (classes,): how much two actions' own distance counts in their likeness.
        """
        centres, whiteners, peaks = self._kernels(columns)
        parts = np.empty((len(actions), len(centres), PARTS))
        for rows, distinct, index in self._batches(actions):
            forecast = self._forecast(distinct, action_weights)
            offsets = effects[rows] - forecast.mean[..., columns][:, index]
            broad = student.whiten(forecast.broad[..., columns[:, None], columns])[:, index]
            parts[rows, :, 0] = student.density(offsets, broad, self._degrees).T

            starts = np.searchsorted(index, np.arange(len(distinct) + 1))
            heights = forecast.weights * peaks[:, None]
            points = np.ascontiguousarray(offsets.swapaxes(1, 2))
            local = student.mixture_densities(points, starts, centres, whiteners, heights, WIDTHS, self._degrees)
            parts[rows, :, 1:] = local.transpose(2, 0, 1)
        return parts

    def draw(
        self, action: Array, labels: Array, parts: Array, action_weights: Array, rng: np.random.Generator
    ) -> Array:
        """Effects (n, effects) under one action, each from one part (n,) of one class (n,)."""
        mean, broad, weights = (values[:, 0] for values in self._forecast(action[None], action_weights))
        # With each class's cumulative weights raised by its label, one search serves all classes.
        cumulative = weights.cumsum(axis=1).clip(max=1) + np.arange(len(weights))[:, None]
        places = np.searchsorted(cumulative.ravel(), labels + rng.random(len(labels)))
        kernels = places % weights.shape[1]

        is_local = parts > 0
        local_scales = self._scales[labels, kernels] * WIDTHS[parts - 1, None, None] ** 2
        scales = np.where(is_local[:, None, None], local_scales, broad[labels])
        centres = mean[labels] + is_local[:, None] * self._centres[labels, kernels]
        return centres + student.draw(scales, self._degrees, rng)

    def _forecast(self, actions: Array, action_weights: Array) -> Forecast:
        mean, variance = self.trends.predict(actions)
        likeness = self._likeness(actions, mean, action_weights)
        totals = likeness.sum(axis=2, keepdims=True)

        identity = np.eye(mean.shape[2])
        sums = (likeness @ self._products).reshape(*mean.shape, -1)
        sums += PRIOR_PUSHES * self._spreads[:, None, None] ** 2 * identity
        noise = sums / (totals[..., None] + PRIOR_PUSHES)
        covariance = noise + variance[..., None] * identity
        # About the scale at which a Student's t best fits normal noise of this covariance.
        broad = covariance * (self._degrees - 1) / self._degrees
        return Forecast(mean, broad, likeness / totals)

    def _likeness(self, actions: Array, mean: Array, action_weights: Array) -> Array:
        """(classes, actions, kernels): how alike each action is to each kernel's, relative to the likest."""
        between_trends = _squared_distances(mean / self._spreads[:, None], self._means / self._spreads[:, None])
        between_actions = _squared_distances(actions[None], self._actions)
        distances = between_trends + action_weights[:, None, None] ** 2 * between_actions
        distances = np.where(self._present[:, None], distances * self._ingredients.noise_by_action, np.inf)
        likeness = np.exp((distances.min(axis=2, keepdims=True) - distances) / (2 * BANDWIDTH**2))
        return np.where(likeness > NEGLIGIBLE_WEIGHT, likeness, 0)

    def _kernels(self, columns: Array) -> tuple[Array, Array, Array]:
        """Their centres, whiteners and peaks over these effects. A marginal of a Student's t is one too."""
        key = columns.tobytes()
        if key not in self._kernels_by_columns:
            whiteners = student.whiten(self._scales[..., columns[:, None], columns])
            centres = np.ascontiguousarray(self._centres[..., columns])
            self._kernels_by_columns[key] = (centres, whiteners, student.peak(whiteners, self._degrees))
        return self._kernels_by_columns[key]

    def _batches(self, actions: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Rows sorted by action, the distinct actions among them, and each row's index into those."""
        distinct, index = group_rows(actions)
        order = np.argsort(index, kind="stable")
        size = max(MOST_WEIGHTS // self._present.size, 1)
        for first in range(0, len(distinct), size):
            start, stop = np.searchsorted(index[order], (first, first + size))
            rows = order[start:stop]
            yield rows, distinct[first : first + size], index[rows] - first

    def _correlated(self, matrices: Array) -> Array:
        return matrices if self._ingredients.correlation else matrices * np.eye(matrices.shape[-1])


def _neighbourhoods(effects: Array, spread: Array, widest: Array) -> Array:
    """The covariance (n, effects, effects) of each reading's nearest neighbours, with deviations up to `widest`."""
    count, size = min(NEIGHBOURS + 1, len(effects)), effects.shape[1]
    _, nearest = KDTree(effects / spread).query(effects / spread, range(1, count + 1))
    offsets = effects[nearest] - effects[nearest].mean(axis=1, keepdims=True)
    covariances = offsets.swapaxes(1, 2) @ offsets / max(count - 1, 1)
    # Too few readings to span the effects say nothing of a kernel's shape.
    least = spread if count <= size + 1 else NARROWEST * spread
    ridge = RIDGE * np.einsum("nii->ni", covariances) + least**2
    covariances += ridge[..., None] * np.eye(size)
    shrink = np.minimum(widest / np.sqrt(np.einsum("nii->ni", covariances)), 1)
    return covariances * shrink[:, :, None] * shrink[:, None]


def _squared_distances(first: Array, second: Array) -> Array:
    """(classes, m, n), between points (classes or 1, m, d) and (classes, n, d)."""
    return np.asarray(sum((first[:, :, None, d] - second[:, None, :, d]) ** 2 for d in range(first.shape[2])))
