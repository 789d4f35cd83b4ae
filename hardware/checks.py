"""Checks that a lab runs before it trusts a cell, or a driver of its own."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..envs.cell.cell import Cell
from ..envs.common.errors import DeviceError, PushsenseError
from ..envs.robots.devices import Arm, Clock
from ..envs.robots.paths import line
from ..envs.robots.robot import Robot
from .calibration.reference import Reference, steady_frame
from .clock import WallClock
from .rig import Rig
from .safety.parking import way_to_park

LEAST_DEPTH = 0.2  # share of the pixels that must have one
SLOWEST_FRAME = 0.25  # s, in which the approach covers 5 mm
TEST_TURN, TEST_SPEED, CLOSE_ENOUGH = 0.2, 0.2, 0.005  # rad, rad/s, rad


class Finding(NamedTuple):
    """One line of `pushsense check`: `part` is `arm`, `camera` or `calibration`."""

    part: str
    passed: bool
    detail: str


def check_cell(cell: str | Path, **drivers: Any) -> list[Finding]:
    """Tests the link, the way to the parked pose, the camera and the calibration. It sends the arm nothing.

    Args:
        cell: The cell file.
        drivers: `arm` and `camera`, as for `HardwareEnv`.

    Returns:
        One finding for each part. A part that fails raises nothing.
    """
    findings = []
    with closing(Rig(Cell.read(cell), **drivers)) as rig:
        for part, test in (("arm", _arm), ("camera", check_frames), ("calibration", _calibration)):
            try:
                findings.append(Finding(part, True, test(rig)))
            except PushsenseError as error:
                findings.append(Finding(part, False, str(error)))
    return findings


def _arm(rig: Rig) -> str:
    tip = rig.finger.measured().round(3).tolist()
    state = "parked" if way_to_park(rig.finger, exactly=False) is None else "and can park from there"
    return f"Ready for commands. The fingertip is at {tip}, {state}."


def check_frames(rig: Rig) -> str:
    """Raises `DeviceError` unless the camera gives fresh depth, quickly enough."""
    rig.camera.capture()
    start = rig.clock.now()
    frames = [rig.camera.capture() for _ in range(5)]
    wait = (rig.clock.now() - start) / len(frames)
    read = np.mean(frames[-1].depth() > 0)
    _require(read > LEAST_DEPTH, f"Only {read:.0%} of the pixels have a depth. Is the camera covered, or too near?")
    _require(wait < SLOWEST_FRAME, f"A fresh frame takes {wait:.2f} s, which is too slow to see a touch.")
    return f"A fresh frame takes {1000 * wait:.0f} ms, and {read:.0%} of the pixels have a depth."


def _calibration(rig: Rig) -> str:
    return Reference.read(rig.cell).confirm(steady_frame(rig.camera), rig.camera.calibration)


def check_arm(arm: Arm, enable_motion: bool = False, clock: Clock | None = None, robot: Robot | None = None) -> None:
    """Tests a driver of your own against the `Arm` contract, and closes it.

    Args:
        arm: The driver.
        enable_motion: Also turn the last joint by 0.2 rad and back. Without it, nothing moves.
        clock: The driver's time, if that is not the wall clock's.
        robot: The arm that it drives; the iiwa 14 by default.

    Raises:
        DeviceError: It names the first rule that the driver breaks.
    """
    clock, robot = clock or WallClock(), robot or Robot.named()
    count = len(robot.joint_names)
    with closing(arm):
        joints = np.asarray(arm.joints())
        well_formed = joints.shape == (count,) and np.isfinite(joints).all()
        _require(well_formed, f"joints() must give {count} numbers, not {joints}.")
        in_range = (robot.lower_limits <= joints) & (joints <= robot.upper_limits)
        _require(in_range.all(), "joints() is past the arm's limits. Is it in radians?")
        _require_at(arm.set_point, joints, "At rest, set_point() must be where the joints are")
        clock.sleep(0.2)
        _require_at(arm.joints, joints, "The arm must not move before start()")
        if enable_motion:
            _check_motion(arm, robot, clock)


def _check_motion(arm: Arm, robot: Robot, clock: Clock) -> None:
    home = np.array(arm.set_point())
    away = home.copy()
    middle = (robot.lower_limits[-1] + robot.upper_limits[-1]) / 2
    away[-1] -= np.copysign(TEST_TURN, home[-1] - middle)
    path = line(home, away, TEST_SPEED, robot.period)
    robot.check(path)
    began = clock.now()
    arm.start(path)
    _require(clock.now() - began < 0.2, "start() must return at once, not when the path ends.")
    arm.wait()
    _require_at(arm.joints, away, "When wait() returns, the arm must be at the path's end")
    _require_at(arm.set_point, away, "When wait() returns, set_point() must be the path's last row")
    lasted = (clock.now() - began) / (len(path) * robot.period)
    _require(0.9 < lasted < 1.3, f"A path must run at one row every {1000 * robot.period:g} ms.")

    arm.start(line(away, home, TEST_SPEED, robot.period))
    clock.sleep(0.3)
    arm.stop()
    stopped = np.array(arm.joints())
    _require(0.02 < abs(stopped - away).max() < 0.75 * TEST_TURN, "stop() must end a running path early.")
    clock.sleep(0.2)
    _require_at(arm.joints, stopped, "When stop() returns, the arm must be at rest")
    _require_at(arm.set_point, stopped, "After stop(), set_point() must be where the arm came to rest")
    arm.start(line(np.array(arm.set_point()), home, TEST_SPEED, robot.period))
    arm.wait()
    _require_at(arm.joints, home, "A path must be able to follow stop()")


def _require_at(read: Callable[[], Any], expected: Any, rule: str) -> None:
    miss = abs(np.asarray(read()) - expected).max()
    _require(miss < CLOSE_ENOUGH, f"{rule}, but it is {miss:.3f} rad away.")


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise DeviceError(problem)
