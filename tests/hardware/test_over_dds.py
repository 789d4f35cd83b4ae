"""Runs suites that use ROS 2, each in a private network. On a lab's own network, they could reach the real arm."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SUITES = {
    "contract": [HERE / "test_contract.py", "-k", "not simulator and not opens_nothing"],
    "arm": [HERE / "dds/arm_suite.py"],
    "camera": [HERE / "dds/camera_suite.py"],
}
# A shared machine can stall for longer than a trajectory lasts, and the arm then rightly stops. Only such a stop earns
# a second try. A wrong value or an unsafe command never does.
AFTER_A_STALL = ["--reruns", "1", "--only-rerun", "The arm was stopped", "--only-rerun", "No colour and depth"]


@pytest.fixture
def sourced(needs):
    """What a ROS setup file would set, for the builds that `make test-slow` installs."""
    if find_spec("rclpy"):
        return {}
    prefix = Path(sys.prefix, "ros")
    packages = list(prefix.glob("lib/python*/site-packages"))
    needs(packages, "ROS 2")
    libraries = [prefix / "lib", *packages[0].glob("ros_*.libs")]
    return {"PYTHONPATH": str(packages[0]), "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries))}


@pytest.mark.real_time
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_passes_over_dds(suite, in_private_network, sourced, tmp_path):
    settings = {"PUSHSENSE_OVER_DDS": "1", "ROS_LOG_DIR": str(tmp_path)}
    options = ["-q", "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner"]
    printed = in_private_network("-m", "pytest", *options, *AFTER_A_STALL, *SUITES[suite], **settings, **sourced)
    assert "skipped" not in printed
