"""The entropy that a belief is expected to have after an action (equations 8 and 9 of the first paper)."""

import numpy as np
from numba import njit

from ...envs import InputError
from ...envs.arrays import Array
from ..models.model import Model

LARGEST_TABLE = 3 * 10**8  # entries of four bytes
NEGLIGIBLE = 1e-4  # next to the runner-up's probability
LEAST_PROBABILITY, LOG_RATIO_LIMIT = 1e-12, 41.0  # keep float32 in range


class EntropyTable:
    """Draws `samples` effects for each class and action once, so that a decision needs no more of the model."""

    def __init__(self, model: Model, actions: Array, samples: int, rng: np.random.Generator) -> None:
        count = len(model.classes) + bool(model.unknown_prior)
        if count**2 * samples * len(actions) > LARGEST_TABLE:
            most = LARGEST_TABLE // (count**2 * len(actions))
            raise InputError(f"{count} classes and {len(actions)} actions allow at most samples={most}, not {samples}.")
        # ratios[c, d, k, a]: how much likelier sample k of class c, under action a, is for class d than for c.
        self.ratios = np.empty((count, count, samples, len(actions)), np.float32)
        own = np.arange(count)
        for index, (action, effects) in enumerate(zip(actions, model.sample(actions, samples, rng), strict=True)):
            effects = effects.reshape(count * samples, -1)
            logs = model.log_likelihood(np.tile(action, (len(effects), 1)), effects).reshape(count, samples, count)
            logs = (logs - logs[own, :, own][..., None]).astype(np.float32)
            self.ratios[..., index] = np.exp(logs.clip(-LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)).swapaxes(1, 2)

    def expected_entropy(self, posterior: Array) -> Array:
        """In nats (episodes, actions), for beliefs (episodes, hypotheses)."""
        return _expected_entropy(np.ascontiguousarray(posterior, dtype=np.float64), self.ratios)


def entropy(posterior: Array) -> Array:
    floored = np.maximum(posterior, LEAST_PROBABILITY)
    return -(floored * np.log(floored)).sum(axis=-1)


@njit(cache=True, fastmath=True)
def _expected_entropy(posterior: Array, ratios: Array) -> Array:
    classes, _, samples, actions = ratios.shape
    flat = ratios.reshape(classes, classes, samples * actions)
    result = np.zeros((len(posterior), actions))
    odds, product = np.empty(samples * actions, np.float32), np.empty(8 * actions)
    for episode in range(len(posterior)):
        p = np.maximum(posterior[episode], LEAST_PROBABILITY)
        live = np.flatnonzero(p >= NEGLIGIBLE * np.sort(p)[max(classes - 2, 0)])
        for c in live:
            odds[:] = 0  # against c, once its sample has been seen
            for d in live:
                if d != c:
                    weight, row = np.float32(p[d] / p[c]), flat[c, d]
                    for i in range(len(odds)):
                        odds[i] += weight * row[i]
            # -log p(c | e) is log(1 + odds). Multiplying first saves most of the logarithms.
            for start in range(0, len(odds), 8 * len(product)):
                product[:] = 1.0
                for block in range(start, min(start + 8 * len(product), len(odds)), len(product)):
                    part = odds[block : block + len(product)]
                    for i in range(len(part)):
                        product[i] *= 1.0 + part[i]
                for i in range(len(product)):
                    result[episode, i % actions] += p[c] / samples * np.log(product[i])
    return result
