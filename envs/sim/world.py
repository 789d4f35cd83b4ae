"""The simulated world: an iiwa, a table, one object and a Kinect."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..catalogue import ObjectSpec
from ..robot import iiwa
from ..robot.devices import TrueMotion
from ..robot.layout import Layout, inside
from ..task.settings import PushSettings
from .arm import SimArm
from .body import load_body
from .bullet import Bullet
from .camera import KINECT, SimCamera
from .render import props
from .render.view import Scene
from .tabletop import Tabletop, Variation, yaw_between

FRICTION_SIGMA = 0.05  # of its logarithm, between episodes
CALIBRATION_SIGMAS = 0.0005, np.radians(0.04)  # position and angle, on each axis
LONGEST_SETTLING = 2.0


class SimWorld:
    layout = Layout()

    def __init__(self, catalogue: dict[str, ObjectSpec], push: PushSettings, noise: float, lag: float) -> None:
        self.catalogue = catalogue
        self.objects = tuple(catalogue)
        parked = iiwa.upright_joints(np.array([self.layout.park]), push.finger_length)[0]
        self.arm = self.clock = SimArm(push.finger_length, push.tip_radius, parked)
        self.camera = SimCamera(self.scene, self.clock, noise, lag)
        self._robot = (*props.arm_links(), props.finger(push.finger_length, push.tip_radius))
        self._bullet: Bullet | None = None

    def begin(self, name: str, rng: np.random.Generator) -> None:
        self._bullet = self._bullet or Bullet()
        variation = Variation(friction=rng.lognormal(0, FRICTION_SIGMA))
        self.tabletop = Tabletop(self._bullet, load_body(self.catalogue[name]), variation)
        self.arm.enter(self.tabletop)
        shift, turn = (rng.normal(0, sigma, 3) for sigma in CALIBRATION_SIGMAS)
        self.camera.calibration = KINECT.moved(Rotation.from_rotvec(turn).as_matrix(), shift)
        self.camera.rng = np.random.default_rng(rng.integers(2**62))

    def place(self, x: float, y: float, yaw: float) -> None:
        self.tabletop.place(x, y, yaw)
        self.arm.disturb()
        deadline = self.clock.now() + LONGEST_SETTLING
        while not self.arm.at_rest and self.clock.now() < deadline:
            self.clock.sleep(0.04)

    def mark(self) -> None:
        self.arm.mark()
        self._marked_pose = self.arm.object_pose

    def true_motion(self, direction: Array) -> TrueMotion:
        before, after, touched_at = self._marked_pose, self.arm.object_pose, self.arm.touched_at
        x, y = 1000 * (after - before)[:2, 3]
        travel = 0.0
        if touched_at is not None:
            level = [tip - touched_at for tip in self.arm.tips_reached if abs(tip[2] - touched_at[2]) < 1e-4]
            travel = max((shift @ direction for shift in level), default=0.0)
        return TrueMotion(
            rotation_deg=float(np.degrees(yaw_between(before, after))),
            forward_mm=float(x * direction[0] + y * direction[1]),
            right_mm=float(x * direction[1] - y * direction[0]),
            travel_mm=1000.0 * float(travel),
        )

    def scene(self) -> Scene:
        return self._scene(self.arm.joints(), self.arm.object_pose)

    def last_push(self) -> list[Scene]:
        """The scene 25 times a second since the mark."""
        return [self._scene(joints, pose) for joints, pose in self.arm.snapshots]

    def close(self) -> None:
        if self._bullet is not None:
            self._bullet.close()
            self._bullet = None

    def _scene(self, joints: Array, object_pose: Array) -> Scene:
        links = iiwa.link_poses(joints[None])[0]
        poses = np.concatenate([links, links[-1:], object_pose[None]])
        if not inside(object_pose[:3, 3], props.TABLE):  # it has fallen off
            return self._robot, poses[:-1]
        return (*self._robot, self.tabletop.body.prop), poses
