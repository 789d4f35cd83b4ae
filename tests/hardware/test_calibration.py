"""Calibration, and the refusal to push once it no longer holds. The twin's camera and finger are really changed."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import gymnasium as gym
import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from pushsense.envs import DeviceError, InputError, Robot, UnsafeMotionError
from pushsense.envs.robots.camera import KINECT
from pushsense.envs.robots.layout import USUAL_TABLE
from pushsense.envs.sim.camera import SimFrame
from pushsense.envs.sim.render import props
from pushsense.hardware import Cell, StoredFrame, calibrate, check_cell
from pushsense.hardware.rig import Rig

IIWA = Robot.named("iiwa14")
HARDWARE = "pushsense/PushHardware-v0"
RELEASED = Path(__file__).parents[1] / "released"
TOUCH_FLANGE = 0.0246  # how much longer it is than the plain one
ALONG_THE_SIGHT = KINECT.pose[:3, 2]
ROLL = block_diag(Rotation.from_euler("z", 1, degrees=True).as_matrix(), 1)
MOVES = [{"camera_shift": (0.01 * way).tolist()} for way in (*np.eye(3), ALONG_THE_SIGHT)]
MOVES += [{"camera_turn": way.tolist()} for way in (*np.eye(3), ALONG_THE_SIGHT)]
MOVES += [{"camera_shift": [0.1, 0, 0]}, {"camera_turn": [0, 0, 20]}]


def make(cell, **options):
    return gym.make(HARDWARE, cell=cell, enable_motion=True, objects=["box-tea"], **options)


def watch(env, true_length=0.22):
    """The twin behind an env, and a list that fills with its fingertip's true places."""
    rig, tips = env.unwrapped.rig, []
    twin, arm = rig.driver.clock.peer, rig.arm
    arm.joints()
    tick = twin.tick

    def tick_and_look():
        tick()
        tips.append(IIWA.tip_positions(twin.joints()[None], true_length)[0])

    twin.tick = tick_and_look
    return twin, tips


def test_calibration_finds_the_camera_the_table_and_a_longer_flange(write_cell, libraries, command):
    libraries("pydrake", "tomlkit")
    twin = {"flange_extension": TOUCH_FLANGE, "camera_shift": [0.03, 0, 0.02], "camera": "stereo"}
    cell = write_cell(("height = 0.0", "height = 0.012  # by tape"), calibrated=False, **twin)
    assert "see calibration above" in command("check", cell, fails=True)
    assert "enable_motion" in command("calibrate", cell, fails=True)
    assert "Held-out poses miss by 0." in command("calibrate", cell, "--enable-motion")
    found = Cell.read(cell)
    pose = np.array(found.camera.pose)
    assert np.linalg.norm(pose[:3, 3] - KINECT.pose[:3, 3] - twin["camera_shift"]) < 0.002
    assert Rotation.from_matrix(pose[:3, :3] @ KINECT.pose[:3, :3].T).magnitude() < np.radians(0.2)
    assert found.table.height == pytest.approx(0, abs=0.001)
    assert found.tool.measured_length == pytest.approx(0.22 + TOUCH_FLANGE, abs=0.0015)
    assert "# by tape" in cell.read_text()
    assert command("check", cell).count("ok ") == 3

    with make(cell, push={"height": 0.05}) as env:
        _, tips = watch(env, 0.22 + TOUCH_FLANGE)
        env.reset(seed=0)
        assert env.step(2)[0]["measured"]
    assert np.min(tips, axis=0)[2] == pytest.approx(
        0.017, abs=0.002
    )  # the ball's radius, and 6 mm over the table's top


def test_a_misprinted_board_a_depth_bias_and_an_earlier_finger_are_allowed_for(write_cell, monkeypatch):
    cell = write_cell(("length = 0.22\n", "length = 0.12\n"))
    true_depth = SimFrame.depth
    monkeypatch.setattr(SimFrame, "depth", lambda *arguments: np.float32(1.02) * true_depth(*arguments))
    found = calibrate(cell, enable_motion=True, square=0.035)
    assert np.linalg.norm(found.camera.pose[:3, 3] - KINECT.pose[:3, 3]) < 0.002
    assert (found.table_height, found.finger_length) == pytest.approx((0, 0.12), abs=0.0015)
    assert found.depth_scale == pytest.approx(1 / 1.02, abs=0.003)
    assert all(finding.passed for finding in check_cell(cell))


def test_errors_that_the_checks_let_through_keep_the_tip_off_the_table(write_cell):
    import tomlkit

    cell = write_cell(flange_extension=0.003)
    document = tomlkit.parse(cell.read_text())
    document["table"]["height"] = -0.004
    cell.write_text(tomlkit.dumps(document))
    with make(cell, push={"height": 0.05}) as env:
        _, tips = watch(env, 0.223)
        env.reset(seed=0)
        assert env.step(2)[0]["measured"]
    assert 0.011 < np.min(tips, axis=0)[2] < 0.016


def test_the_board_is_not_swung_near_an_obstacle(write_cell):
    post = "[workspace]\nobstacles = [{x = [0.88, 0.9], y = [-0.1, 0], z = [0, 0.3]}]"
    with pytest.raises(UnsafeMotionError, match="board could hit"):
        calibrate(write_cell(("[workspace]", post)), enable_motion=True)


def test_a_released_cell_file_opens_and_asks_for_calibration(libraries, command):
    libraries("pydrake")
    shutil.copy(RELEASED / "cell.toml", "cell.toml")
    cell = Cell.read("cell.toml")
    assert (cell.table.height, cell.tool.length, cell.camera.pose[0][3]) == (0.0003, 0.22, 0.600044)
    with pytest.raises(InputError, match=r"no measured fingertip yet\. Run `pushsense calibrate`"):
        make("cell.toml")
    assert "pushsense calibrate" in check_cell("cell.toml")[2].detail


def test_a_cell_without_a_pose_or_its_picture_asks_for_calibration(write_cell):
    with pytest.raises(InputError, match=r"no camera pose yet.*pushsense calibrate"):
        make(write_cell(calibrated=False))
    with pytest.raises(InputError, match=r"lost its reference picture.*pushsense calibrate"):
        make(write_cell(("cell.reference", "other.reference")))


@pytest.fixture
def plain_table(monkeypatch):
    table = props.table(USUAL_TABLE, 0.0)
    surface = table.surface._replace(texture=np.full_like(table.surface.texture, 210))
    monkeypatch.setattr(props, "table", lambda *_, **__: replace(table, surface=surface))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"square": 0.05}, "squares are 36.0 mm, and not 50.0"),
        ({"remove_board": lambda: None}, "Take the board off"),
        ({}, "too plain.*tape"),
    ],
)
def test_a_calibration_that_fails_a_check_is_not_saved(twin_cell, request, options, cause):
    if not options:
        request.getfixturevalue("plain_table")
    before = {path: path.read_bytes() for path in twin_cell.parent.iterdir()}
    with pytest.raises(DeviceError, match=cause):
        calibrate(twin_cell, True, **options)
    assert {path: path.read_bytes() for path in twin_cell.parent.iterdir()} == before


def test_a_real_cell_is_not_moved_when_nobody_can_take_the_board_off(write_cell):
    def unwanted(_):
        raise AssertionError("a device was opened")

    with pytest.raises(DeviceError, match=r"Nobody is at the terminal.*remove_board="):
        calibrate(write_cell(('"twin"', '"kinect"')), True, arm=unwanted, camera=unwanted)


def assert_refused(cell, cause):
    arm, camera, calibration = check_cell(cell)
    assert arm.passed and camera.passed and not calibration.passed
    assert cause in calibration.detail
    with make(cell) as env:
        _, tips = watch(env)
        with pytest.raises(DeviceError, match=cause):
            env.reset(seed=0)
    assert np.ptp(tips, axis=0).max() < 1e-4


@pytest.mark.parametrize("move", MOVES, ids=str)
def test_a_camera_that_has_moved_fails_the_check_and_stops_the_env(write_cell, move):
    assert_refused(write_cell(**move), "has moved")


@pytest.mark.parametrize(
    ("table", "key", "change", "cause"),
    [
        ("camera", "pose", lambda pose: np.add(pose, 0.01 * np.eye(4, k=3)), "from its pose"),
        ("camera", "pose", lambda pose: pose @ ROLL, "from its pose"),
        ("table", "height", lambda height: height - 0.01, "from its height"),
        ("tool", "length", lambda length: length + 0.02, "calibrated with length"),
        ("tool", "measured_length", lambda length: length - 0.025, "calibrated with measured_length"),
        ("camera", "intrinsics", lambda _: [540, 540, 319.5, 239.5], "calibrated with intrinsics"),
    ],
)
def test_a_wrong_number_in_the_cell_file_fails_the_check_and_stops_the_env(twin_cell, table, key, change, cause):
    import tomlkit

    document = tomlkit.parse(twin_cell.read_text()).unwrap()
    document[table][key] = np.array(change(document[table].get(key))).tolist()
    twin_cell.write_text(tomlkit.dumps(document))
    assert_refused(twin_cell, cause)


def test_a_camera_that_is_knocked_during_a_push_gives_no_reading(twin_cell):
    with make(twin_cell) as env:
        twin, tips = watch(env)
        env.reset(seed=0)
        tick = twin.tick

        def knock_at_the_bottom():
            tick()
            if tips[-1][2] < 0.04:
                twin.move_camera(shift=(0.01, 0, 0))

        twin.tick = knock_at_the_bottom
        with pytest.raises(DeviceError, match="has moved"):
            env.step(2)


@pytest.mark.parametrize("extension", [-0.01, 0.01, TOUCH_FLANGE, 0.04])
def test_a_finger_that_has_changed_is_refused_before_it_descends(write_cell, extension):
    with make(write_cell(flange_extension=extension)) as env:
        _, tips = watch(env)
        env.reset(seed=0)
        with pytest.raises(DeviceError, match=r"fingertip is .*did not descend"):
            env.step(2)
    assert np.min(tips, axis=0)[2] > 0.11  # the box's top, and the hover above it


def test_a_patterned_object_that_creeps_behind_the_finger_is_no_alarm(twin_cell, monkeypatch):
    """In Drake, box-blue moves by about a pixel between the look and the approach."""
    monkeypatch.setattr("pushsense.hardware.calibration.fingertip.NEAR", 0.002)  # half the usual allowance
    with gym.make(HARDWARE, cell=twin_cell, enable_motion=True, objects=["box-blue"]) as env:
        env.reset(seed=1)
        assert all(env.step(action)[0]["measured"] for action in range(4))


def test_shadows_a_dimmer_light_and_a_sheet_of_paper_are_no_alarm(twin_cell):
    shade = np.full((480, 640, 1), 0.7, np.float32)
    cv2.ellipse(shade, (250, 300), (150, 60), 30, 0, 360, 0.4, -1)

    class Camera:
        def __init__(self, cell):
            self.rig = Rig(cell)
            self.calibration, self.close = self.rig.camera.calibration, self.rig.close

        def capture(self):
            frame = self.rig.camera.capture()
            picture = frame.rgb()
            picture[150:220, 400:520] = 250
            return StoredFrame(frame.time, (picture * shade).astype(np.uint8), frame.depth())

    assert all(finding.passed for finding in check_cell(twin_cell, camera=Camera))


def test_no_push_starts_whose_fingertip_the_camera_could_not_confirm(env, monkeypatch):
    env.reset(seed=0, options={"object": "box-tea"})
    monkeypatch.setattr("pushsense.envs.task.route.HOVER", 0.38)
    *_, info = env.step(2)
    assert (info["failure"], info["true_travel_mm"]) == ("finger would be out of view", 0)
