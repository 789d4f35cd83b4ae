import csv
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from pushsense.agents import EffectModel, FixedSequence, Learned, MechanicsModel, Oracle, Random, run_suite
from pushsense.agents.study.intervals import Score
from pushsense.agents.suite.tasks import CENTRE, MASS, RIGHT
from pushsense.envs import InputError
from pushsense.scripts.report.figures import policy_styles
from pushsense.scripts.report.text_table import TextTable


class Mine(Random):
    """The same choices as Random."""


def test_the_learned_policy_beats_random_and_a_users_policy_meets_the_same_objects():
    suite = run_suite([Mine], fast=True, episodes=32, pushes=2, baselines=["Random", "Learned"], workers=1)
    random, learned, mine = (entry.scores for entry in suite.entries["inside"].values())
    assert mine[CENTRE].value.tolist() == random[CENTRE].value.tolist()
    assert (learned[CENTRE] - random[CENTRE]).high[-1] < 0
    assert (learned[MASS] - random[MASS]).high[-1] < 0


def test_the_oracle_pushes_where_the_true_object_differs_from_the_rest(made_up_log):
    def differing_at(place):
        return lambda action, rng: rng.normal(8 * (action == place))

    log = made_up_log({"left": differing_at(-1), "middle": differing_at(0), "right": differing_at(1)})
    env = gym.make("pushsense/Replay-v0", log=log)
    oracle = Oracle(EffectModel.fit(log), env, seed=0)
    with pytest.raises(InputError, match="needs the truth"):
        oracle.act()
    for name, action in (("left", 0), ("middle", 2), ("right", 4)):
        oracle.reveal(env.reset(options={"object": name})[1])
        assert oracle.act() == action


def test_a_naming_task_scores_shares():
    suite = run_suite(tasks="paper", episodes=16, pushes=1, baselines=["Oracle"], workers=1)
    right = suite.entries["paper"]["Oracle"].scores[RIGHT]
    assert 1 / 16 < right.low[0] < right.value[0] <= right.high[0] <= 1


def test_the_command_prints_and_saves_every_baseline_and_replaces_only_its_own_files(command):
    run = ("suite", "--fast", "--episodes", 2, "--pushes", 2, "--workers", 1, "--out", "out")
    printed = command(*run)
    for name in ("Random", "FixedSequence", "MinEnt", "Lookahead", "Learned", "Oracle"):
        assert name in printed
    rows = list(csv.DictReader(Path("out/tables/inside.csv").read_text().splitlines()))
    results = json.loads(Path("out/results.json").read_text())["tasks"]["inside"]
    assert float(rows[2][CENTRE]) == pytest.approx(results["MinEnt"][CENTRE]["value"][-1], abs=0.05)
    assert len(Path("out/tables/inside-differences.csv").read_text().splitlines()) == 1 + 15
    command(*run, "--baseline", "Random")
    Path("out/tables/paper.csv").write_text("mine")
    assert "is not a table" in command(*run, fails=True)


def test_a_fixed_sequence_follows_the_object_as_it_turns():
    env = gym.make("pushsense/ProbeFast-v0")
    agent = FixedSequence(MechanicsModel(), env, sequence=[(90, 0.75), (90, 0)])
    agent.observe(env.reset(seed=4)[0])
    in_its_frame = []
    for _ in range(2):
        seen = env.step(agent.act())[0]
        agent.observe(seen)
        in_its_frame.append(seen["action"][0] - np.degrees(seen["pose_before"][2]))
    assert abs(seen["pose_before"][2]) > 0.2
    assert np.sin(np.radians(np.diff(in_its_frame))) == pytest.approx(0, abs=1e-4)


def test_a_fixed_sequence_finds_the_long_side_again_on_a_new_outline():
    env = gym.make("pushsense/ProbeFast-v0")
    agent = FixedSequence(MechanicsModel(), env, sequence=[(0, 0)])
    seen, _ = env.reset(seed=4)
    oblong = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.08, 0.03)
    for number, (outline, long_side) in enumerate([(oblong, 0), (oblong[::-1, ::-1], 90)]):
        agent.observe(seen | {"outline": outline, "outline_number": np.array([number]), "pushes": np.array([number])})
        assert np.sin(np.radians(180 * agent.act()[0] - long_side)) == pytest.approx(0, abs=0.02)


def test_a_share_of_few_episodes_has_the_interval_of_those_few():
    share = Score.of_episodes(np.where(np.arange(400) < 5, 1.0, np.nan), np.zeros(400, int), is_share=True)
    assert share.low == pytest.approx(stats.binomtest(5, 5).proportion_ci(method="wilson").low, abs=0.01)


def test_a_file_that_is_no_network_is_refused(tmp_path):
    (tmp_path / "weights.json").write_text("[[[[1, 2]], [0]]]")
    with pytest.raises(InputError, match="14 features"):
        Learned(MechanicsModel(), gym.make("pushsense/ProbeFast-v0"), weights=tmp_path / "weights.json")


def test_learned_allows_for_the_size_of_the_fingertip():
    observation, _ = gym.make("pushsense/ProbeFast-v0").reset(seed=0)
    costs = []
    for tip_radius in (0.01, 0.02):
        agent = Learned(MechanicsModel(), gym.make("pushsense/Probe-v0", push={"tip_radius": tip_radius}))
        agent.observe(observation)
        costs.append(agent.costs(agent.belief)[0])
    is_central = agent.actions[:, 1] == 0  # the tip's size moves every line but the middle one
    assert np.isclose(*costs).tolist() == is_central.tolist()


def test_intervals_over_episodes_are_students_and_wilsons():
    values, one_stratum = np.random.default_rng(0).normal(size=40), np.zeros(40, int)
    ours = Score.of_episodes(values, one_stratum)
    assert (ours.low, ours.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    for right in (30, 40):
        share = Score.of_episodes(1.0 * (np.arange(40) < right), one_stratum, is_share=True)
        assert (share.low, share.high) == pytest.approx(
            stats.binomtest(right, 40).proportion_ci(method="wilson"), abs=0.01
        )


def test_eight_policies_have_eight_colours_and_built_in_ones_keep_theirs():
    styles = policy_styles(["MinEnt", "Random", *"abcdef"])
    assert len({style["color"] for style in styles.values()}) == 8
    assert styles["MinEnt"] == policy_styles(["a", "Oracle", "MinEnt"])["MinEnt"]


def test_a_users_text_stays_text_in_a_table():
    table = TextTable(["", "Right (%)"], [["=cmd|a_b", "+3.0 ± 1.5"], [r"\input{x}", "99.0 (97.0 to 100.0)"]])
    assert table.as_csv().splitlines()[1:] == ["'=cmd|a_b,3.0,1.5,4.5", r"\input{x},99.0,97.0,100.0"]
    assert r"=cmd\textbar{}a\_b & +3.0 $\pm$ 1.5" in table.as_latex()
    assert r"\input" not in table.as_latex()
