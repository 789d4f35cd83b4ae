"""Each trap of the real driver, and each fault, at several moments of a push.

Drake follows unsafe commands without complaint, so the assertions are on the commands themselves.
"""

import io
import os
import select
import struct
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pushsense.envs import DeviceError, PushLog, Robot, UnsafeMotionError
from pushsense.envs.robots.camera import KINECT
from pushsense.envs.robots.finger import Tool
from pushsense.envs.robots.paths import JOINT_BRAKING
from pushsense.envs.robots.paths import line as path_at_period
from pushsense.envs.sim.camera import SimFrame
from pushsense.envs.sim.render import props
from pushsense.envs.sim.render.view import View
from pushsense.hardware import Cell, check_arm, collect
from pushsense.hardware.iiwa_lcm.messages import decode_status, encode_command
from pushsense.hardware.iiwa_lcm.servo import IiwaServo
from pushsense.hardware.person import ask_to_place
from pushsense.hardware.rig import Rig
from pushsense.hardware.safety.arm import SafeArm
from pushsense.hardware.servo.arm import FeelingArm
from pushsense.hardware.twin.lockstep import Lockstep

IIWA = Robot.named("iiwa14")
TICK = IIWA.period
REAL = ('driver = "twin"', 'driver = "kinect"')
CELL = Cell.read(Path(__file__).parents[2] / "examples/twin.toml")
PARKED = IIWA.upright_joints(np.array([(0.5, 0, 0.45)]), 0.22)[0]

line = partial(path_at_period, period=TICK)


class Driver:
    """drake-iiwa-driver and its link, with their traps.

    It holds only the last command. On each tick that it runs, it hands that to the cabinet and publishes a status.
    The arm trails the cabinet's set point by three ticks.
    """

    def __init__(self, joints=PARKED):
        self.ticks, self.trouble, self.since = 0, "", 0
        self.commands, self.forwarded = [], []  # what we sent, and what the cabinet got
        self._trail, self._inbox, self._held, self.obeys = [joints] * 3, [], joints, True

    @property
    def joints(self):
        return self._trail[0]

    def publish(self, channel, payload):
        _, utime, _, *joints, _ = struct.unpack(">Qqi7di", payload)
        assert utime != -1, "the arm would jump back to where it began"
        assert self.ticks - (self.since if self.trouble == "restart" else 0) > 50, "the driver would abort"
        self._held = np.array(joints)
        self.commands.append(self._held)
        self._inbox.append((channel, payload))

    def receive(self, timeout):
        arrived, self._inbox = self._inbox, []
        return arrived

    def tick(self):
        self.ticks += 1
        trouble = self.trouble
        self.obeys &= trouble not in ("ignoring", "not commanding")  # for good, until it is restarted
        target = self._trail[-1]
        if self.obeys and trouble != "paused":
            target = self._held
            self.forwarded.append(target)
        self._trail = [*self._trail[1:], target]
        if trouble not in ("paused", "statuses lost"):
            self._inbox.append(("IIWA_STATUS", self._status(trouble)))
        if trouble == "second sender":
            self._inbox.append(("IIWA_COMMAND", encode_command(7, self._held)))

    def _status(self, trouble):
        arrays = np.zeros((7, 7))
        arrays[0], arrays[1] = self._trail[0], (self._trail[1] - self._trail[0]) / TICK
        arrays[0, 2] += np.nan if trouble == "nan" else 0.05 * (trouble == "shoved")
        arrays[3] = np.nan if trouble == "not commanding" else 0
        arrays[6, 3] = 25 * (trouble == "torque")
        utime = 5000 * (self.since if trouble == "repeating" else self.ticks)
        if self.ticks < 200 or trouble == "restart":
            utime = -1
        return struct.pack(">Qqi49d", 0xF16FB804284ABCA3, utime, 7, *arrays.ravel())


TROUBLES = {
    "paused": "stale status",
    "statuses lost": "stale status",
    "repeating": "stale status",
    "ignoring": "following error.*Restart kuka_driver",
    "shoved": "following error",
    "not commanding": "left command mode. Restart kuka_driver, and never use --restart_fri",
    "torque": "external torque of .* on A4",
    "second sender": "second sender",
    "nan": "NaN",
    "restart": "just started",
}
UNHEARD = ("paused", "statuses lost", "repeating", "not commanding", "ignoring", "restart")  # a ramp cannot land


def connect(driver, **limits):
    clock = Lockstep(driver, partial(IiwaServo, driver, IIWA, replace(CELL.limits, **limits)))
    return FeelingArm(clock, clock), clock


def rig_on(driver, cell):
    arm, clock = connect(driver)
    rig = Rig(cell, True, arm=lambda _: arm)
    rig.driver.clock = clock
    return rig


def assert_safe(driver, ramps=True):
    """On what the cabinet got, and would get next."""
    upcoming = driver.commands[-1] if driver.obeys else driver.forwarded[-1]
    joints = np.array([*driver.forwarded, upcoming, upcoming])
    assert (abs(joints) < IIWA.upper_limits).all()
    assert (abs(np.diff(joints, axis=0)) / TICK < IIWA.speed_limits).all()
    assert IIWA.tip_positions(joints, 0.22)[:, 2].min() > 0.011
    if ramps:
        assert abs(np.diff(joints, 2, axis=0)).max() / TICK**2 < 1.5 * JOINT_BRAKING


VIEW = View(KINECT)


@pytest.fixture
def pushing(write_cell, env):
    """The hardware env on the driver above. Its camera shows that arm, and an object that never moves."""
    env.reset(seed=0, options={"object": "box-tea"})
    (*_, box), (*_, box_pose) = env.unwrapped.world.scene()
    driver = Driver()
    arm, clock = connect(driver)

    class Camera:
        calibration = KINECT

        def capture(self):
            if driver.trouble == "frozen camera":
                clock.sleep(0.5)
                raise DeviceError("The camera is frozen.")
            shown, poses = props.posed_arm(IIWA, Tool(0.22, 0.01), driver.joints)
            scene = [*shown, box], np.array([*poses, box_pose])
            return SimFrame(clock.now(), VIEW, scene, driver.ticks, 1.0)

        def close(self):
            pass

    cell = write_cell(REAL)
    drivers = {"arm": lambda _: arm, "camera": lambda _: Camera(), "place": lambda *_: None}
    with gym.make("pushsense/PushHardware-v0", cell=cell, enable_motion=True, **drivers) as made:
        made.unwrapped.rig.driver.clock = clock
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
    assert_safe(driver, ramps=trouble not in UNHEARD)

    sent, driver.trouble = len(driver.commands), ""
    clock.sleep(1)
    for again in (lambda: env.step(7), env.reset):
        with pytest.raises(DeviceError, match=f"latched.*{cause or trouble.__name__}"):
            again()
    assert len(driver.commands) == sent


@pytest.mark.parametrize("trouble", ["paused", "not commanding", "torque", "second sender", "nan", "restart"])
def test_nothing_is_sent_to_an_arm_that_is_not_ready(trouble):
    driver = Driver()
    driver.trouble = trouble
    with pytest.raises(DeviceError, match="not ready"):
        connect(driver)[0].start(PARKED[None])
    assert driver.commands == []


@pytest.mark.parametrize("trouble", ["paused", "statuses lost"])
@pytest.mark.parametrize("ticks", [1, 3, 9])
def test_short_pauses_all_through_a_push_are_waited_out_without_a_jump(pushing, trouble, ticks):
    env, driver, _ = pushing
    tick = driver.tick

    def tick_with_pauses():
        driver.trouble = trouble if driver.ticks % 67 < ticks else ""
        tick()

    driver.tick = tick_with_pauses
    env.step(7)
    assert_safe(driver, ramps=False)
    tips = IIWA.tip_positions(np.array(driver.forwarded), 0.22)
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() < 0.25 * TICK + 1e-5
    assert tips[:, 2].min() < 0.05
    assert tips[-1] == pytest.approx([0.5, 0, 0.45], abs=0.002)


def test_after_a_pause_the_arm_starts_from_rest():
    driver = Driver()
    arm, clock = connect(driver, status_timeout=0.5)
    arm.start(line(arm.set_point(), PARKED + 0.3, 1.0))
    clock.sleep(0.6)
    driver.trouble = "paused"
    clock.sleep(0.3)
    driver.trouble, sent = "", len(driver.commands)
    arm.wait()
    resumed = [driver.commands[sent - 1], *driver.commands[sent - 1 :]]
    assert abs(np.diff(resumed, 2, axis=0)).max() / TICK**2 < 1.5 * JOINT_BRAKING
    assert arm.joints() == pytest.approx(PARKED + 0.3)


DELAYS = st.lists(st.tuples(st.sampled_from(["driver", "backlog", "listening", "sending"]), st.integers(1, 120)))


@settings(max_examples=60)
@example([("sending", 5)], 1)  # a command and a status cross
@given(DELAYS, st.integers(1, 25))
def test_the_cabinet_gets_one_step_at_a_time_however_late_either_side_runs(delays, spacing):
    """In milliseconds. A driver with a backlog catches up in a burst, and we can be held up around sending."""
    driver, clock = Driver(), {"now": 0, "paused until": 0, "backlog": False}

    def pass_time(milliseconds):
        for _ in range(milliseconds):
            clock["now"] += 1
            while clock["now"] >= clock["paused until"] and driver.ticks < clock["now"] // 5:
                driver.ticks = driver.ticks if clock["backlog"] else clock["now"] // 5 - 1
                driver.tick()

    def run(cycles):
        for _ in range(cycles):
            pass_time(1 + clock.pop("after sending", 0))
            servo.cycle(0)

    def publish(*message, promptly=driver.publish):
        if "sending" in clock:
            pass_time(clock.pop("sending"))
            clock["after sending"] = 2
        promptly(*message)

    driver.publish = publish
    servo = IiwaServo(driver, IIWA, replace(CELL.limits, status_timeout=0.1), lambda: clock["now"] / 1000)
    run(1400)
    step = 0.9 * IIWA.speed_limits * TICK
    servo.start(PARKED + np.outer(np.arange(1000), step))
    run(400)  # up to speed
    for late, milliseconds in delays:
        run(spacing)
        if late == "listening":
            pass_time(milliseconds)
        elif late == "sending":
            clock["sending"] = milliseconds
        else:
            clock["paused until"], clock["backlog"] = clock["now"] + milliseconds, late == "backlog"
    run(200)
    assert driver.commands
    assert (abs(np.diff(driver.forwarded, axis=0)) <= step + 1e-12).all()


@pytest.mark.parametrize("ticks", [1, 100])
@pytest.mark.parametrize("state", ["listening", "holding", "moving"])
def test_nothing_is_sent_once_fri_has_left_command_mode_even_if_it_returns(state, ticks):
    driver = Driver()
    arm, clock = connect(driver)
    path = line(arm.set_point(), PARKED + 0.3, 0.5)
    if state != "listening":
        arm.start(path if state == "moving" else path[:1])
    clock.sleep(0.4)
    sent, driver.trouble = len(driver.commands), "not commanding"
    for _ in range(ticks):
        driver.tick()
    driver.trouble = ""
    clock.sleep(1)
    with pytest.raises(DeviceError, match=r"left command mode\. Restart kuka_driver, and never use --restart_fri"):
        arm.start(path)
    arm.close()
    assert len(driver.commands) == sent


def test_a_status_that_was_queued_during_a_stall_releases_no_command():
    driver = Driver()
    arm, clock = connect(driver)
    arm.start(arm.set_point()[None])
    arm.wait()
    sent = len(driver.commands)
    driver.tick()
    driver.trouble, driver.ticks = "paused", driver.ticks + 6000
    clock.sleep(1)
    assert len(driver.commands) == sent


def test_a_stalled_computer_does_not_skip_ahead():
    driver = Driver()
    arm, clock = connect(driver)
    arm.start(line(arm.set_point(), PARKED + 0.3, 0.5))
    clock.sleep(0.4)
    for _ in range(10):
        driver.tick()
    arm.wait()
    assert abs(np.diff(driver.commands, axis=0)).max() <= 0.5 * TICK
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
        arm, clock = connect(driver)
        SafeArm(arm, IIWA, CELL.limits, clock, True).start(np.array(path))
    assert driver.commands == []


def test_an_arm_far_from_its_parked_pose_is_not_moved(write_cell):
    driver = Driver(np.zeros(7))
    with pytest.raises(UnsafeMotionError, match="Jog it to about"):
        rig_on(driver, Cell.read(write_cell(REAL, calibrated=False))).park()
    assert driver.commands == []


@pytest.mark.parametrize("start", [PARKED + 0.2, IIWA.upright_joints(np.array([(0.6, 0, 0.01195)]), 0.22)[0]])
def test_the_arm_parks_under_the_travel_speed_even_from_a_hair_too_low(write_cell, start):
    driver, cell = (
        Driver(start),
        Cell.read(write_cell(REAL, ("[table]", "[limits]\ntravel_speed = 0.05\n[table]"), calibrated=False)),
    )
    rig_on(driver, cell).park()
    tips = IIWA.tip_positions(np.array(driver.commands), 0.22)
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
        ask_to_place("mug", 0.6, 0, 0)
    assert waiting == []
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with pytest.raises(DeviceError, match="Nobody is at the terminal"):
        ask_to_place("mug", 0.6, 0, 0)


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
        if twin.ticks == round(19 / TICK):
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
