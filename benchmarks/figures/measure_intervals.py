"""How often a study's intervals cover its mean over other logs, for docs/benchmarks.md.

Each log is ten episodes of each object, out of a pool of 40. Such logs overlap, so their
scatter is scaled up to that of independent ones.
"""

import numpy as np
from measuring import row, simulated

from pushsense.agents import EffectModel, PaperModel, Protocol, benchmark

LOGS, EPISODES, POOLED = 12, 10, 40


class Paper(PaperModel):
    """Under another name, the study leaves out the 1-D action space."""


def drawn_from(pool, rng):
    """An episode is ten rows in a row."""
    episodes = np.arange(len(pool)).reshape(-1, 10)
    owners = pool.labels[episodes[:, 0]]
    chosen = [rng.choice(np.flatnonzero(owners == label), EPISODES, replace=False) for label in np.unique(owners)]
    return pool[episodes[np.concatenate(chosen)].ravel()]


def show(title, estimates):
    values, lows, highs = (np.array([getattr(each, part) for each in estimates]) for part in ("value", "low", "high"))
    widening = np.sqrt(LOGS / (LOGS - 1) / (1 - EPISODES / POOLED))
    errors = (values - values.mean(axis=0)) * widening
    covered = (lows - values <= -errors) & (-errors <= highs - values)
    margins, scatter = (highs - lows).mean(axis=0) / 2, np.sqrt((errors**2).mean(axis=0))
    row(title, f"{covered.mean():.1%}", *(f"{100 * margins[n]:.1f} / {100 * scatter[n]:.1f}" for n in (0, 1, 3, 11)))


if __name__ == "__main__":
    pool = simulated(POOLED, 171)  # not the pool on which the intervals were tuned
    rng = np.random.default_rng(0)
    row("", "covered", "margin / deviation after 1 push", 2, 4, 12)
    for model in (EffectModel, Paper):
        logs = [drawn_from(pool, rng) for _ in range(LOGS)]
        studies = [
            benchmark(log, Protocol(seed=n), models=[model], categories=False, workers=1) for n, log in enumerate(logs)
        ]
        names = tuple(f"{model.__name__} / {policy}" for policy in ("MinEnt", "Random"))
        for name in names:
            show(name, [study[name].scores["accuracy"] for study in studies])
        show("Their difference", [study.comparisons[names]["accuracy"] for study in studies])
