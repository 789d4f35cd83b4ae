"""Whether an object that was left out of training is taken for its own category."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ...envs.logs.deck import Deck
from ..policies.min_ent import MinEnt
from .episodes import replay
from .protocol import Splitter
from .tracks import Track, terms_of

EPISODES = 200
MOST_NEWCOMERS = 32


@dataclass(frozen=True)
class NewcomerJob:
    track: Track
    splitter: Splitter

    def __call__(self) -> dict[str, list[float]]:
        """For each object that shares its category, the share of MinEnt episodes that name it after each push."""
        import torch  # noqa: F401

        track, log, protocol = self.track, self.splitter.log, self.splitter.protocol
        sizes = Counter(track.categories.values())
        names = [name for name in log.classes if sizes[track.categories[name]] > 1]
        names = names[:: -(-len(names) // MOST_NEWCOMERS) or 1]
        deck = Deck(
            np.arange(len(log)), log.labels, self.splitter.action_of_row, (len(log.classes), len(self.splitter.menu))
        )
        shares = {}
        with threadpool_limits(1):
            fitted = track.fit(self.splitter, [np.flatnonzero(log.objects != name) for name in names]) if names else []
            for name, (model, env) in zip(names, fitted, strict=True):
                labels = np.full(EPISODES, log.classes.index(name))
                hands = deck.deal(labels, protocol.pushes, protocol.reuse, np.random.default_rng(protocol.seed))
                seen, truth = log.with_effects(model.effect_names), track.truth(model, [name] * EPISODES)
                episodes = replay(MinEnt(model, env, protocol.seed), seen, terms_of(model, seen, hands), truth, hands)
                shares[name] = episodes.right.mean(axis=0).tolist()
        return shares
