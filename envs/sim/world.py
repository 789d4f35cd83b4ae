"""The simulated world: an arm, a table, one object and a depth camera. It owns the devices and the time."""

from dataclasses import replace

import numpy as np

from ..catalogue import ObjectSpec
from ..common.arrays import Array
from ..common.errors import InputError
from ..mechanics.pushing import GRAVITY
from ..probe.containers import draw_containers
from ..probe.spaces import CONTAINER
from ..probe.wander import draw_waves
from ..robots.devices import Frame
from ..robots.finger import Finger
from ..robots.force import Channels, ForceSensor
from ..robots.layout import inside
from ..task.record import PushRecord
from ..task.world import TrueMotion, TrueProperties
from .arm import SimArm
from .bodies.body import FINGER_FRICTION, Body, load_body
from .bodies.container import container_body
from .camera import SimCamera
from .force_sensor import SimForceSensor
from .history import FILM_RATE, PushHistory
from .limits import layout_for, require_above_waves, require_pushable
from .physics import Physics
from .randomization import Randomization, jolted
from .render import props
from .render.view import PosedProps, View
from .station import Station
from .table import Table
from .tabletop import Tabletop, Variation
from .tool_loads import ToolLoads
from .tracker import ObjectTracker

CALIBRATION_SIGMAS = 0.0005, 0.04  # metres and degrees, on each axis
LONGEST_SETTLING = 2.0  # s after an object is set down


class SimWorld:
    """A `World` in Bullet, and its own `Clock`: time passes only while something sleeps."""

    skips_idle = True  # see `Physics`
    force_period = (
        0.1  # as often as a frame is taken: Bullet's contact force jumps at once, however often it is checked
    )
    touch_speed = None
    is_probed = False  # by free pushes: friction then wanders across the table, and the force's trace matters

    def __init__(
        self,
        station: Station,
        catalogue: dict[str, ObjectSpec],  # an empty one stands for sealed containers
        randomization: Randomization,
        noise: float,
        lag: float,
        force_sensor: str,
    ) -> None:
        robot, tool = station.robot, station.tool
        self.station, self.robot, self.catalogue = station, robot, catalogue
        self.objects = tuple(catalogue) or (CONTAINER,)
        self.torque_limits = station.torque_limits
        self.layout = station.layout
        self.clock = self
        self.arm = SimArm(robot, tool, self.clock)
        self.finger = Finger(self.arm, robot, tool, self.layout)
        self.camera = SimCamera(View(station.camera, self.layout), self.scene, self.clock, noise, lag, station.kind)
        self._push, self._noise, self._randomization = station.push, noise, randomization
        self._channels = Channels(force_sensor, robot, tool)
        self._table: Table | None = None

    @property
    def image_size(self) -> tuple[int, int]:
        return self.station.camera.height, self.station.camera.width

    def body_of(self, name: str) -> Body:
        """Refuses an object that this arm and camera cannot push."""
        try:
            body = load_body(self.catalogue[name])
            require_pushable(body, self._push)
            if self.camera.kind == "stereo":
                require_above_waves(body, self._noise)
        except InputError as error:
            raise InputError(f"[{name}]: {error}") from error
        return body

    def begin(self, name: str, rng: np.random.Generator) -> None:
        tool = self.finger.tool
        body, variation = self._draw_body(name, rng)
        self.layout = layout_for(body, self.station.layout)
        self._table = self._table or Table()
        self.tabletop = Tabletop(self._table, body, variation, self.robot.period, self.layout.table_height)
        if self.is_probed:
            [self.tabletop.waves] = draw_waves(1, rng)
        self.arm.load(self._table.bullet, self.layout.parked(self.robot, tool.length))
        self.tabletop.admit(self.arm.id, self.arm.finger_link)
        self.tracker = ObjectTracker(self.tabletop, tool.tip_radius, self.layout.table)
        self.physics = Physics(self.tabletop, self.arm, self.tracker, self.skips_idle)
        self.physics.steps_every_tick = self.is_probed

        mounted = self._randomization.vary_camera(self.station.camera, rng)
        self.camera.mount(mounted, calibration=jolted(mounted, *CALIBRATION_SIGMAS, rng))
        self.camera.noise = self._randomization.vary_noise(self._noise, rng)
        self.camera.rng = np.random.default_rng(rng.integers(2**62))

    def _draw_body(self, name: str, rng: np.random.Generator) -> tuple[Body, Variation]:
        if self.catalogue:
            body = self.body_of(name)
            return body, self._randomization.vary_body(body, rng)
        containers = draw_containers(1, rng)
        body = container_body(containers, rng)
        variation = self._randomization.vary_body(body, rng)
        finger_friction = variation.finger_friction * containers.finger_friction.item() / FINGER_FRICTION
        return body, replace(variation, finger_friction=finger_friction)

    def force_sensor(self, rng: np.random.Generator) -> ForceSensor:
        self.physics.loads = ToolLoads(self.finger, self.physics.ticks)
        return SimForceSensor(self._channels, self.physics.loads, rng)

    def now(self) -> float:
        return self.physics.ticks * self.robot.period

    def sleep(self, seconds: float) -> None:
        self.physics.run(round(seconds / self.robot.period))

    def place(self, x: float, y: float, yaw: float) -> None:
        self.tabletop.place(x, y, yaw)
        self.tracker.note_placed()
        deadline = self.now() + LONGEST_SETTLING
        while not self.tracker.at_rest and self.now() < deadline:
            self.sleep(1 / FILM_RATE)

    def confirm_camera(self, frame: Frame) -> None:
        """The simulated camera stays where it was mounted."""

    def confirm_fingertip(self, background: Frame) -> None:
        """The simulated finger has its set length."""

    def begin_push(self) -> None:
        self.physics.history = PushHistory(self.tracker.pose)

    def true_motion(self, direction: Array) -> TrueMotion:
        return self.physics.history.true_motion(self.tracker.pose, direction)

    def true_properties(self) -> TrueProperties:
        mass, friction = self.tabletop.mass, self.tabletop.friction
        position, _ = self.tracker.state  # Bullet's is that of the centre of mass
        return TrueProperties(mass, friction, friction * mass * GRAVITY, np.array(position[:2]))

    def scene(self) -> PosedProps:
        """What there is to draw now."""
        return self._scene(self.arm.joints(), self.tracker.pose)

    def film(self) -> list[PosedProps]:
        """The scenes of the last push, at `FILM_RATE`."""
        return [self._scene(joints, self.tabletop.pose(state)) for joints, state in self.physics.history.snapshots]

    def scenes_of(self, push: PushRecord) -> list[PosedProps]:
        """Those of `film` in which the fingertip is nearest to the first touch and to the end of the last push."""
        assert push.stroke and push.line
        snapshots = self.physics.history.snapshots
        tips = self.finger.tips(np.array([joints for joints, _ in snapshots]))
        places = [(*place, push.line.start[2]) for place in (push.stroke.touch, push.stroke.end)]
        last = np.linalg.norm(tips - places[1], axis=1).argmin()
        first = np.linalg.norm(tips[: last + 1] - places[0], axis=1).argmin()
        return [self._scene(joints, self.tabletop.pose(state)) for joints, state in (snapshots[first], snapshots[last])]

    def close(self) -> None:
        if self._table is not None:
            self._table.bullet.close()
            self._table = None

    def _scene(self, joints: Array, object_pose: Array) -> PosedProps:
        shown, poses = props.posed_arm(self.robot, self.finger.tool, joints)
        if not inside(object_pose[:3, 3], self.station.layout.table):  # it has fallen off
            return shown, poses
        return (*shown, self.tabletop.body.prop), np.concatenate([poses, object_pose[None]])
