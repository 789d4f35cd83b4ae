"""The look and the force, live, for docs/senses.md. Name parts to run only those, as in `measure_senses.py twin`."""

import tomllib
from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from measuring import DATA, OUT, calibrated_twin, catalogue, row, scans, wanted
from sklearn.metrics import adjusted_rand_score

from pushsense.agents import EffectModel, MinEnt, play_episode
from pushsense.assets import CATALOGUE, LOOK_ALIKES
from pushsense.envs import PushLog, collect, record_lesson
from pushsense.envs.common.parallel import Workers
from pushsense.scripts.learning import CHECKING_PUSHES

SENSES = ("look", "force")
FIRST_SEED = 50_000  # of test episodes; no training log and no design used these


class Answer(NamedTuple):
    hidden: str
    best: str | None
    confidence: float
    pushes: int


def sensed_log(name, repeats=10, **options):
    return collect(OUT / f"senses-{name}.csv", repeats, seed=70, senses=SENSES, **options)


def built_in(path):
    tables = tomllib.loads(path.read_text())
    return {name: table | {"mesh": str(path.parent / table["mesh"])} for name, table in tables.items()}


def answers(model, options, episodes, pushes, names):
    """Of MinEnt, which stops at 90%. Every episode has a seed of its own."""
    results = []
    with gym.make("pushsense/PushHardware-v0" if "cell" in options else "pushsense/Push-v0", **options) as env:
        agent = MinEnt(model, env, seed=0)
        for name in names:
            for episode in range(episodes):
                seed = FIRST_SEED + 1000 * env.unwrapped.objects.index(name) + episode
                steps = play_episode(agent, env, pushes, seed=seed, options={"object": name})
                results.append(Answer(name, agent.belief.best, agent.belief.confidence, len(steps)))
    return results


def live(pool, model, episodes, names=None, pushes=12, senses=SENSES, **options):
    names = names or model.classes
    halves = [part for part in (names[::2], names[1::2]) if part]
    job = partial(answers, model, options | {"senses": senses}, episodes, pushes)
    return [answer for part in pool.map(job, halves) for answer in part]


def report(title, results, right=lambda answer: answer.best == answer.hidden):
    is_right = np.array([right(answer) for answer in results])
    confidence, pushes = np.array([answer[2:] for answer in results]).T
    stops = confidence >= 0.9
    wrong = sorted({f"{each.hidden} as {each.best}" for each in results if not right(each)})
    cells = f"{is_right.mean():.1%} right", f"{confidence.mean():.1%} stated", f"{pushes.mean():.2f} pushes"
    at_stop = f"{stops.mean():.1%} stop, {is_right[stops].mean():.1%} of them rightly"
    row(title, len(results), *cells, at_stop, "; ".join(wrong[:8]))


def is_flagged(answer):
    return answer.best is None


def naming(pool):
    report("the 16", live(pool, EffectModel.fit(PushLog.builtin(SENSES)), 25))
    report("the 16, randomised", live(pool, EffectModel.fit(sensed_log("random", randomize=True)), 25, randomize=True))
    report(
        "the 16, trained with the Kinect, in stereo",
        live(pool, EffectModel.fit(PushLog.builtin(SENSES)), 5, camera="stereo"),
    )


def look_alikes(pool):
    model = EffectModel.fit(PushLog.look_alikes())
    varied = EffectModel.fit(sensed_log("look-alikes-random", objects="look-alikes", randomize=True))
    alikes = partial(live, pool, objects="look-alikes")
    report("look-alikes, wrist", alikes(model, 25))
    report("look-alikes, joints", alikes(model, 10, force_sensor="joints"))
    report("look-alikes, randomised, wrist", alikes(varied, 20, pushes=4, randomize=True))
    report("look-alikes, randomised, joints", alikes(varied, 8, pushes=4, randomize=True, force_sensor="joints"))
    report("look-alikes, randomised but trained without", alikes(model, 5, pushes=4, randomize=True))


def refilled(pool):
    tables = built_in(LOOK_ALIKES)
    # Each name has seeds of its own. Those of the first two showed that the prior of a filling needed a change.
    heavier = tables["carton-full"] | {"mass": 1.5 * tables["carton-full"]["mass"]}
    options = {"names": ["c", "d"], "pushes": 4, "objects": catalogue("refilled", dict.fromkeys("abcd", heavier))}
    model = EffectModel.fit(PushLog.look_alikes())
    varied = EffectModel.fit(sensed_log("look-alikes-random", objects="look-alikes", randomize=True))
    report("refilled, wrist", live(pool, model, 50, **options), is_flagged)
    report("refilled, joints", live(pool, model, 25, force_sensor="joints", **options), is_flagged)
    report("refilled, randomised", live(pool, varied, 25, randomize=True, **options), is_flagged)


def left_out(log, options, name):
    """The answers on an object that is left out of the log, and then after one lesson on it."""
    model = EffectModel.fit(log[log.objects != name])
    before = answers(model, options, 10, 12, [name])
    with gym.make("pushsense/Push-v0", **options) as env:
        env.reset(seed=FIRST_SEED - 1 - env.unwrapped.objects.index(name), options={"object": name})
        taught = model.with_pushes(record_lesson(env, name))
    return before, answers(taught, options, 10, 12, [name])


def strangers(pool):
    """Boxes and miscellaneous objects are left out of the 16, and each scan out of the nine."""
    ycb = catalogue("scans", scans()) if DATA else None
    for title, random in (("", {}), (", randomised", {"randomize": True})):
        log = sensed_log("random", **random) if random else PushLog.builtin(SENSES)
        sets = {"built-in": (log, {}, [name for name in log.classes if name.startswith(("box", "misc"))])}
        if ycb:
            log = sensed_log(f"scans{'-random' if random else ''}", 5, objects=ycb, **random)
            sets["scans"] = log, {"objects": ycb}, log.classes
            report(f"scans, all known{title}", live(pool, EffectModel.fit(log), 10, objects=ycb, **random))
        for kind, (log, options, names) in sets.items():
            before, after = zip(
                *pool.map(partial(left_out, log, options | random | {"senses": SENSES}), names), strict=True
            )
            report(f"{kind} left out{title}", [each for part in before for each in part], is_flagged)
            report(f"{kind} taught{title}", [each for part in after for each in part])


def new_fillings(pool):
    options = {"objects": "look-alikes", "senses": SENSES}
    log = PushLog.look_alikes()
    before, after = zip(*pool.map(partial(left_out, log, options), log.classes), strict=True)
    report("look-alikes left out", [each for part in before for each in part], is_flagged)
    report("look-alikes taught", [each for part in after for each in part])


def unlabelled(case):
    """Sixty episodes from an empty model, by the rule of `identify --learn`."""
    title, names, randomize = case
    rng = np.random.default_rng(FIRST_SEED)
    hidden, given, model = rng.choice(names, 60).tolist(), [], None
    with gym.make("pushsense/Push-v0", objects=names, senses=SENSES, randomize=randomize) as env:
        agent = None
        for episode, name in enumerate(hidden):
            reset, made = {"seed": FIRST_SEED + episode, "options": {"object": name}}, []
            if agent:
                keep = lambda _, made=made: made.append(env.unwrapped.last_push)  # noqa: E731
                play_episode(agent, env, fewest_pushes=CHECKING_PUSHES, on_step=keep, **reset)
            else:
                env.reset(**reset)
            if not agent or agent.belief.best is None:
                lesson = record_lesson(env, episode, made, agent and (lambda seen, _, to=agent: to.observe(seen)))
                if not agent or agent.belief.best is None:
                    model = model.with_pushes(lesson) if model else EffectModel.fit(lesson)
                    agent = MinEnt(model, env, seed=0)
                    given.append(str(episode))
                    continue
            given.append(agent.belief.best)
    return title, f"adjusted Rand index {adjusted_rand_score(hidden, given):.3f}", f"{len(set(given))} names"


def learning(pool):
    mixed = list(built_in(CATALOGUE))[1::2]
    alike = [name for name in built_in(LOOK_ALIKES) if name.startswith(("carton", "can"))]
    cases = [("8 of the 16", mixed, False), ("8 look-alikes", alike, False)]
    cases += [(f"{title}, randomised", names, True) for title, names, _ in cases]
    for cells in pool.map(unlabelled, cases):
        row(*cells)


def twin(pool):
    on_twin = partial(live, pool, cell=calibrated_twin(), enable_motion=True, pushes=4)
    report("twin, the 16", on_twin(EffectModel.fit(PushLog.builtin(SENSES)), 3))
    model = EffectModel.fit(PushLog.look_alikes())
    report("twin, look-alikes, joints", on_twin(model, 4, objects="look-alikes"))


if __name__ == "__main__":
    with Workers() as workers:
        for part in wanted(naming, look_alikes, refilled, strangers, new_fillings, learning, twin):
            part(workers)
