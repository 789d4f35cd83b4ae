"""The ROS 2 arm driver against a stand-in for the controller. Its servo runs in another process, as it always does.

The assertions are on what the controller would hand to the cabinet.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from pushsense.envs import DeviceError, Robot, UnsafeMotionError
from pushsense.envs.robots.paths import JOINT_BRAKING
from pushsense.hardware import Cell, check_arm
from pushsense.hardware.rig import Rig
from pushsense.hardware.ros2.node import Node, seconds_of
from pushsense.hardware.twin.controller import TrajectoryController
from pushsense.hardware.twin.ros_topics import ArmTopics

KR6, CYCLE = Robot.named("kr6"), 0.01
FAR = np.array([0.75, 0.3, 0.05])  # over two seconds from park
ON_ROS = (('url = "memq://"', 'driver = "ros2"'), ("iiwa14", "kr6"), ('driver = "twin"', 'driver = "ros2"'))
TOPICS = '[ros2]\nnamespace = "/lab{}"\nwrench = "wrench"\nuse_sim_time = {}\n'
PATIENT = "[limits]\nstatus_timeout = 0.15\n[table]"  # a shared machine can be late
DYING = """
import sys, numpy as np
from pushsense.hardware import Cell
from pushsense.hardware.rig import Rig
finger = Rig(Cell.read(sys.argv[1]), enable_motion=True).finger
finger.start(finger.route(finger.commanded(), np.array([0.75, 0.3, 0.05])))
print(flush=True)
finger.arm.wait()
"""


class StandIn(threading.Thread):
    """A controller at 100 Hz, whose arm trails it by two cycles. With a `pace`, its time is simulated from zero."""

    def __init__(self, cell, pace):
        super().__init__()
        self.cell, self.pace, self.trouble, self.is_over = cell, pace, "", False
        self.node = Node("stand_in", cell.ros2.namespace)
        self.topics = ArmTopics(self.node, cell.ros2)
        self.controller = TrajectoryController(cell.ros2.joint_names, cell.parked)
        self.times, self.commands, self.pieces = [0.0, 0.0], [cell.parked] * 2, []
        self._rng, self._other = np.random.default_rng(0), None

    def run(self):
        while not self.is_over:
            time.sleep(CYCLE / (self.pace or 1))
            now = CYCLE * len(self.times) if self.pace else time.time()
            self.node.spin(0)
            while self.topics.trajectories:
                self._take(self.topics.trajectories.pop(0), now)
            if self.trouble == "deactivated":
                self.controller.hold(self.commands[-1])
            if self.trouble == "second sender" and not self._other:
                self._other = self.node.publisher(self.cell.ros2.trajectory, "trajectory_msgs/JointTrajectory")
            self.times.append(now)
            self.commands.append(self.controller.command(now))
            self._publish(now, self.commands[-3].copy())

    def _take(self, trajectory, now):
        self.pieces.append((now, trajectory))
        if self.trouble == "one refused":
            self.trouble = ""
        elif self.trouble not in ("refusing", "deactivated"):
            self.controller.take(trajectory, now, self.commands[-2])

    def _publish(self, now, joints):
        trouble = self.trouble
        joints[2] += np.nan if trouble == "nan" else 0.05 * (trouble == "shoved")
        if trouble != "repeating":
            self._stamp = now - 1 if trouble == "restart" else now
        if trouble != "statuses lost":
            # In another order each time, with a gripper's joint among them and on its own.
            order = self._rng.permutation(7)
            names = np.append(self.cell.ros2.joint_names, "gripper")[order].tolist()
            self.topics.publish_joints(self._stamp, names, np.append(joints, 9)[order])
            self.topics.publish_joints(self._stamp, ["gripper"], np.ones(1))
        if trouble != "wrench lost":
            self.topics.publish_force(now, np.array([30.0 + 80 * (trouble == "force"), -20, 5]))

    def speeds(self):
        return np.diff(self.commands[2:], axis=0) / np.diff(self.times[2:])[:, None]

    def finish(self):
        self.is_over = True
        self.join()

    def assert_safe(self, ramps=True):
        self.finish()
        speeds, middles = self.speeds(), np.convolve(self.times[2:], (0.5, 0.5), "valid")
        tips = KR6.tip_positions(np.array(self.commands[2:]), 0.22)
        assert (np.linalg.norm(np.diff(tips, axis=0), axis=1) / np.diff(self.times[2:])).max() < 0.26
        assert not speeds[-5:].any()
        if ramps:
            assert abs(np.diff(speeds, axis=0) / np.diff(middles)[:, None]).max() < 1.5 * JOINT_BRAKING
        for arrived, piece in self.pieces:
            ends = seconds_of(piece.header.stamp) + seconds_of(piece.points[-1].time_from_start)
            assert ends - arrived <= 0.2 + abs(speeds).max() / JOINT_BRAKING + CYCLE


@pytest.fixture
def lab(write_cell):
    opened = []

    def open_lab(*changes, pace=None, enable_motion=True):
        # A node that was killed stays in the graph for a while, so each lab has its own namespace.
        topics = TOPICS.format(time.monotonic_ns(), "true" if pace else "false")
        file = write_cell(*ON_ROS, ("[table]", topics + PATIENT), calibrated=False)
        stand_in = StandIn(Cell.read(file), pace)
        stand_in.start()
        for old, new in changes:
            file.write_text(file.read_text().replace(old, new))
        opened.append((stand_in, Rig(Cell.read(file), enable_motion)))
        return *opened[-1], file

    yield open_lab
    for stand_in, rig in opened:
        rig.close()
        stand_in.finish()
        stand_in.node.close()


def set_off(rig):
    finger = rig.finger
    finger.start(finger.route(finger.commanded(), FAR))
    return finger


@pytest.mark.parametrize("pace", [None, 0.3], ids=["real time", "slow simulated time"])
def test_a_path_is_followed_though_a_trajectory_is_refused_and_the_joints_are_shuffled(lab, pace):
    stand_in, rig, _ = lab(pace=pace)
    finger = set_off(rig)
    rig.clock.sleep(0.5)
    stand_in.trouble = "one refused"
    finger.arm.wait()
    time.sleep(0.4)
    assert finger.measured() == pytest.approx(FAR, abs=1e-6)
    assert stand_in.trouble == ""
    stand_in.assert_safe()


def test_the_checker_passes_the_driver(lab):
    _, rig, _ = lab()
    check_arm(rig.driver.open_arm(), enable_motion=True, robot=KR6)


TROUBLES = {
    "refusing": "following error.*refuses a trajectory",
    "deactivated": "following error.*not active",
    "shoved": "following error",
    "statuses lost": "stale status|following error",
    "repeating": "stale status|following error",
    "restart": "went back",
    "nan": "NaN",
    "force": "external torque",
    "wrench lost": "stale wrench",
    "second sender": "second sender",
}


@pytest.mark.parametrize(("trouble", "cause"), [*TROUBLES.items(), (KeyboardInterrupt, "")])
def test_trouble_brings_the_arm_to_rest_and_is_latched(lab, trouble, cause):
    stand_in, rig, _ = lab()
    with pytest.raises(DeviceError if cause else trouble, match=cause or None), rig.guarded():
        finger = set_off(rig)
        rig.clock.sleep(0.6)
        if not cause:
            raise trouble
        stand_in.trouble = trouble
        finger.arm.wait()
    time.sleep(0.1)
    sent, stand_in.trouble = len(stand_in.pieces), ""
    time.sleep(0.5)
    with pytest.raises(DeviceError, match="latched"):
        set_off(rig)
    stand_in.assert_safe(ramps=trouble != "deactivated")
    assert np.linalg.norm(KR6.tip_positions(stand_in.commands[-1][None], 0.22)[0] - FAR) > 0.2
    assert len(stand_in.pieces) == sent


@pytest.mark.parametrize("whom", ["script", "servo", "both", "both are frozen"])
def test_the_arm_comes_to_rest_when_we_are_killed_on_the_way(lab, whom):
    stand_in, _, file = lab()
    with subprocess.Popen(
        [sys.executable, "-c", DYING, file], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as script:
        assert script.stdout.readline()
        [servo] = psutil.Process(script.pid).children()
        time.sleep(0.6)
        victims = {"script": [script.pid], "servo": [servo.pid]}.get(whom, [servo.pid, script.pid])
        for victim in victims:
            os.kill(victim, signal.SIGSTOP if "frozen" in whom else signal.SIGKILL)
        killed_at = time.time()
        time.sleep(0.8)
        if "frozen" in whom:  # they wake, and must not take up the path where it would be by now
            for victim in victims:
                os.kill(victim, signal.SIGCONT)
            assert script.wait(10) == 1
    stand_in.assert_safe()
    speeds = abs(stand_in.speeds()).max(axis=1)
    assert 0 < stand_in.times[2 + np.flatnonzero(speeds)[-1]] - killed_at < 0.2 + speeds.max() / JOINT_BRAKING + CYCLE


@pytest.mark.parametrize("other", ["publisher", "action client"])
def test_it_refuses_to_start_beside_another_commander(lab, other):
    stand_in, rig, _ = lab()
    with closing(Node("moveit", rig.cell.ros2.namespace)) as node:
        if other == "publisher":
            node.publisher(rig.cell.ros2.trajectory, "trajectory_msgs/JointTrajectory")
        else:
            status = "joint_trajectory_controller/follow_joint_trajectory/_action/status"
            node.subscribe(status, "action_msgs/GoalStatusArray", print, depth=1)
        with pytest.raises(DeviceError, match=r"second sender.*moveit"):
            set_off(rig)
    assert stand_in.pieces == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("[ros2]", f"[ros2]\njoint_names = {list('abcdef')}"), "but not a, b, c, d, e, f"),
        (("[ros2]", "[ros2]\ncontroller = 'other'"), "no controller listens on .*/other/joint_trajectory"),
        (("[ros2]", "[ros2]\njoint_states = 'other'"), "nothing is heard on .*/other"),
    ],
)
def test_a_wrong_name_is_said_and_nothing_is_sent(lab, change, cause):
    stand_in, rig, _ = lab(change)
    with pytest.raises(DeviceError, match=cause):
        set_off(rig)
    assert stand_in.pieces == []


def test_the_wrench_is_a_wrist_sensor_and_nothing_is_sent_unless_motion_is_enabled(lab):
    stand_in, rig, _ = lab(("[ros2]", "[ros2]\nwrench_rpy = [0, 0, 90]"), enable_motion=False)
    sensor = rig.force_sensor(np.random.default_rng(0))
    rig.arm.joints()
    assert sensor.channels.kind == "wrist"
    assert sensor.read().values[-1] == pytest.approx([20, 30, 5])
    with pytest.raises(UnsafeMotionError, match="enable_motion"):
        set_off(rig)
    assert stand_in.pieces == []
