from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pushsense.envs import DeviceError, InputError
from pushsense.envs.sim.camera import KINECT
from pushsense.hardware import Cell, calibrate


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('url = "memq://"', "", "'url' is required"),
        ('model = "iiwa14"', "", "'model' is required"),
        ("iiwa14", "iiwa7", "40 mm off"),
        ("memq://", "udpm://239.255.76.67:7667?ttl=0", "where a real arm listens"),
        ("memq://", "udpm://", "where a real arm listens"),
        ("memq://", "file:///log", "udpm://"),
        ("tip_radius", "radius", r"\[tool\]: Unknown key 'radius'. Valid: length, tip_radius"),
        ("[table]", "[tabel]", "Unknown table.*Valid: arm"),
        ("length = 0.22", "length = 220", "0.1 to 0.3 m"),
        ("x = [0.3, 0.82]", "x = [0.82, 0.3]", r"\[low, high\]"),
        ("home = [0.6, -0.1]", "home = [0.9, 0]", "outside"),
        ("pose = [[1.0", "pose = [[2.0", "rigid"),
        ("[table]", "[limits]\ntravel_speed = 2\n[table]", "0.02 to 0.25 m/s"),
        ("height = 0.0", "height = 0.25", "upright at park"),
        ("[arm]", "format = 2\n[arm]", "Upgrade"),
    ],
)
def test_a_wrong_cell_file_is_refused(write_cell, old, new, cause):
    with pytest.raises(InputError, match=cause):
        Cell.read(write_cell((old, new)))


def test_the_env_needs_a_calibration_and_the_tool_that_the_pushes_ask_for(write_cell):
    with pytest.raises(InputError, match="pushsense calibrate"):
        gym.make("pushsense/PushHardware-v0", cell=write_cell(calibrated=False))
    with pytest.raises(InputError, match=r"the cell's tool has 0\.01"):
        gym.make("pushsense/PushHardware-v0", cell=write_cell(), push={"tip_radius": 0.005})


def test_calibration_recovers_the_cameras_pose_and_the_table(write_cell, libraries, command):
    libraries("pydrake", "tomlkit")
    cell = write_cell(("height = 0.0", "height = 0.012  # by tape"), calibrated=False)
    assert "see calibration above" in command("check", cell, fails=True)
    assert "enable_motion" in command("calibrate", cell, fails=True)
    assert "Held-out poses miss by 0." in command("calibrate", cell, "--enable-motion")
    found = Cell.read(cell)
    pose = np.array(found.camera.pose)
    assert np.linalg.norm(pose[:3, 3] - KINECT.pose[:3, 3]) < 0.002
    assert Rotation.from_matrix(pose[:3, :3] @ KINECT.pose[:3, :3].T).magnitude() < np.radians(0.2)
    assert found.table.height == pytest.approx(0, abs=0.001)
    assert "# by tape" in cell.read_text()
    assert command("check", cell).count("ok ") == 3


def test_a_calibration_that_fails_its_check_is_not_saved(twin_cell, libraries):
    libraries("tomlkit")
    before = twin_cell.read_text()
    with pytest.raises(DeviceError, match="Held-out poses miss"):
        calibrate(twin_cell, True, square=0.05)
    assert twin_cell.read_text() == before


def test_the_check_notices_a_camera_that_has_moved(write_cell, libraries, command):
    libraries("pydrake")
    assert "calibration" in command("check", write_cell(("0.56]", "0.57]")), fails=True)


def test_the_board_prints_at_its_true_size(command):
    command("calibrate", "--board", "board.pdf")
    box = Path("board.pdf").read_bytes().split(b"/MediaBox [")[1].split(b"]")[0].split()
    assert float(box[2]) / 72 * 25.4 == pytest.approx(7.5 * 36, abs=0.1)


def test_identify_runs_on_a_cell(twin_cell, command):
    assert "--enable-motion" in command("identify", "--cell", twin_cell, fails=True)
    printed = command("identify", "--cell", twin_cell, "--enable-motion", "--object", "box-brown", "--seed", 0)
    assert "It is box-brown" in printed
