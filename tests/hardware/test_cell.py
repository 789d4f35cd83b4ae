import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pushsense.envs import InputError
from pushsense.hardware import Cell


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('url = "memq://"', "", "'url' is required"),
        ('model = "iiwa14"', "", "'model' is required"),
        ("iiwa14", "ur5", "Valid: iiwa14, iiwa7, kr6"),
        ('model = "iiwa14"', 'urdf = "arm.urdf"', "both 'urdf' and 'flange'"),
        ('url = "memq://"', 'driver = "ros2"', "namespace must be /twin"),
        ("[table]", "[ros2]\nuse_sim_time = true\n[table]", "both the arm and the camera on ROS 2"),
        ("[table]", "[ros2]\njoint_names = ['a', 'b']\n[table]", "7 different names"),
        ("[table]", "[ros2]\ncolour = 'my camera'\n[table]", "colour"),
        ("[camera]", "[camera]\nposition = [600, 750, 600]", "in metres"),
        ("[table]", "[ros2]\ncontroller = ''\n[table]", "controller"),
        ("[camera]", "[camera]\nresolution = [64000, 480]", "120 to 4096"),
        ("[workspace]", "[workspace]\nobstacles = [{x = [0, 1], y = [0, 1]}]", "lacks the key 'z'"),
        ("[workspace]", "[workspace]\nobstacles = [{x = [0, 1], y = [0, 1], z = [0.8, 1]}]", "park.*obstacle"),
        ("memq://", "udpm://239.255.76.67:7667?ttl=0", "where a real arm listens"),
        ("memq://", "udpm://", "where a real arm listens"),
        ("memq://", "file:///log", "udpm://"),
        ("tip_radius", "radius", r"\[tool\]: Unknown key 'radius'. Valid: length, tip_radius"),
        ("[table]", "[tabel]", "Unknown table.*Valid: arm"),
        ("length = 0.22", "length = 220", "0.1 to 0.3 m"),
        ("x = [0.3, 0.82]", "x = [0.82, 0.3]", r"\[low, high\]"),
        ("home = [0.6, -0.1]", "home = [0.9, 0]", "outside"),
        ("[camera]", f"[camera]\npose = {(2 * np.eye(4)).tolist()}", "rigid"),
        ("[camera]", "[camera]\ndistortion = [0.1]", "k1, k2, p1, p2, k3"),
        ("[table]", "[limits]\ntravel_speed = 2\n[table]", "0.02 to 0.25 m/s"),
        ("height = 0.0", "height = 0.25", "upright at park"),
        ("[arm]", "format = 4\n[arm]", "Upgrade"),
        ("[arm]", 'format = "3"\n[arm]', "without quotes"),
    ],
)
def test_a_wrong_cell_file_is_refused(write_cell, old, new, cause):
    with pytest.raises(InputError, match=cause):
        Cell.read(write_cell((old, new), calibrated=False))


def test_the_env_needs_the_tool_that_the_pushes_ask_for(twin_cell):
    with pytest.raises(InputError, match=r"the cell's tool has 0\.01"):
        gym.make("pushsense/PushHardware-v0", cell=twin_cell, push={"tip_radius": 0.005})


def test_the_board_prints_at_its_true_size(command):
    command("calibrate", "--board", "board.pdf")
    box = Path("board.pdf").read_bytes().split(b"/MediaBox [")[1].split(b"]")[0].split()
    assert float(box[2]) / 72 * 25.4 == pytest.approx(7.5 * 36, abs=0.1)


def test_identify_runs_on_a_cell(twin_cell, command):
    assert "--enable-motion" in command("identify", "--cell", twin_cell, fails=True)
    printed = command("identify", "--cell", twin_cell, "--enable-motion", "--object", "misc-siba", "--seed", 0)
    assert re.search("(It is|most likely) misc-siba", printed)  # which Drake and Bullet move alike
