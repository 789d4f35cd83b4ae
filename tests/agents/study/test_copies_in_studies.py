import numpy as np
import pytest

from pushsense.agents import PaperModel, Protocol, benchmark
from pushsense.agents.study.protocol import Splitter
from pushsense.envs import InputError, PushLog

FOUR = ["box-blue", "box-brown", "box-tea", "ball-red"]


@pytest.fixture
def once(log):
    return log[np.isin(log.objects, FOUR)]


@pytest.mark.parametrize("group", [None, "episode"])
def test_copies_are_in_no_fold_and_rows_keep_their_numbers(once, group):
    protocol = Protocol(group=group, shuffles=2, resamples=3)
    single = Splitter(once, protocol)
    doubled = Splitter(once[np.arange(len(once)).repeat(2)], protocol)
    for run in range(single.protocol.shuffles):
        for expected, fold in zip(single.folds(run), doubled.folds(run), strict=True):
            np.testing.assert_array_equal(fold.train, 2 * expected.train)
            np.testing.assert_array_equal(fold.test, 2 * expected.test)


def test_copies_do_not_make_up_for_too_few_readings(once):
    few = PushLog.join([once[once.objects == name][:3] for name in FOUR])
    with pytest.raises(InputError, match="has 3 pushes with a reading"):
        Splitter(PushLog.join([few, few]), Protocol())


@pytest.mark.parametrize("live", [False, True])
def test_a_log_joined_to_itself_scores_as_it_does_alone(once, live):
    protocol = Protocol(shuffles=1, resamples=0, sequences=1 if live else 5, pushes=2)
    single, doubled = (
        benchmark(log, protocol, models=[PaperModel], categories=False, live=live, workers=1)
        for log in (once, PushLog.join([once, once]))
    )
    for expected, condition in zip(single.arms, doubled.arms, strict=True):
        for score in ("accuracy", "stated_confidence"):
            np.testing.assert_array_equal(condition.scores[score].value, expected.scores[score].value)


def test_the_commands_and_the_report_name_copies(once, command, tmp_path, monkeypatch):
    once.write(tmp_path / "once.csv")
    (tmp_path / "twice.csv").write_text(2 * (tmp_path / "once.csv").read_text())
    printed = []
    monkeypatch.setattr("click.echo", lambda message="", **_: printed.append(str(message)))
    quick = ("--shuffles", 1, "--sequences", 2, "--resamples", 0, "--no-categories", "--workers", 1)
    command("fit", "twice.csv", "--model", "paper")
    command("benchmark", "twice.csv", "--model", "paper", "--out", "study", *quick)

    note = "400 of 800 pushes are copies"
    assert sum(note in line for line in printed) == 2
    assert any("from 400 pushes" in line for line in printed)
    assert note in (tmp_path / "study/report.html").read_text()
