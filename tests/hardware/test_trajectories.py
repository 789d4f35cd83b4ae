"""The ROS 2 servo's timing, in lockstep with the stand-in controller. dds/arm_suite.py has the faults, over DDS."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pushsense.envs.robots.paths import JOINT_BRAKING, line
from pushsense.hardware import Cell, check_arm
from pushsense.hardware.ros2.link import Status
from pushsense.hardware.ros2.servo import TrajectoryServo
from pushsense.hardware.servo.arm import ServoArm
from pushsense.hardware.twin.controller import TrajectoryController
from pushsense.hardware.twin.lockstep import Lockstep

CELL = Cell.read(Path(__file__).parents[2] / "examples/twin.toml")
NAMES, TICK, EPOCH = CELL.ros2.joint_names, CELL.robot.period, 5000.0


def trajectory(start, rows, names=NAMES, step=TICK, velocities=()):
    def stamp(seconds):
        return Message(sec=0, nanosec=1e9 * seconds)

    points = [
        Message(positions=row, velocities=velocities, effort=(), time_from_start=stamp(number * step))
        for number, row in enumerate(rows)
    ]
    return Message(header=Message(stamp=stamp(start)), joint_names=names, points=points)


class Network:
    """Each piece takes the next of `delays`, in ticks, and None loses it. The arm trails by `lag` ticks."""

    silence = "nothing is heard"

    def __init__(self, delays=(), lag=2):
        self.ticks, self.delays, self.is_cut, self._lag = 0, list(delays), False, lag
        self.controller, self.commands = TrajectoryController(NAMES, CELL.parked), [CELL.parked] * lag
        self._on_the_way, self._statuses = [], []

    def tick(self):
        self.ticks += 1
        now = EPOCH + self.ticks * TICK
        while self._on_the_way and self._on_the_way[0][0] <= self.ticks:
            self.controller.take(self._on_the_way.pop(0)[1], now, self.commands[-self._lag])
        self.commands.append(self.controller.command(now))
        if self.ticks % 2:
            self._statuses.append(Status(now, self.commands[-self._lag]))

    def send(self, start, rows):
        delay = self.delays.pop(0) if self.delays else 0
        if delay is not None and not self.is_cut:
            self._on_the_way.append((self.ticks + delay, trajectory(start, rows)))

    def receive(self, timeout):
        arrived, self._statuses = self._statuses, []
        return arrived, []

    def problem(self):
        return ""


def connect(network):
    clock = Lockstep(network, partial(TrajectoryServo, network, CELL))
    return ServoArm(clock, clock), clock


def assert_smooth(network):
    assert abs(np.diff(network.commands, 2, axis=0)).max() / TICK**2 < 1.5 * JOINT_BRAKING


@given(st.lists(st.sampled_from([0, 1, 4, 12]), max_size=12), st.integers(2, 18))
def test_late_and_lost_pieces_and_a_slow_arm_change_nothing(delays, lag):
    network = Network([4, *(each for delay in delays for each in (None, delay))], lag)
    arm, _ = connect(network)
    path = line(arm.set_point(), CELL.parked + 0.5, 1.2, TICK)
    arm.start(path)
    arm.wait()
    first = np.flatnonzero((np.array(network.commands) > CELL.parked + 1e-9).any(axis=1))[0]
    assert network.commands[first : first + len(path) - 1] == pytest.approx(path[1:], abs=1e-9)


@given(st.integers(1, 280), st.booleans())
def test_the_arm_brakes_along_its_path_when_told_and_when_we_fall_silent(ticks, is_told):
    network = Network()
    arm, clock = connect(network)
    arm.start(line(arm.set_point(), CELL.parked + np.eye(7)[0], 1.0, TICK))
    clock.sleep(ticks * TICK)
    if is_told:
        clock.ask("stop")
    network.is_cut, since = True, len(network.commands)
    clock.sleep(1)
    assert_smooth(network)
    moved = np.diff(network.commands[since - 1 :], axis=0).any(axis=1).sum() * TICK
    assert moved <= (0.03 if is_told else 0.2) + 1.0 / JOINT_BRAKING + 2 * TICK


def test_an_arm_that_was_left_behind_does_not_jump_when_its_controller_listens_again():
    network = Network()
    arm, clock = connect(network)
    arm.start(line(arm.set_point(), CELL.parked + np.eye(7)[0], 0.5, TICK))
    clock.sleep(0.5)
    network.delays = [None] * 100
    while not clock.ask("report").fault:
        clock.sleep(TICK)
    network.delays = []
    clock.sleep(1)
    assert_smooth(network)


def test_a_start_and_a_stop_allow_for_the_age_of_the_last_status():
    network = Network()
    patient = replace(CELL, limits=replace(CELL.limits, status_timeout=0.2))
    clock = Lockstep(network, partial(TrajectoryServo, network, patient))
    path = line(ServoArm(clock, clock).set_point(), CELL.parked + np.eye(7)[0], 1.0, TICK)
    for call in (("start", path), ("stop",)):
        network.receive = lambda _: ([], [])
        clock.sleep(0.1)
        clock.ask(*call)
        del network.receive
        clock.sleep(0.6)
    assert network.commands[-1][0] > 0.5
    assert_smooth(network)


def test_the_checker_passes_it():
    arm, clock = connect(Network())
    check_arm(arm, True, clock)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"names": NAMES[1:]}, "its joints"),
        ({"rows": []}, "no points"),
        ({"rows": np.zeros((3, 6))}, "lacks positions"),
        ({"step": 0}, "do not rise"),
        ({"start": 5}, "in the past"),
        ({"velocities": [1] * 7}, "last velocity"),
    ],
)
def test_the_stand_in_refuses_what_the_controller_does(changes, cause):
    controller = TrajectoryController(NAMES, np.ones(7))
    assert cause in controller.take(trajectory(**{"start": 0, "rows": np.zeros((3, 7))} | changes), 10, np.ones(7))
    assert controller.command(11).tolist() == [1] * 7
