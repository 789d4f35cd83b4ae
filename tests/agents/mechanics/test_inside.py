"""`MechanicsModel`, on free pushes."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import t as student

from pushsense.agents import Lookahead, MechanicsModel, MinEnt, Random, play_episode
from pushsense.agents.mechanics.pooling import pool
from pushsense.envs import Failure, InputError, record_lesson
from pushsense.envs.probe.spaces import FAILURES, PROPERTIES, as_command

PROBE, FAST, CENTRE = "pushsense/Probe-v0", "pushsense/ProbeFast-v0", "centre_of_mass_m"


def probe(env, seed, pushes=4, policy=MinEnt, **options):
    agent = policy(MechanicsModel(), env, seed=seed, **options)
    steps = play_episode(agent, env, pushes, seed=seed, stop_when_done=False)
    return agent, steps[-1].info


def holds(agent, info, name):
    _, low, high, _ = agent.belief.estimate(name)
    return np.mean((low <= info[f"true_{name}"]) & (info[f"true_{name}"] <= high))


def centre_error(agent, info):
    return np.linalg.norm(agent.belief.estimate(CENTRE).value - info[f"true_{CENTRE}"])


def test_four_pushes_through_the_camera_find_what_is_inside():
    with gym.make(PROBE) as env:
        results = [probe(env, seed) for seed in range(6)]
    assert np.mean([centre_error(*result) for result in results]) < 0.006
    for name in ("mass_kg", "friction"):
        errors = [agent.belief.estimate(name).value / info[f"true_{name}"] - 1 for agent, info in results]
        assert np.mean(np.abs(errors)) < 0.08


def test_intervals_hold_and_choosing_pays():
    env = gym.make(FAST)
    chosen, random = ([probe(env, seed, 3, policy) for seed in range(50)] for policy in (MinEnt, Random))
    for name in PROPERTIES:
        assert 0.8 < np.mean([holds(*result, name) for result in chosen + random]) < 0.98
    assert np.nanmean([centre_error(*result) for result in chosen]) < 0.8 * np.nanmean(
        [centre_error(*result) for result in random]
    )


def test_a_long_episode_stays_on_the_table_and_can_be_made():
    env = gym.make(FAST)
    steps = play_episode(Random(MechanicsModel(), env, seed=0), env, 30, seed=3, stop_when_done=False)
    assert not any(step.info["put_back"] or step.info["failure"] for step in steps)


def test_it_stops_at_the_precision_that_was_asked_for():
    env, pushes = gym.make(FAST), []
    for precision in (0.015, 0.004):
        agent = MinEnt(MechanicsModel(), env, seed=0, target=CENTRE, precision=precision)
        pushes.append(len(play_episode(agent, env, 12, seed=1)))
        _, low, high, _ = agent.belief.estimate(CENTRE)
        assert (high - low).max() <= 2 * precision
    assert pushes[0] < pushes[1]


def test_without_force_the_mass_keeps_its_prior_and_says_so():
    with gym.make(PROBE, senses=["look"]) as env:
        agent, info = probe(env, 0)
        mass = agent.belief.estimate("mass_kg")
        assert "no force" in mass.note
        assert mass.high / mass.low > 100
        assert centre_error(agent, info) < 0.012
        with pytest.raises(InputError, match="without the sense of force"):
            MinEnt(MechanicsModel(), env, target="mass_kg")


def test_what_rolls_or_topples_is_reported_and_not_estimated():
    with gym.make(PROBE, objects=["ball-red"]) as env:
        agent, _ = probe(env, 0, 1)
    assert agent.done
    assert np.isnan(agent.belief.estimate("mass_kg").value)
    assert "rolls" in agent.belief.estimate(CENTRE).note

    with gym.make(PROBE, objects=["cyl-roll"]) as env:
        agent = MinEnt(MechanicsModel(), env)
        agent.observe(env.reset(seed=0)[0])
        agent.observe(env.step(as_command(np.array([90, 0, 0.95, 0.2, 0.08])))[0])
    assert "toppled" in agent.belief.estimate("friction").note


def test_what_moves_unlike_a_rigid_object_is_reported():
    env = gym.make(FAST)
    agent = MinEnt(MechanicsModel(), env, seed=0)
    agent.observe(env.reset(seed=2)[0])
    for turn in (0.8, -0.8) * 3:
        observation, *_ = env.step(agent.act())
        agent.observe(observation | {"pose": observation["pose"] + (0.02 * turn, 0, turn), "turn_seen": 1})
    assert "rigid" in agent.belief.problem


def test_a_centre_that_is_no_longer_known_says_so():
    env = gym.make(FAST)
    agent, _ = probe(env, 0, 2)
    mass = agent.belief.estimate("mass_kg").value
    unread = env.step(agent.act())[0] | {"measured": 0}
    agent.observe(unread | {"failure": FAILURES.index(Failure.VIEW_LOST)})
    assert "lost sight" in agent.belief.estimate(CENTRE).note

    agent, _ = probe(env, 0, 2)
    agent.observe(unread | {"failure": FAILURES.index(Failure.AMBIGUOUS_TURN), "outline_number": np.array([2])})
    assert "this is the prior" in agent.belief.estimate(CENTRE).note
    assert agent.belief.estimate("mass_kg").value == pytest.approx(mass, rel=0.02)


def test_predictions_hold_the_next_motion():
    env, deviations = gym.make(FAST), []
    for seed in range(30):
        agent, _ = probe(env, seed, 3)
        action = as_command(np.array([30.0 * seed - 180 - 360 * (seed // 12), 0.4, 0.1, 0.1, 0.04]))
        mean, spread = agent.belief.predict(action)
        observation, *_ = env.step(action)
        if observation["turn_seen"]:
            deviations.append((observation["pose"] - observation["pose_before"] - mean) / spread)
            assert spread[2] < np.radians(12)
    assert 0.3 < np.sqrt(np.mean(np.square(deviations))) < 1.5


def test_the_example_reaches_its_goal(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/push_to_goal.py"), run_name="__main__")
    assert "Reached the goal" in capsys.readouterr().out


def test_pooling_finds_the_likeliest_value():
    estimates, scales = np.array([2.0, 2.2, 1.9, 2.1, 5.0]), np.array([0.1, 0.2, 0.1, 0.3, 0.2])
    best = minimize_scalar(lambda x: -student.logpdf(estimates, 4, x, scales).sum(), bounds=(1.5, 2.5))
    assert pool(estimates[:, None], scales[:, None] ** -2).mean.item() == pytest.approx(best.x, abs=0.01)


def test_mistakes_name_their_cause(env, model):
    fast = gym.make(FAST)
    for make, cause in (
        (lambda: MinEnt(MechanicsModel(), env), "needs free pushes"),
        (lambda: MinEnt(model, env, target="mass_kg"), "for a MechanicsModel"),
        (lambda: MinEnt(MechanicsModel(), fast, target="mass"), "mass_kg"),
        (lambda: MinEnt(MechanicsModel(), fast, precision=0.1), "Name that as the target"),
        (lambda: MinEnt(MechanicsModel(), fast).act(), "observation of env.reset"),
        (lambda: record_lesson(fast, "tin"), "paper's ten pushes"),
        (lambda: Lookahead(MechanicsModel(), fast, depth=3), "depth must be"),
        (lambda: MechanicsModel.fit(model.training_log), "tracked pushes"),
    ):
        with pytest.raises(InputError, match=cause):
            make()


def test_an_object_that_was_knocked_aside_unfelt_does_not_become_weightless():
    env = gym.make("pushsense/ProbeFast-v0")
    agent = MinEnt(MechanicsModel(), env)
    agent.observe(env.reset(seed=0)[0])
    agent.observe(env.step(agent.act())[0])
    before = agent.belief.estimate("mass_kg")
    seen = env.step(agent.act())[0]
    backwards = seen["pose_before"] - (seen["pose"] - seen["pose_before"]) * (0.4, 0.4, 0)
    agent.observe(seen | {"pose": backwards, "force": np.array([-0.02, 0.01, 0.02])})
    assert agent.belief.estimate("mass_kg") == before


def test_one_force_that_is_far_too_low_does_not_outvote_three():
    forces = np.array([[0.35], [2.3], [2.2], [2.4]])
    assert pool(forces, (0.05 * forces) ** -2).mean == pytest.approx(2.3, abs=0.1)
