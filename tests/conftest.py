import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import settings

from pushsense.envs import PushLog

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run side by side
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".pytest_cache" / "home")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not ours to commit."""
    if not os.environ.get("PUSHSENSE_DATA"):
        pytest.skip("PUSHSENSE_DATA does not name the folder of real data sets")
    return Path(os.environ["PUSHSENSE_DATA"])


@pytest.fixture(scope="session")
def needs():
    """Skips where a machine lacks something. CI installs everything, so there it fails."""

    def require(present, what):
        if not present:
            (pytest.fail if os.environ.get("PUSHSENSE_NO_SKIPS") else pytest.skip)(f"needs {what}")

    return require


@pytest.fixture(scope="session")
def log():
    return PushLog.builtin()


@pytest.fixture(scope="session")
def model(log):
    from pushsense.agents import EffectModel

    return EffectModel.fit(log)


@pytest.fixture(scope="session")
def paper_model(log):
    from pushsense.agents import PaperModel

    return PaperModel.fit(log)


@pytest.fixture(scope="session")
def env():
    """The default simulator. A seeded reset makes it as good as new."""
    with gym.make("pushsense/Push-v0") as made:
        yield made


@pytest.fixture(scope="session")
def made_up_log():
    """Makes a log of five actions, from `{name: f(action, rng) -> effects}`."""

    def make(objects, repeats=10, seed=0):
        rng = np.random.default_rng(seed)
        rows = [(name, x, effect(x, rng)) for name, effect in objects.items() for x in [-1, -0.5, 0, 0.5, 1] * repeats]
        names, actions, effects = zip(*rows, strict=True)
        effects = np.reshape(effects, (len(rows), -1))
        return PushLog(names, np.c_[list(actions)], effects, ("x",), tuple("abcd"[: effects.shape[1]]))

    return make


@pytest.fixture
def python(tmp_path):
    """Runs code in a fresh interpreter, away from the checkout."""

    def run(code):
        result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `pushsense ...` in an empty folder, and returns what it printed. With `fails`, that is its error."""
    from pushsense.scripts.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["pushsense", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed, code = capsys.readouterr(), stop.value.code
        assert bool(code) == fails, (code, printed)
        return (code if isinstance(code, str) else printed.err) if fails else printed.out

    return run
