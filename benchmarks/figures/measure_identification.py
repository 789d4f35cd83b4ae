"""The headline: EffectModel against PaperModel, for docs/results.md. Name parts to run only those."""

import numpy as np
from measuring import after, gaps, real_logs, row, simulated, wanted

from pushsense.agents import EffectModel, Lookahead, PaperModel, Protocol, benchmark
from pushsense.agents.study.episodes import Episodes
from pushsense.agents.study.scores import pushes_to
from pushsense.envs import PushLog

GROUPS = ("ball", "box", "cyl", "misc")


class Paper(PaperModel):
    """Under another name, the study leaves out the 1-D action space."""


def run(log, live=False, effects=None, policies=(), **protocol):
    protocol = Protocol(**{"resamples": 0, "seed": 201} | protocol)
    shared = {"protocol": protocol, "categories": False, "live": live}
    paper = benchmark(log, models=[Paper if live else PaperModel], **shared).arms[:2]
    ours = benchmark(log, models=[EffectModel], effects=effects, policies=policies, **shared).arms
    return {arm.name: arm.episodes for arm in (*paper, *ours)}


def show(title, *runs, groups=False):
    arms = {name: Episodes.join([each[name] for each in runs]) for name in runs[0]}
    weaker, better = sorted(list(arms)[:2], key=lambda name: arms[name].right[:, -1].mean())
    del arms[weaker]
    bar = arms[better].right[:, -1].mean()
    for name, episodes in arms.items():
        accuracy, to_sure = episodes.right.mean(axis=0), pushes_to(episodes.confidence, 0.9).clip(0, 13).mean()
        cells = [after(accuracy, form=".1f"), gaps(episodes), f"{to_sure:.2f}", pushes_to(accuracy[None], bar)[0]]
        row(title, name, *cells, f"{(1 - accuracy[-1]) / (1 - bar):.2f}")
    episodes = arms["EffectModel / MinEnt"]
    stops = pushes_to(episodes.confidence, 0.9)
    for number, group in enumerate(GROUPS * groups):
        stopped = np.flatnonzero(np.isfinite(stops) & (episodes.truth // 4 == number))
        right = episodes.right[stopped, stops[stopped].astype(int) - 1]
        row(title, group, f"{len(stopped)} of {len(stops) // 4} stop at 90%", f"{right.mean():.1%} right")


def live():
    training = [PushLog.builtin(), simulated(10, 105), simulated(10, 106)]
    runs = [run(log, live=True, sequences=21, seed=201 + number) for number, log in enumerate(training)]
    show("Simulator, live", *runs, groups=True)
    show("The built-in log alone", runs[0], groups=True)


def facing():
    show("Simulator, facing, live", run(simulated(10, 110, facing=True), live=True, sequences=63), groups=True)


def randomised():
    varied = run(simulated(20, 111, randomize=True), live={"randomize": True}, sequences=63)
    show("Simulator, randomised, live", varied, groups=True)


def replayed():
    logs = {"Simulator": simulated(20, 101), "Simulator, facing": simulated(20, 102, facing=True)} | real_logs()
    for title, log in logs.items():
        split = {"shuffles": 5, "group": "episode" if "episode" in log.extra else None}  # ten splits
        show(f"{title}, no reuse", run(log, reuse=False, policies=[Lookahead], **split))
        show(f"{title}, paper's protocol", run(log, **split))
        show(f"{title}, two effects", run(log, effects=["translation_mm", "rotation_deg"], reuse=False, **split))


if __name__ == "__main__":
    row("", "", "right after 1/2/3/4/12", "stated - right after 1/2/4/12", "pushes to 90%", "to the paper's", "error")
    for part in wanted(live, facing, randomised, replayed):
        part()
