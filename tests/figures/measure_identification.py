"""The headline: EffectModel against PaperModel, for docs/results.md."""

import numpy as np
from measuring import after, gaps, real_logs, row, simulated

from pushsense.agents import EffectModel, Lookahead, PaperModel, Protocol, benchmark
from pushsense.agents.study.scores import pushes_to
from pushsense.envs import PushLog

GROUPS = ("ball", "box", "cyl", "misc")


def compare(title, log, live=False, effects=None, policies=(), **protocol):
    protocol = Protocol(**{"confidence": 0.9, "resamples": 0, "seed": 101} | protocol)
    shared = {"protocol": protocol, "categories": False, "live": live}
    paper = benchmark(log, models=[PaperModel], **shared)
    ours = benchmark(log, models=[EffectModel], effects=effects, policies=policies, **shared)
    best = max((paper[f"PaperModel / {p}"] for p in ("MinEnt", "Random")), key=lambda a: a.scores["accuracy"].value[-1])
    bar = best.scores["accuracy"].value[-1]
    for arm in (best, *ours.arms):
        accuracy = arm.scores["accuracy"].value
        cells = [after(accuracy, form=".1f"), gaps(arm.episodes), f"{arm.scores['pushes_at_least'].value:.2f}"]
        row(title, arm.name, *cells, pushes_to(accuracy[None], bar)[0], f"{(1 - accuracy[-1]) / (1 - bar):.2f}")
    if live:
        episodes = ours["EffectModel / MinEnt"].episodes
        stops = pushes_to(episodes.confidence, 0.9)
        for number, group in enumerate(GROUPS):
            stopped = np.flatnonzero(np.isfinite(stops) & (episodes.truth // 4 == number))
            right = episodes.right[stopped, stops[stopped].astype(int) - 1]
            row(title, group, f"{len(stopped)} of {len(stops) // 4} stop at 90%", f"{right.mean():.1%} right")


if __name__ == "__main__":
    row("", "", "right after 1/2/3/4/12", "stated - right after 1/2/4/12", "pushes to 90%", "to the paper's", "error")
    compare("Simulator, live", PushLog.builtin(), live=True, sequences=30)
    compare("Simulator, facing, live", simulated(10, 103, facing=True), live=True, sequences=20)
    logs = {"Simulator": simulated(20, 101), "Simulator, facing": simulated(20, 102, facing=True)} | real_logs()
    for title, log in logs.items():
        split = {"shuffles": 5, "group": "episode" if "episode" in log.extra else None}  # ten splits
        compare(f"{title}, no reuse", log, reuse=False, policies=[Lookahead], **split)
        compare(f"{title}, paper's protocol", log, **split)
        compare(f"{title}, two effects", log, effects=["translation_mm", "rotation_deg"], reuse=False, **split)
