"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from pushsense.agents import PaperModel, Protocol, benchmark
from pushsense.envs import collect


@pytest.fixture
def cluster(tmp_path):
    def start(role, *arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        launch = [sys.executable, "-m", f"distributed.cli.dask_{role}", *shared, *arguments]
        processes.append(subprocess.Popen(launch, cwd=tmp_path, stderr=subprocess.DEVNULL))

    processes, card = [], tmp_path / "scheduler.json"
    try:
        start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_results(cluster, tmp_path):
    from distributed import Client

    address, workers = cluster
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)
    here, there, names = tmp_path / "here.csv", tmp_path / "there.csv", ["ball-yb", "box-blue", "box-tea"]
    size_at_kill = []

    def kill_one_midway():
        while not there.exists():
            time.sleep(0.01)
        workers[0].kill()
        size_at_kill.append(there.stat().st_size)

    threading.Thread(target=kill_one_midway, daemon=True).start()
    collect(there, 4, only=names, cluster=address)
    log = collect(here, 4, only=names, workers=1)
    assert size_at_kill[0] < here.stat().st_size
    assert there.read_bytes() == here.read_bytes()

    study = {"protocol": Protocol(shuffles=2, sequences=5, resamples=3), "models": [PaperModel], "categories": False}
    ways = [benchmark(log, **study, **where) for where in ({"workers": 1}, {"workers": 2}, {"cluster": address})]
    for arms in zip(*(way.arms for way in ways), strict=True):
        for arm in arms[1:]:
            np.testing.assert_array_equal(arm.episodes.confidence, arms[0].episodes.confidence)
            np.testing.assert_array_equal(arm.scores["accuracy"].margin, arms[0].scores["accuracy"].margin)
