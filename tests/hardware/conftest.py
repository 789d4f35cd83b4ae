import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pushsense.hardware import calibrate

TWIN = (Path(__file__).parents[2] / "examples/twin.toml").read_text()
# DDS also talks through shared memory, so that is private too.
PRIVATE_NETWORK = (
    'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && mount -t tmpfs none /dev/shm && exec "$@"'
)
ON_ROS = (
    ('url = "memq://"', 'driver = "ros2"'),
    ("[table]", '[ros2]\nnamespace = "/twin"\nwrench = "wrench"\nuse_sim_time = true\n[table]'),
    ("[table]", "[limits]\ncamera_timeout = 2\n[table]"),
)


def pytest_configure():
    if os.environ.get("PUSHSENSE_OVER_DDS"):
        assert len(Path("/proc/net/route").read_text().splitlines()) == 2, "this is not a private network"


@pytest.fixture(scope="session")
def libraries(needs):
    def require(*names):
        for name in names:
            try:
                __import__(name)
            except ImportError as error:
                needs(False, f"{name}: {error}")

    return require


@pytest.fixture(scope="session")
def calibrated_twin(libraries, tmp_path_factory):
    """The example twin's cell file, with its reference picture beside it."""
    libraries("pydrake", "tomlkit")
    cell = tmp_path_factory.mktemp("calibrated") / "cell.toml"
    cell.write_text(TWIN)
    calibrate(cell, enable_motion=True)
    return cell


@pytest.fixture
def write_cell(tmp_path, request):
    """Saves the example twin's cell after replacing some of its text. `twin` fills its table of that name."""

    def write(*changes, calibrated=True, **twin):
        text = TWIN
        if calibrated:
            original = request.getfixturevalue("calibrated_twin")
            shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
            text = original.read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        text += "\n[twin]\n" + "".join(f"{key} = {value!r}\n" for key, value in twin.items())
        (tmp_path / "cell.toml").write_text(text)
        return tmp_path / "cell.toml"

    return write


@pytest.fixture
def twin_cell(write_cell):
    """Over DDS, it names a twin that runs in a process of its own."""
    if not os.environ.get("PUSHSENSE_OVER_DDS"):
        yield write_cell()
        return
    cell = write_cell(*ON_ROS)
    with subprocess.Popen([Path(sys.executable).with_name("pushsense"), "twin", cell], stdout=subprocess.PIPE) as twin:
        assert twin.stdout.readline()
        yield cell
        twin.kill()


@pytest.fixture
def in_private_network(needs, libraries, tmp_path):
    """Runs a script where UDP reaches nothing but itself. On a lab's own network it could reach the real arm."""
    libraries("pydrake", "lcm")
    launch = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", PRIVATE_NETWORK, "sh"]
    works = sys.platform == "linux" and subprocess.run([*launch, "true"], capture_output=True).returncode == 0
    needs(works, "unshare and ip, to make a private network")

    def run(*arguments, **environment):
        command = [*launch, sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
