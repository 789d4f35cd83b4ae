from dataclasses import replace

import numpy as np
import pytest

from pushsense.agents import EffectModel, Lookahead, PaperModel, Protocol, Random, benchmark
from pushsense.agents.study.newcomers import newcomers
from pushsense.agents.study.protocol import Splitter
from pushsense.agents.study.tracks import Track
from pushsense.envs import InputError, PushLog
from pushsense.envs.common.parallel import Workers

OVERLAPPING = {name: lambda x, rng, k=k: rng.normal(0.7 * k * (x + 1), 1) for k, name in enumerate("abc")}


def study_of(log, models=(PaperModel,), policies=(), live=False, **protocol):
    protocol = Protocol(**{"shuffles": 1, "resamples": 0} | protocol)
    return benchmark(log, protocol, models=models, policies=policies, categories=False, live=live, workers=1)


def test_the_default_protocol_is_the_papers():
    protocol = Protocol()
    assert (protocol.folds, protocol.shuffles, protocol.sequences, protocol.reuse) == (2, 10, 25, True)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"folds": 1}, "folds must be a number from 2 to 20"),
        ({"pushes": 2.5}, "pushes must be a whole number"),
        ({"resamples": 2}, "resamples, unless 0,"),
        ({"group": 3}, "group"),
        ({"shufles": 3}, "shufles"),
    ],
)
def test_a_bad_protocol_is_refused_by_name(setting, cause):
    with pytest.raises(InputError, match=cause):
        Protocol(**setting)


def test_a_protocol_takes_numpys_numbers():
    given = Protocol(folds=np.int64(3), bins=np.int64(4), reuse=np.False_, confidence=np.float64(0.5))
    assert replace(given, seed=1) == Protocol(folds=3, bins=4, reuse=False, confidence=0.5, seed=1)


@pytest.mark.parametrize("group", [None, "Episode"])
def test_no_push_or_group_is_on_both_sides_of_a_split(log, group):
    splitter = Splitter(log, Protocol(group=group))
    units = log.extra["episode"] if group else np.arange(len(log))
    for run in range(splitter.protocol.shuffles):
        for fold in splitter.folds(run):
            assert not set(units[fold.train]) & set(units[fold.test])
            assert len(fold.train) == len(fold.test) == 800


def test_a_policy_is_built_afresh_from_the_training_half_alone(made_up_log):
    log, given = made_up_log(OVERLAPPING), []

    class Nosy(Random):
        def __init__(self, model, env, **options):
            super().__init__(model, env, **options)
            given.append(set(env.unwrapped.row_effects[:-1, 0]))

    rows = study_of(log, policies=[Nosy])["PaperModel / Nosy"].episodes.row.reshape(2, -1)
    assert len(given) == 2
    for training, tested in zip(given, rows, strict=True):
        assert len(training) == 75
        assert not training & set(log.effects[tested, 0])


def test_policies_meet_the_same_draws(made_up_log):
    first, second = (condition.episodes for condition in study_of(made_up_log(OVERLAPPING)).arms)
    same_action = first.action[:, 0] == second.action[:, 0]
    assert same_action.sum() > 10
    np.testing.assert_array_equal(first.row[same_action, 0], second.row[same_action, 0])


def test_without_reuse_no_episode_meets_a_row_twice(made_up_log):
    log = made_up_log(OVERLAPPING)
    for reuse in (True, False):
        rows = study_of(log, reuse=reuse)["PaperModel / MinEnt"].episodes.row
        assert all(len(set(episode)) == 12 for episode in rows) != reuse
        assert rows.min() >= 0


def test_a_run_that_never_gets_there_counts_as_not_reached(made_up_log):
    log = made_up_log(dict.fromkeys("abc", lambda _, rng: rng.normal()), 100)
    scores = study_of(log, pushes=2, confidence=0.99)["PaperModel / MinEnt"].scores
    assert (scores["reached"].value, scores["pushes_at_least"].value) == (0, 3)
    assert np.isnan(scores["right_when_reached"].value)


def test_intervals_cover_what_other_logs_of_the_same_objects_give(made_up_log):
    logs = [made_up_log(OVERLAPPING, 8, seed) for seed in range(40)]
    studies = [study_of(log, pushes=4, shuffles=4, resamples=100, sequences=25) for log in logs]
    pair = ("PaperModel / MinEnt", "PaperModel / Random")
    for estimates in ([s[pair[0]].scores for s in studies], [s.comparisons[pair] for s in studies]):
        values, lows, highs = (
            np.array([getattr(e["accuracy"], part) for e in estimates]) for part in ("value", "low", "high")
        )
        assert 0.9 <= np.mean((lows <= values.mean(axis=0)) & (values.mean(axis=0) <= highs)) < 0.995
        assert (highs - lows).mean() / 2 < 2.8 * values.std(axis=0).mean()


def test_every_pair_of_policies_is_compared_and_no_interval_passes_certainty(made_up_log):
    apart = {name: lambda _, rng, mean=mean: rng.normal(mean) for name, mean in zip("abc", (0, 3, 30), strict=True)}
    study = study_of(made_up_log(apart), policies=[Lookahead], shuffles=2, resamples=50)
    pairs = {tuple(name.split(" / ")[1] for name in pair) for pair in study.comparisons}
    assert pairs == {("MinEnt", "Random"), ("Lookahead", "Random"), ("Lookahead", "MinEnt")}
    accuracy = study["PaperModel / MinEnt"].scores["accuracy"]
    assert accuracy.value[-1] > 0.99
    assert (accuracy.low < accuracy.value).all()
    assert (accuracy.value <= accuracy.high).all()
    assert (accuracy.high <= 1).all()


def test_actions_that_never_repeat_are_studied_in_bins(made_up_log):
    log = made_up_log(OVERLAPPING, 20)
    log = replace(log, actions=log.actions + np.random.default_rng(0).uniform(-0.25, 0.25, log.actions.shape))
    for condition in study_of(log, models=[PaperModel, EffectModel], reuse=False, shuffles=3).arms:
        assert condition.scores["accuracy"].value[-1] > 0.7


def test_too_few_pushes_are_named(made_up_log):
    with pytest.raises(InputError, match="'c' has 2 pushes"):
        study_of(made_up_log(OVERLAPPING)[:102])


def test_a_live_study_tests_in_the_simulator(log):
    study = study_of(log[np.isin(log.objects, ["ball-red", "box-tea"])], live=True, sequences=2, pushes=2)
    episodes = study["PaperModel / MinEnt"].episodes
    assert episodes.right[:, -1].tolist() == [True] * 4
    assert (episodes.row == -1).all()


@pytest.mark.parametrize(("name", "reference"), [("any-angle", (0.52, 0.48)), ("square-on", (0.77, 0.81))])
def test_on_real_pushes_the_baseline_holds_and_the_default_model_beats_it(data, name, reference):
    log = PushLog.read(data / "mit-push" / f"{name}.csv")
    study = study_of(log, models=[PaperModel, EffectModel], reuse=False, shuffles=1 if len(log) > 5000 else 3)
    paper = [study[f"PaperModel / {policy}"].scores["accuracy"].value[-1] for policy in ("Random", "MinEnt")]
    ours = study["EffectModel / MinEnt"].scores
    assert paper == pytest.approx(reference, abs=0.12)
    assert ours["accuracy"].value[2] >= max(paper)
    assert 1 - ours["accuracy"].value[-1] <= (1 - max(paper)) / 3
    assert ours["overconfidence"].value.max() <= 0.05


def test_sizes_past_the_limits_are_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(PaperModel, "fit", None)
    labels, actions = np.indices((300, 40)).reshape(2, -1)
    log = PushLog(labels.astype(str), np.c_[actions], np.c_[labels], ("x",), ("y",))
    with pytest.raises(InputError, match="301 classes, 40 actions"):
        benchmark(log)
    with pytest.raises(InputError, match="the limit is 74 sequences"):
        benchmark(log, Protocol(sequences=100))


def test_many_objects_are_left_out_together_and_never_a_whole_category(made_up_log):
    log = made_up_log({f"{n:02}": lambda x, rng, n=n: 9 * (n // 2) + rng.normal(0, 0.1) for n in range(32)}, 2)
    track = Track(PaperModel, (), categories={name: str(int(name) // 2) for name in log.classes})
    with Workers(1) as pool:
        [shares] = newcomers([track], Splitter(log, Protocol(pushes=2)), pool, False).values()
    assert sorted(shares) == list(log.classes)
    assert min(share[-1] for share in shares.values()) > 0.9


@pytest.mark.parametrize(("pushes", "columns"), [(24, 1), (40, 2), (40, 5), (60, 8)])
def test_a_small_log_whose_actions_never_repeat_gives_a_study(pushes, columns):
    rng = np.random.default_rng(0)
    actions = rng.lognormal(size=(pushes, columns))
    objects = np.arange(pushes) % 2
    effects = rng.normal(10 * objects)[:, None]
    log = PushLog(objects, actions, effects, tuple(f"a{column}" for column in range(columns)), ("y",))
    assert study_of(log, shuffles=3).arms[0].scores["accuracy"].value[-1] > 0.8
