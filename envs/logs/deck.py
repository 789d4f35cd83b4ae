"""A log's rows, sorted by object and action for drawing."""

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .push_log import PushLog

MOST_ACTIONS = 500
DEFAULT_BINS = 5


def action_menu(log: PushLog, bins: int | None = None) -> tuple[Array, Array]:
    """The actions that a replay offers (the first column changing fastest), and each row's index among them.

    A replay can only offer what was recorded. Where actions hardly repeat, or `bins` is given, each column is cut
    into bins of equal count, and the menu holds their mean actions.
    """
    codes = log.actions
    if bins is None:
        cells = len(np.unique(np.column_stack([log.labels, codes]), axis=0))
        offered = len(np.unique(codes, axis=0))
        if offered > MOST_ACTIONS or (len(log) < 1.5 * cells and cells < 0.5 * offered * len(log.classes) + 1):
            bins = DEFAULT_BINS if codes.shape[1] < 3 else 2
    if bins is not None:
        if bins < 1:
            raise InputError(f"bins must be at least 1, not {bins}.")
        codes = np.column_stack([_binned(column, bins) for column in codes.T])
    distinct, index = np.unique(codes[:, ::-1], axis=0, return_inverse=True)
    if len(distinct) > MOST_ACTIONS:
        raise InputError(f"That makes {len(distinct)} actions, over the limit of {MOST_ACTIONS}. Use fewer bins.")
    if bins is None:
        return distinct[:, ::-1].copy(), index
    means = np.column_stack([np.bincount(index, column) / np.bincount(index) for column in log.actions.T])
    return means.round(12).clip(log.actions.min(axis=0), log.actions.max(axis=0)), index


def nearest_actions(log: PushLog, menu: Array) -> tuple[Array, Array]:
    """A given menu, and the index of the action on it that is nearest to each row's."""
    menu = np.array(menu, dtype=float)
    if menu.ndim != 2 or menu.shape[1] != len(log.action_names) or not len(menu):
        raise InputError(f"actions must have one row for each action, with the columns {log.action_names}.")
    span = np.ptp(menu, axis=0) + 1e-12
    distinct, index = np.unique(log.actions, axis=0, return_inverse=True)
    return menu, np.array([(((menu - action) / span) ** 2).sum(axis=1).argmin() for action in distinct])[index]


def _binned(values: Array, bins: int) -> Array:
    if len(np.unique(values)) <= bins:
        return values
    return np.searchsorted(np.quantile(values, np.arange(1, bins) / bins), values)


class Deck:
    """Rows by object and action index. A draw gives -1 where there is no row."""

    def __init__(self, rows: Array, labels: Array, actions: Array, shape: tuple[int, int]) -> None:
        cells = labels[rows] * shape[1] + actions[rows]
        self._rows = np.append(rows[np.argsort(cells, kind="stable")], -1)
        self.counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        self._starts = np.where(self.counts > 0, self.counts.cumsum().reshape(shape) - self.counts, -1)

    def draw(self, labels: Array | int, actions: Array | int, uniform: Array | float) -> Array:
        """One row for each object and action, picked by a number in [0, 1)."""
        return self._rows[self._starts[labels, actions] + (uniform * self.counts[labels, actions]).astype(int)]

    def deal(self, labels: Array, pushes: int, reuse: bool, rng: np.random.Generator) -> Array:
        """The rows (episodes, actions, pushes) that an episode gets the first, second, ... time it takes an action."""
        actions = np.arange(self.counts.shape[1])
        if reuse:
            return self.draw(labels[:, None, None], actions[:, None], rng.random((len(labels), len(actions), pushes)))
        hands = np.full((len(labels), len(actions), pushes), -1)
        for label, action in np.argwhere(self.counts):
            episodes = np.flatnonzero(labels == label)
            rows = self._rows[self._starts[label, action] :][: self.counts[label, action]]
            hands[episodes, action, : len(rows)] = rng.permuted(np.tile(rows, (len(episodes), 1)), axis=1)[:, :pushes]
        return hands
