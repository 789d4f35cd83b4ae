"""How well `calibrate` measures the twin, and what `check` then catches, for docs/hardware.md."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from measuring import OUT, row
from scipy.spatial.transform import Rotation

from pushsense import hardware
from pushsense.envs import DeviceError
from pushsense.envs.catalogue import read_catalogue
from pushsense.envs.robots.camera import KINECT
from pushsense.hardware.calibration.reference import distance_between
from pushsense.hardware.rig import Rig
from pushsense.hardware.world import RealWorld

TRIALS, EXTENSIONS = 100, (-0.02, 0.0246, 0.0)


def calibrated(camera, extension):
    cell = OUT / "calibration.toml"
    twin = f'[twin]\ncamera = "{camera}"\nflange_extension = {extension}\n'
    cell.write_text(Path("examples/twin.toml").read_text() + twin)
    return cell, hardware.calibrate(cell, enable_motion=True)


def refusals(cell, metres, degrees, rng):
    """With the camera moved this far in a random direction, and an object somewhere in the zone."""
    rig, refused = Rig(hardware.Cell.read(cell)), 0
    world = RealWorld(rig, (), None)
    for _ in range(TRIALS):
        direction = Rotation.random(rng=rng).apply([1, 0, 0])
        rig.driver.clock.peer.move_camera(metres * direction, degrees * direction)
        name = rng.choice(["box-ariel", "ball-red", "cyl-roll", "misc-car"])
        rig.driver.place(name, rng.uniform(0.5, 0.7), rng.uniform(-0.2, 0.2), rng.uniform(-3, 3))
        try:
            world.confirm_camera(rig.camera.capture())
        except DeviceError:
            refused += 1
    return refused


def false_alarms(cell):
    """Of the fingertip's check, in whole pushes on an untouched cell. Each alarm ends its episode."""
    alarms = pushes = 0
    for seed, name in enumerate(read_catalogue(), start=2027):
        with gym.make("pushsense/PushHardware-v0", cell=cell, enable_motion=True, objects=[name]) as env:
            env.reset(seed=seed)
            try:
                for action in np.random.default_rng(seed).permutation(10)[:6]:
                    pushes += 1
                    env.step(action)
            except DeviceError as error:
                print(name, error, file=sys.stderr)
                alarms += 1
    return f"{alarms} of {pushes}"


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(2027)
    row(
        "camera",
        "pose error",
        "worst fingertip error",
        "refused: unmoved",
        "moved 1 cm",
        "turned 1 deg",
        "false alarms",
    )
    for camera in ("kinect", "stereo"):
        errors = []
        for extension in EXTENSIONS:
            cell, found = calibrated(camera, extension)
            errors.append(abs(found.finger_length - 0.22 - extension))
        shift, turn = distance_between(found.camera.pose, KINECT.pose)
        counts = [f"{refusals(cell, *move, rng)} of {TRIALS}" for move in ((0, 0), (0.01, 0), (0, 1))]
        row(
            camera,
            f"{1000 * shift:.1f} mm, {turn:.2f} deg",
            f"{1000 * max(errors):.1f} mm",
            *counts,
            false_alarms(cell),
        )
