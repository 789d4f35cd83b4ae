"""The figures of docs/inside.md. Name parts to run only those, as in `measure_inside.py real`."""

import runpy
from functools import partial

import gymnasium as gym
import numpy as np
from measuring import DATA, OUT, calibrated_twin, catalogue, row, scans, wanted

from pushsense.agents import MechanicsModel, MinEnt, Pushes, Random
from pushsense.agents.mechanics.likelihood import Bodies
from pushsense.envs import read_tracked
from pushsense.envs.common.parallel import Workers
from pushsense.envs.mechanics.polygons import moments
from pushsense.envs.mechanics.pushing import support_radius
from pushsense.envs.probe.containers import draw_containers
from pushsense.envs.sim.bodies.container import container_mesh

FIRST_SEED = 50_000  # of test episodes; the model's errors were measured on lower ones
PROPERTIES = ("centre_of_mass_m", "mass_kg", "friction", "sliding_force_n")
PROBE, FAST = "pushsense/Probe-v0", "pushsense/ProbeFast-v0"


def score(belief, truth):
    """(properties, 2): the error in millimetres or per cent, and whether the interval holds. NaN if not estimated."""
    scores = []
    for name in PROPERTIES:
        (value, low, high, _), true = belief.estimate(name), truth[f"true_{name}"]
        error = 1000 * np.linalg.norm(value - true) if name == "centre_of_mass_m" else 100 * abs(value / true - 1)
        scores.append((error, np.mean((low <= true) & (true <= high)) + 0 * error))
    return scores


def report(title, scores, properties=PROPERTIES):
    scores = np.array(scores)
    is_estimated = ~np.isnan(scores[:, 0, 0])
    cells = [
        f"{name} {error:.1f} ({held:.0%})"
        for name, (error, held) in zip(properties, scores[is_estimated].mean(axis=0), strict=False)
    ]
    row(title, f"{is_estimated.sum()} of {len(scores)} estimated", *cells)


def episodes(env_id, options, policy, pushes, cases):
    """(cases, pushes, properties, 2), for pairs of a seed and an object's name or None. Then the put-backs."""
    results, put_back = [], 0
    with gym.make(env_id, **options) as env:
        for seed, name in cases:
            agent = policy(MechanicsModel(), env, seed=seed)
            agent.observe(env.reset(seed=seed, options={"object": name} if name else None)[0])
            results.append([])
            for _ in range(pushes):
                observation, *_, info = env.step(agent.act())
                agent.observe(observation)
                put_back += info["put_back"]
                results[-1].append(score(agent.belief, info | (twin_truth(env) if "cell" in options else {})))
    return np.array(results), put_back


def twin_truth(env):
    connection = env.unwrapped.rig.driver.connection
    state = connection.next_state()
    body = connection.clock.peer._shapes[state["object"]]
    centre = (np.array(state["pose"]) @ np.append(body.centre_of_mass, 1))[:2]
    values = centre, body.spec.mass, body.spec.friction, 9.81 * body.spec.mass * body.spec.friction
    return {f"true_{name}": value for name, value in zip(PROPERTIES, values, strict=True)}


def run(pool, env_id, policy, pushes, cases, **options):
    parts = list(pool.map(partial(episodes, env_id, options, policy, pushes), [cases[::2], cases[1::2]]))
    results = np.empty((len(cases), *parts[0][0].shape[1:]))
    results[::2], results[1::2] = parts[0][0], parts[1][0]
    return results, sum(put_back for _, put_back in parts)


def containers(pool, env_id, count):
    cases = [(FIRST_SEED + number, None) for number in range(count)]
    for policy, pushes in ((MinEnt, 4), (Random, 6)):
        results, put_back = run(pool, env_id, policy, pushes, cases)
        for push in range(pushes):
            report(f"{env_id}, {policy.__name__}, {push + 1} pushes", results[:, push])
        row(f"{put_back} put back")


def simulator(pool):
    containers(pool, PROBE, 120)


def fast(pool):
    containers(pool, FAST, 300)


def scanned(pool):
    objects = scans()
    cases = [(FIRST_SEED + 10 * index + number, name) for index, name in enumerate(objects) for number in range(5)]
    results, _ = run(pool, PROBE, MinEnt, 4, cases, objects=catalogue("scans", objects))
    for index, name in enumerate(objects):
        row(name, np.round(results[5 * index : 5 * index + 5, -1, :2, 0].T).tolist())
    report("scans", results[:, -1])


def twin(pool, count=12):
    drawn = draw_containers(200, np.random.default_rng(FIRST_SEED))
    tables = {}
    for index in np.flatnonzero(drawn.mass >= 1)[:count]:
        mesh = (OUT / f"container-{index}.stl").resolve()
        container_mesh(drawn, index).export(mesh)
        properties = {"mass": drawn.mass[index], "friction": drawn.friction[index], "up": "z", "collision": "hull"}
        tables[mesh.stem] = {"mesh": str(mesh), "centre_of_mass": drawn.centre_of_mass[index].tolist(), **properties}
    options = {"cell": calibrated_twin(), "enable_motion": True, "senses": ("look", "force"), "aim": "free"}
    job = partial(episodes, "pushsense/PushHardware-v0", policy=MinEnt, pushes=5)
    jobs = [
        partial(job, options | {"objects": catalogue(name, {name: table})}, cases=[(FIRST_SEED + number, name)])
        for number, (name, table) in enumerate(tables.items())
    ]
    report("twin", [results[0, -1] for results, _ in pool.run(jobs, "episode", False)])


def tracked(folder, tip_radius):
    return read_tracked(DATA / folder / "pushes.csv", DATA / folder / "outlines.csv", tip_radius)


def real(_):
    rng = np.random.default_rng(FIRST_SEED)
    block, scores = tracked("cmu-push", 0.001), []
    square = OUT / "square.csv"
    corners = ("0,0", "150,0", "150,150", "0,150")
    square.write_text("object,x_mm,y_mm\n" + "".join(f"{name},{xy}\n" for name in block.classes for xy in corners))
    lines = (DATA / "cmu-push/pushes.csv").read_text().splitlines()
    on_legs = [line for line, edge in zip(lines[1:], block.extra["edge"], strict=True) if edge != "1"]
    (OUT / "legs.csv").write_text("\n".join([lines[0], *on_legs]))
    passed_off = read_tracked(OUT / "legs.csv", square, 0.001)
    for name in block.classes:
        force = MechanicsModel.belief_from(block, name).estimate("sliding_force_n").value
        truth = dict.fromkeys((f"true_{each}" for each in PROPERTIES), force) | {
            "true_centre_of_mass_m": np.full(2, 0.05)
        }
        for _ in range(20):
            rows = rng.choice(np.flatnonzero((passed_off.objects == name) & passed_off.measured), 10, replace=False)
            scores.append(score(MechanicsModel.belief_from(passed_off[rows], name), truth)[::3])
    report("the block as a square, 10 pushes", scores, PROPERTIES[::3])

    plates, scores = tracked("mit-push", 0.00475), []
    for name in plates.classes:
        outline = plates.outlines[name]
        truth = dict.fromkeys((f"true_{each}" for each in PROPERTIES), 1.0) | {
            "true_centre_of_mass_m": moments(outline).centroid
        }
        for angle in rng.uniform(0, 2 * np.pi, 15):
            rows = rng.choice(np.flatnonzero((plates.objects == name) & plates.measured), 5, replace=False)
            support = outline + 0.02 * np.array([np.cos(angle), np.sin(angle)])
            scores.append(score(MechanicsModel.belief_from(plates[rows], name, support), truth)[:1])
    report("the plates, 5 pushes", scores)


def naming(_):
    """Random pushes, none of them met twice."""
    log, rng = tracked("cmu-push", 0.001), np.random.default_rng(FIRST_SEED)
    for training in (25, 5):
        results = []
        for _ in range(10):
            rank = np.empty(len(log), int)
            for label in range(len(log.classes)):
                rank[log.labels == label] = rng.permutation(np.sum(log.labels == label))
            model, test = MechanicsModel.fit(log[rank < training]), log[rank >= training]
            log_likelihoods = model.weigh(Pushes.from_log(test))
            for label in np.arange(len(log.classes)).repeat(30):
                evidence = log_likelihoods[rng.choice(np.flatnonzero(test.labels == label), 12, replace=False)].cumsum(
                    axis=0
                )
                posterior = model.hypotheses.by_class(np.exp(evidence - evidence.max(axis=1, keepdims=True)))
                results.append((posterior.argmax(axis=1) == label, posterior.max(axis=1) / posterior.sum(axis=1)))
        right, stated = 100 * np.mean(results, axis=0)[:, [0, 3, 11]]
        row(f"{training} training pushes, after 1, 4 and 12", f"right {right.round()}", f"stated {stated.round()}")


def to_goals(assumes_even_load, seeds):
    example, results = runpy.run_path("examples/push_to_goal.py"), []
    with gym.make(PROBE) as env:
        for seed in seeds:
            observation, _ = env.reset(seed=seed)
            if len(env.unwrapped.world.tabletop.body.outline) != 8:  # only boxes
                continue
            agent, rng = (
                MinEnt(MechanicsModel(), env, seed=seed, target="centre_of_mass_m"),
                np.random.default_rng(seed),
            )
            agent.observe(observation)
            for _ in range(3):
                agent.observe(env.step(agent.act())[0])
            goal = np.array(
                [rng.uniform(0.55, 0.65), rng.uniform(-0.05, 0.1), agent.belief.pose[2] + rng.uniform(-1, 1)]
            )
            if assumes_even_load:
                _, centroid, radius = moments(agent.belief.outline)
                even = Bodies(centroid[None], support_radius(radius, np.zeros((1, 2))), np.full(1, 0.5), np.ones(1))
                agent.belief.likely_bodies = lambda _, even=even: even
            results.append(example["push_to"](goal, agent, env))
    return results


def goals(pool):
    seeds = range(FIRST_SEED, FIRST_SEED + 70)
    for title, assumes_even_load in (("with the belief", False), ("assuming an even load", True)):
        results = [
            each for part in pool.map(partial(to_goals, assumes_even_load), [seeds[::2], seeds[1::2]]) for each in part
        ]
        pushes = [count for count in results if count]
        row(f"goal {title}", f"{len(pushes)} of {len(results)} reached", f"in {np.mean(pushes):.1f} pushes")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    with Workers() as workers:
        for part in wanted(simulator, fast, twin, goals, *((scanned, real, naming) if DATA else ())):
            part(workers)
