"""The twin as a ROS 2 node. It keeps its own time, which is never faster than real time."""

import json
import os
import sys
import time
from collections.abc import Mapping

import numpy as np

from ...envs.catalogue import ObjectSpec
from ...envs.cell.cell import Cell
from ...envs.common.errors import DeviceError
from ...envs.robots.force import Channels
from ...envs.sim.force_sensor import SimForceSensor
from ..force import PolledSensor
from ..iiwa_lcm.messages import COMMAND, STATUS, decode_status, encode_command
from ..ros2.node import Node
from ..ros2.watchdog import DISCOVERY
from .camera import Renderer
from .controller import TrajectoryController
from .force import DrakeLoads
from .messages import PLACE, SCENE
from .ros_topics import ArmTopics, CameraTopics, TextLink
from .simulation import DrakeLink, Twin

STATUS_TICKS, IMAGE_TICKS = 2, 12  # 100 and 17 a second
ROOMY_TRANSPORTS = "DEFAULT?sockets_size=16MB"  # Fast DDS's usual buffers lose images of over half a megabyte


class RosTwin:
    """A stand-in controller commands Drake's cabinet."""

    def __init__(self, cell: Cell, catalogue: Mapping[str, ObjectSpec]) -> None:
        self._cell, self._twin = cell, Twin(cell, catalogue)
        self._renderer = Renderer(cell, catalogue)
        self._cabinet = DrakeLink(self._twin.lcm, STATUS, SCENE)
        self._controller = TrajectoryController(cell.ros2.joint_names, self._twin.joints())
        robot, tool = cell.robot, cell.tool.as_measured
        self._torques = PolledSensor(Channels("joints", robot, tool), self.now, len(robot.joint_names), None)
        self._sensor = SimForceSensor(
            Channels("wrist", robot, tool), DrakeLoads(self._torques), np.random.default_rng(0)
        )

        os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", ROOMY_TRANSPORTS)
        node = Node("twin", cell.ros2.namespace)
        time.sleep(DISCOVERY)
        if node.node.count_publishers(topic := node.full_name(cell.ros2.joint_states)):
            raise DeviceError(f"An arm or a twin already publishes {topic}. Give this twin another namespace.")
        self._arm, self._camera = ArmTopics(node, cell.ros2), CameraTopics(node, cell.ros2)
        self._requests = TextLink(node, sending=SCENE, hearing=PLACE)

    def now(self) -> float:
        return self._twin.ticks * self._cell.robot.period

    def tick(self) -> None:
        for channel, payload in self._requests.receive(0):
            self._cabinet.publish(channel, payload)
        while self._arm.trajectories:
            if refusal := self._controller.take(self._arm.trajectories.pop(0), self.now(), self._twin.joints()):
                print(f"A trajectory was refused: {refusal}.", file=sys.stderr)
        command = self._controller.command(self.now() + self._cell.robot.period)
        self._cabinet.publish(COMMAND, encode_command(round(1e6 * self.now()), command))
        self._twin.tick()
        for channel, payload in self._cabinet.receive(0):
            if channel == SCENE:
                self._show(payload)
            elif self._twin.ticks % STATUS_TICKS == 0:
                self._tell(payload)

    def _tell(self, payload: bytes) -> None:
        joints, topics = self._twin.joints(), self._cell.ros2
        if topics.wrench and (status := decode_status(payload, len(joints))):
            self._torques.sample(joints, status.external_torque)
            self._arm.publish_force(self.now(), self._sensor.read().values[-1])
        self._arm.publish_joints(self.now(), topics.joint_names, joints)

    def _show(self, scene: bytes) -> None:
        self._requests.publish(SCENE, scene)
        if self._twin.ticks % IMAGE_TICKS:
            return
        self._camera.publish_lens(self.now(), self._renderer.lens, self._cell.camera.distortion or [0] * 5)
        if self._camera.is_watched:
            frame = self._renderer.frame(json.loads(scene), self.now())
            self._camera.publish_images(frame.time, frame.rgb(), frame.depth())
