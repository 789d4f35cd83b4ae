"""Each trap of the real driver, and each fault, at several moments of a push.

Drake follows unsafe commands without complaint, so the assertions are on the commands themselves.
"""

import io
import os
import select
import struct
import time

import gymnasium as gym
import numpy as np
import pytest

from pushsense.envs import DeviceError, PushLog, UnsafeMotionError
from pushsense.envs.robot import iiwa
from pushsense.envs.robot.paths import JOINT_BRAKING, TICK, line
from pushsense.hardware import Cell, check_arm, collect
from pushsense.hardware.arm.iiwa import IiwaArm
from pushsense.hardware.arm.messages import decode_status, encode_command
from pushsense.hardware.cell import Limits
from pushsense.hardware.rig import Rig
from pushsense.hardware.twin.lockstep import Lockstep
from pushsense.hardware.world import ask_a_person

PARKED = iiwa.upright_joints(np.array([(0.5, 0, 0.45)]), 0.22)[0]


class Driver:
    """drake-iiwa-driver and its link, with their traps. The arm trails its commands by three ticks."""

    def __init__(self, joints=PARKED):
        self.ticks, self.commands, self.trouble, self.since = 0, [], "", 0
        self._trail, self._inbox, self._target = [joints] * 3, [], joints

    def publish(self, channel, payload):
        _, utime, _, *joints, _ = struct.unpack(">Qqi7di", payload)
        assert utime != -1, "the arm would jump back to where it began"
        assert self.ticks - (self.since if self.trouble == "restart" else 0) > 50, "the driver would abort"
        self.commands.append((self.ticks, np.array(joints)))
        self._inbox.append((channel, payload))
        if self.trouble not in ("ignoring", "not commanding"):
            self._target = np.array(joints)

    def receive(self, timeout):
        arrived, self._inbox = self._inbox, []
        return arrived

    def tick(self):
        self.ticks += 1
        self._trail = [*self._trail[1:], self._target]
        arrays, trouble = np.zeros((7, 7)), self.trouble
        arrays[0], arrays[1] = self._trail[0], (self._trail[1] - self._trail[0]) / TICK
        arrays[0, 2] += np.nan if trouble == "nan" else 0.05 * (trouble == "shoved")
        arrays[3] = np.nan if trouble == "not commanding" else 0
        arrays[6, 3] = 25 * (trouble == "torque")
        utime = (
            -1
            if self.ticks < 200 or trouble == "restart"
            else 5000 * (self.since if trouble == "repeating" else self.ticks)
        )
        if trouble != "silent":
            self._inbox.append(("IIWA_STATUS", struct.pack(">Qqi49d", 0xF16FB804284ABCA3, utime, 7, *arrays.ravel())))
        if trouble == "second sender":
            self._inbox.append(("IIWA_COMMAND", encode_command(7, self._target)))


TROUBLES = {
    "silent": "stale status",
    "repeating": "stale status",
    "ignoring": "following error",
    "shoved": "following error",
    "not commanding": "not in a commanding state",
    "torque": "external torque of .* on A4",
    "second sender": "second sender",
    "nan": "NaN",
    "restart": "just started",
}


def connect(driver):
    clock = Lockstep(driver, driver, Limits())
    return IiwaArm(clock, clock), clock


def assert_safe(commands, ramps=True):
    ticks, joints = (np.array(part) for part in zip(*commands, strict=True))
    joints = np.vstack([joints, joints[-1:]])  # the driver holds the last one
    assert ticks[-1] - ticks[0] <= len(ticks) == len(set(ticks))  # one for each tick, but for one late status
    assert (abs(joints) < iiwa.POSITION_LIMITS).all()
    assert (abs(np.diff(joints, axis=0)) / TICK < iiwa.SPEED_LIMITS).all()
    assert iiwa.tip_positions(joints, 0.22)[:, 2].min() > 0.011
    if ramps:
        assert abs(np.diff(joints, 2, axis=0)).max() / TICK**2 < 1.5 * JOINT_BRAKING


@pytest.fixture
def pushing(write_cell, env):
    """The hardware env on the driver above. Its camera is the simulator's, watching an object that never moves."""
    env.reset(seed=0, options={"object": "box-tea"})
    driver = Driver()
    arm, clock = connect(driver)

    class Camera:
        calibration = env.unwrapped.world.camera.calibration

        def capture(self):
            if driver.trouble == "frozen camera":
                clock.sleep(0.5)
                raise DeviceError("The camera is frozen.")
            frame = env.unwrapped.world.camera.capture()
            frame.time = clock.now()
            return frame

        def close(self):
            pass

    cell = write_cell(('driver = "twin"', 'driver = "kinect"'))
    drivers = {"arm": lambda _: arm, "camera": lambda _: Camera(), "place": lambda *_: None}
    with gym.make("pushsense/PushHardware-v0", cell=cell, enable_motion=True, **drivers) as made:
        made.unwrapped.rig.clock = clock
        made.reset()
        yield made, driver, clock


def interrupt_after(peer, seconds, trouble):
    start, tick = peer.ticks, peer.tick

    def tick_with_trouble():
        if peer.ticks == start + round(seconds / TICK):
            peer.tick = tick
            trouble()
        tick()

    peer.tick = tick_with_trouble


@pytest.mark.parametrize("moment", [0.05, 0.6, 1.6, 3.0, 4.8])  # from setting off, through the approach, to leaving
@pytest.mark.parametrize(
    ("trouble", "cause"), [*TROUBLES.items(), ("frozen camera", "frozen"), (KeyboardInterrupt, ""), (MemoryError, "")]
)
def test_trouble_brings_the_arm_to_rest_and_is_latched(pushing, trouble, cause, moment):
    env, driver, clock = pushing

    def begin():
        if not isinstance(trouble, str):
            raise trouble
        driver.trouble, driver.since = trouble, driver.ticks

    interrupt_after(driver, moment, begin)
    with pytest.raises(DeviceError if cause else trouble, match=cause or None):
        env.step(7)
    assert_safe(driver.commands, ramps=trouble != "restart")

    sent, driver.trouble = len(driver.commands), ""
    clock.sleep(1)
    for again in (lambda: env.step(7), env.reset):
        with pytest.raises(DeviceError, match=f"latched.*{cause or trouble.__name__}"):
            again()
    assert len(driver.commands) == sent


@pytest.mark.parametrize("trouble", ["silent", "not commanding", "torque", "second sender", "nan", "restart"])
def test_nothing_is_sent_to_an_arm_that_is_not_ready(trouble):
    driver = Driver()
    driver.trouble = trouble
    with pytest.raises(DeviceError, match="not ready"):
        connect(driver)[0].start(PARKED[None])
    assert driver.commands == []


def test_a_stalled_computer_does_not_skip_ahead():
    driver = Driver()
    arm, clock = connect(driver)
    arm.start(line(arm.set_point(), PARKED + 0.3, 0.5))
    clock.sleep(0.4)
    for _ in range(10):
        driver.tick()
    arm.wait()
    assert abs(np.diff([joints for _, joints in driver.commands], axis=0)).max() <= 0.5 * TICK
    arm.start(line(arm.set_point(), PARKED, 0.5))
    clock.sleep(0.4)
    for _ in range(40):
        driver.tick()
    sent = len(driver.commands)
    with pytest.raises(DeviceError, match="stalled"):
        arm.wait()
    assert len(driver.commands) == sent


@pytest.mark.parametrize("path", [[PARKED + 0.1], [PARKED * np.nan], line(PARKED, PARKED + 3 * np.eye(7)[1], 0.3)])
def test_the_arm_itself_refuses_a_jump_a_nan_and_a_limit(path):
    driver = Driver()
    with pytest.raises(UnsafeMotionError):
        connect(driver)[0].start(np.array(path))
    assert driver.commands == []


def test_an_arm_far_from_its_parked_pose_is_not_moved(write_cell):
    driver = Driver(np.zeros(7))
    with pytest.raises(UnsafeMotionError, match="Jog it to about"):
        Rig(Cell.read(write_cell()), True, arm=lambda _: connect(driver)[0]).park()
    assert driver.commands == []


@pytest.mark.parametrize("start", [PARKED + 0.2, iiwa.upright_joints(np.array([(0.6, 0, 0.01195)]), 0.22)[0]])
def test_the_arm_parks_under_the_travel_speed_even_from_a_hair_too_low(write_cell, start):
    driver, cell = Driver(start), Cell.read(write_cell(("[table]", "[limits]\ntravel_speed = 0.05\n[table]")))
    Rig(cell, True, arm=lambda _: connect(driver)[0]).park()
    tips = iiwa.tip_positions(np.array([joints for _, joints in driver.commands]), 0.22)
    assert tips[-1] == pytest.approx([0.5, 0, 0.45])
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / TICK < 0.0501


def test_neither_an_earlier_enter_nor_a_pipe_says_that_the_cell_is_clear(monkeypatch):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\n\n")
    time.sleep(0.1)
    with os.fdopen(terminal) as typed:
        monkeypatch.setattr("sys.stdin", typed)
        monkeypatch.setattr("builtins.input", lambda _: waiting.extend(select.select([typed], [], [], 0)[0]))
        waiting = []
        ask_a_person("mug", 0.6, 0, 0)
    assert waiting == []
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with pytest.raises(DeviceError, match="Nobody is at the terminal"):
        ask_a_person("mug", 0.6, 0, 0)


def test_the_checker_passes_our_driver_and_catches_a_wrong_one():
    arm, clock = connect(Driver())
    check_arm(arm, True, clock)
    for method, wrong, cause in (
        ("stop", lambda arm: arm.wait, "must end a running path early"),
        ("wait", lambda _: lambda: None, "at the path's end"),
        ("joints", lambda _: lambda: np.degrees(PARKED), "radians"),
    ):
        arm, clock = connect(Driver())
        setattr(arm, method, wrong(arm))
        with pytest.raises(DeviceError, match=cause):
            check_arm(arm, True, clock)


def test_our_messages_are_drakes_byte_for_byte(libraries):
    libraries("drake")
    from drake import lcmt_iiwa_command, lcmt_iiwa_status

    command, status, values = lcmt_iiwa_command(), lcmt_iiwa_status(), np.random.default_rng(0).normal(size=(7, 7))
    command.utime, command.num_joints, command.joint_position = 123456789012, 7, values[0].tolist()
    assert encode_command(command.utime, values[0]) == command.encode()
    status.utime, status.num_joints = 42, 7
    names = ["position_measured", "velocity_estimated", "position_commanded", "position_ipo"]
    for name, row in zip([*names, "torque_measured", "torque_commanded", "torque_external"], values, strict=True):
        setattr(status, f"joint_{name}", row.tolist())
    utime, *arrays = decode_status(status.encode())
    assert (utime, np.array(arrays).tolist()) == (42, values.tolist())
    assert decode_status(command.encode()) is decode_status(b"\0" + status.encode()[1:]) is None


def test_no_recorded_push_is_lost_to_a_fault_and_the_run_continues(twin_cell, tmp_path, monkeypatch):
    from pushsense.hardware import measure_again
    from pushsense.hardware.twin.simulation import Twin

    tick, path = Twin.tick, tmp_path / "log.csv"

    def interrupt_during_the_third_push(twin):
        if twin.ticks == round(18 / TICK):
            monkeypatch.undo()
            raise KeyboardInterrupt
        tick(twin)

    run = {"cell": twin_cell, "enable_motion": True, "only": ["box-blue"], "frames": tmp_path / "frames"}
    monkeypatch.setattr(Twin, "tick", interrupt_during_the_third_push)
    with pytest.raises(KeyboardInterrupt):
        collect(path, 1, **run)
    path.write_text(path.read_text().rstrip())  # as some editors save it
    first = PushLog.read(path)
    log = collect(path, 1, **run)
    assert len(first) == 2
    np.testing.assert_array_equal(log.effects[:2], first.effects)
    assert len(np.unique(log.actions, axis=0)) == len(log) == 10
    again = [measure_again(frames) for frames in sorted(tmp_path.glob("frames/*.npz"))]
    np.testing.assert_allclose(again, log.effects, atol=0.001)
