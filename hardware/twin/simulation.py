"""Drake as the arm's cabinet and the table. It speaks the real driver's protocol, and two channels of its own."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydrake.lcm import DrakeLcm
from pydrake.math import RigidTransform, RotationMatrix
from pydrake.multibody.math import SpatialForce, SpatialVelocity
from pydrake.multibody.plant import AddMultibodyPlantSceneGraph, ExternallyAppliedSpatialForce, MultibodyPlant
from pydrake.systems.analysis import Simulator
from pydrake.systems.framework import DiagramBuilder
from scipy.spatial.transform import Rotation

from ...envs.catalogue import ObjectSpec
from ...envs.cell.cell import Cell
from ...envs.cell.tables import IN_PROCESS
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from ...envs.mechanics.pushing import GRAVITY
from ...envs.robots.finger import Tool
from ...envs.robots.robot import PERIOD
from ...envs.sim.bodies.body import load_body
from ...envs.sim.rolling import RollingResistance
from ..iiwa_lcm.link import Message
from ..iiwa_lcm.messages import STATUS
from . import plant as parts
from .cabinet import IiwaCabinet, SixAxisCabinet
from .messages import NOTHING, PLACE, SCENE

FRAME_PERIOD = 0.03  # s
STORAGE_HEIGHT = 10.0  # m: where the objects that are not in use float


def run_in_real_time(tick: Callable[[], None]) -> None:
    """For ever. After a delay it carries on without catching up."""
    due = time.monotonic()
    while True:
        tick()
        due = max(due + PERIOD, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))


class DrakeLink:
    """A mailbox on Drake's own connection, which is the only way into a `memq://` of Drake's."""

    def __init__(self, lcm: Any, *channels: str) -> None:
        self._lcm = lcm
        self._inbox: list[Message] = []
        inbox = self._inbox  # a handler that held self would keep it alive
        for channel in channels:
            lcm.Subscribe(channel, lambda payload, channel=channel: inbox.append((channel, payload)))

    def publish(self, channel: str, payload: bytes) -> None:
        self._lcm.Publish(channel, payload)

    def receive(self, timeout: float) -> list[Message]:
        self._lcm.HandleSubscriptions(round(1000 * timeout))
        arrived, self._inbox[:] = list(self._inbox), []
        return arrived


class Twin:
    """Its arm starts parked.

    Its finger, camera and table never follow what `calibrate` wrote, so that calibration has something to find.
    """

    def __init__(self, cell: Cell, catalogue: Mapping[str, ObjectSpec]) -> None:
        url = cell.arm.url or IN_PROCESS
        self.lcm, self.ticks = DrakeLcm(url), 0
        self._link = DrakeLink(self.lcm, PLACE, STATUS)
        if url != IN_PROCESS and self._link.receive(0.5):
            raise DeviceError(f"An arm or a twin already answers at {url}. Give this twin another port.")
        robot = cell.robot
        self._period = robot.period
        self._tool = Tool(cell.tool.length + cell.twin.flange_extension, cell.tool.tip_radius)
        self._layout = cell.twin_layout
        self._unmoved_camera = cell.twin_camera
        self.move_camera(cell.twin.camera_shift, cell.twin.camera_turn)
        self._shapes = {name: load_body(spec) for name, spec in catalogue.items()}
        builder, controlled = DiagramBuilder(), MultibodyPlant(self._period)
        plant, scene = AddMultibodyPlantSceneGraph(builder, self._period)
        self._plant, self._arm = plant, parts.add_arm(plant, robot)
        parts.add_arm(controlled, robot)
        self._bodies = parts.add_scene(plant, scene, self._arm, robot, self._tool, self._layout, self._shapes)
        plant.Finalize()
        controlled.Finalize()
        cabinet = IiwaCabinet if len(robot.joint_names) == 7 else SixAxisCabinet
        self._cabinet = cabinet(builder, self.lcm, plant, self._arm, controlled)
        self._simulator = Simulator(builder.Build())
        self._context = plant.GetMyMutableContextFromRoot(self._simulator.get_mutable_context())
        plant.SetPositions(self._context, self._arm, cell.parked)
        self._place({"object": NOTHING, "pose": (0, 0, 0), "request": 0})
        self._cabinet.exchange(self._simulator.get_mutable_context())
        self._simulator.Initialize()

    def tick(self) -> None:
        for channel, payload in self._link.receive(0):
            if channel == PLACE:
                self._place(json.loads(payload))
        body = self._bodies.get(self._placed["object"])
        if body:
            self._apply_forces(body)
        self._cabinet.exchange(self._simulator.get_mutable_context())
        self.ticks += 1
        self._simulator.AdvanceTo(self.ticks * self._period)
        if self.ticks % round(FRAME_PERIOD / self._period) == 0:
            pose = body and body.EvalPoseInWorld(self._context).GetAsMatrix4().tolist()
            joints = self.joints().tolist()
            finger = self._tool.length, self._tool.tip_radius
            scene = {"pose": pose, "joints": joints, "finger": finger, "camera": self._camera.pose.tolist()}
            self._link.publish(SCENE, json.dumps(self._placed | scene).encode())

    def joints(self) -> Array:
        return self._plant.GetPositions(self._context, self._arm)

    def move_camera(self, shift: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0)) -> None:
        """Stands it this far from where the cell file has it: metres, and a rotation vector in degrees."""
        self._camera = self._unmoved_camera.moved(
            Rotation.from_rotvec(turn, degrees=True).as_matrix(), np.asarray(shift)
        )

    def _place(self, request: dict[str, Any]) -> None:
        """The other objects float, weightless, high above the table."""
        self._placed, (x, y, yaw) = request, request["pose"]
        for number, (name, body) in enumerate(self._bodies.items()):
            chosen = name == request["object"]
            place = (
                (x, y, self._layout.table_height + self._shapes[name].half_height)
                if chosen
                else (number, 0, STORAGE_HEIGHT)
            )
            self._plant.SetFreeBodyPose(self._context, body, RigidTransform(RotationMatrix.MakeZRotation(yaw), place))
            self._plant.SetFreeBodySpatialVelocity(self._context, body, SpatialVelocity.Zero())
        self._plant.get_applied_spatial_force_input_port().FixValue(self._context, [])

    def _apply_forces(self, body: Any) -> None:
        """Its weight and, on what rolls, the rolling friction that Drake lacks."""
        shape = self._shapes[self._placed["object"]]
        mass = shape.spec.mass
        torque = (0.0, 0.0, 0.0)
        if shape.rolls:
            angular_velocity = body.EvalSpatialVelocityInWorld(self._context).rotational()
            torque = RollingResistance(shape, mass).torque(angular_velocity, self._period)
        force = ExternallyAppliedSpatialForce()
        force.body_index, force.p_BoBq_B = body.index(), shape.centre_of_mass
        force.F_Bq_W = SpatialForce(torque, (0, 0, -mass * GRAVITY))
        self._plant.get_applied_spatial_force_input_port().FixValue(self._context, [force])
