"""The topics that a lab's controller and camera would have, from the other side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...envs.cell.tables import Ros2Table
from ...envs.common.arrays import Array
from ...envs.robots.camera import Pinhole
from ..iiwa_lcm.link import Message
from ..ros2.node import Node, message_type, set_seconds

OPTICAL_FRAME = "camera_optical_frame"


def _stamped(kind: str, time: float, frame: str = "", **fields: Any) -> Any:
    message = message_type(kind)(**fields)
    set_seconds(message.header.stamp, time)
    message.header.frame_id = frame
    return message


class ArmTopics:
    """`trajectories` holds those that have arrived, for the caller to take."""

    def __init__(self, node: Node, topics: Ros2Table) -> None:
        self.trajectories: list[Any] = []
        node.subscribe(topics.trajectory, "trajectory_msgs/JointTrajectory", self.trajectories.append, depth=10)
        self._states = node.publisher(topics.joint_states, "sensor_msgs/JointState")
        self._wrenches: Any = topics.wrench and node.publisher(topics.wrench, "geometry_msgs/WrenchStamped")

    def publish_joints(self, time: float, names: Sequence[str], joints: Array) -> None:
        self._states.publish(_stamped("sensor_msgs/JointState", time, name=list(names), position=joints.tolist()))

    def publish_force(self, time: float, force: Array) -> None:
        message = _stamped("geometry_msgs/WrenchStamped", time)
        message.wrench.force.x, message.wrench.force.y, message.wrench.force.z = force.tolist()
        self._wrenches.publish(message)


class CameraTopics:
    def __init__(self, node: Node, topics: Ros2Table) -> None:
        self._infos = node.publisher(topics.camera_info, "sensor_msgs/CameraInfo")
        self._colours = node.publisher(topics.colour, "sensor_msgs/Image")
        self._depths = node.publisher(topics.depth, "sensor_msgs/Image")

    @property
    def is_watched(self) -> bool:
        return bool(self._colours.get_subscription_count())

    def publish_lens(self, time: float, camera: Pinhole, distortion: Sequence[float]) -> None:
        model = "rational_polynomial" if len(distortion) > 5 else "plumb_bob"
        lens = {"k": camera.matrix.ravel(), "d": list(map(float, distortion)), "distortion_model": model}
        size = {"width": camera.width, "height": camera.height}
        self._infos.publish(_stamped("sensor_msgs/CameraInfo", time, OPTICAL_FRAME, **lens, **size))

    def publish_images(self, time: float, rgb: Array, metres: Array) -> None:
        self._colours.publish(image_message(time, rgb, "rgb8"))
        self._depths.publish(image_message(time, np.rint(1000 * metres).astype("<u2"), "16UC1"))


def image_message(time: float, pixels: Array, encoding: str) -> Any:
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "step": pixels[0].nbytes, "encoding": encoding}
    message = _stamped("sensor_msgs/Image", time, OPTICAL_FRAME, **layout)
    message.data.frombytes(pixels.tobytes())
    return message


class TextLink:
    """The twin's own two channels as topics, for a `Link`. It sends on one, and hears the other."""

    def __init__(self, node: Node, sending: str, hearing: str) -> None:
        self._node = node
        self._inbox: list[Message] = []
        self._publisher = node.publisher(sending.lower(), "std_msgs/String")

        def take(text: Any) -> None:
            self._inbox.append((hearing, text.data.encode()))

        node.subscribe(hearing.lower(), "std_msgs/String", take, depth=1, reliable=True)

    def publish(self, channel: str, payload: bytes) -> None:
        self._publisher.publish(message_type("std_msgs/String")(data=payload.decode()))

    def receive(self, timeout: float) -> list[Message]:
        self._node.spin(timeout)
        arrived, self._inbox = self._inbox, []
        return arrived
