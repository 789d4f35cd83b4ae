"""What a study measures."""

import numpy as np

from ...envs.common.arrays import Array
from .episodes import Episodes

BANDS = 10  # of confidence, in the reliability diagram
FEWEST_IN_A_BAND = 30  # steps; the accuracy of fewer is mostly noise
AT_LOOK = ("accuracy_at_look", "stated_at_look")
NO_SHARES = ("overconfidence", "pushes_at_least")


def outcomes(episodes: Episodes, confidence: float) -> dict[str, Array]:
    """Each score in each episode, or NaN where it does not apply.

    The first four are (episodes, pushes), and the next two are at the first look. The rest describe stopping at the
    stated `confidence`.
    """
    right = episodes.right.astype(np.float32)
    pushes = pushes_to(episodes.confidence, confidence)
    has_look = episodes.best_at_look >= 0
    pushes[has_look & (episodes.confidence_at_look >= confidence)] = 0
    reached = np.isfinite(pushes)
    right_at_look = episodes.best_at_look == episodes.truth
    stop = np.where(reached, pushes, 0).astype(int)
    right_at_stop = np.column_stack([right_at_look, right])[np.arange(len(stop)), stop]
    unless_blind = 1.0 if has_look.any() else np.nan
    return {
        "accuracy": right,
        "stated_confidence": episodes.confidence,
        "overconfidence": episodes.confidence - right,
        "true_probability": episodes.true_probability,
        "accuracy_at_look": unless_blind * right_at_look,
        "stated_at_look": unless_blind * episodes.confidence_at_look,
        "reached": reached.astype(float),
        "right_when_reached": np.where(reached, right_at_stop, np.nan),
        # The push after the last is the earliest that an episode which is not there yet could arrive.
        "pushes_at_least": np.minimum(pushes, right.shape[1] + 1),
    }


def pushes_to(probabilities: Array, level: float) -> Array:
    """The push, from 1, at which each row of (episodes, pushes) first reaches the level; infinite if it never does."""
    reached = probabilities >= level
    return np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)


def confusion(episodes: Episodes, push: int, classes: int) -> Array:
    """Shares (true class, named class) after this many pushes. The last column is `unknown`."""
    counts = np.zeros((classes, classes + 1))
    np.add.at(counts, (episodes.truth, episodes.best[:, push - 1]), 1)
    return counts / counts.sum(axis=1, keepdims=True)


def reliability(episodes: Episodes) -> Array:
    """A reliability diagram (2, bands): the mean stated confidence and the accuracy in each band of confidence."""
    stated = episodes.confidence.ravel()
    band = np.minimum(stated * BANDS, BANDS - 1).astype(int)
    counts = np.bincount(band, minlength=BANDS)
    sums = np.array([np.bincount(band, stated, BANDS), np.bincount(band, episodes.right.ravel(), BANDS)])
    shown = counts >= FEWEST_IN_A_BAND
    return sums[:, shown] / counts[shown]
