"""The topics of a `joint_trajectory_controller`, in plain arrays."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from ...envs.cell.tables import Ros2Table
from ...envs.common.arrays import Array
from .node import Node, message_type, seconds_of, set_seconds


class Status(NamedTuple):
    time: float  # the controller's, which may be simulated, or another computer's
    joints: Array


class Link(Protocol):
    silence: str  # why no status may have come

    def receive(self, timeout: float) -> tuple[list[Status], list[Array]]:
        """The statuses and the forces (3,) that have arrived, after waiting at most this long for the first."""

    def send(self, start: float, rows: Array) -> None:
        """A trajectory whose first row is due at this time of the controller's."""

    def problem(self) -> str:
        """What the graph of nodes shows to be wrong, or nothing."""

    def close(self) -> None: ...


class ControllerLink:
    def __init__(self, topics: Ros2Table, period: float) -> None:
        self._topics, self._period = topics, period
        self._node = node = Node("arm", topics.namespace)
        self._statuses: list[Status] = []
        self._forces: list[Array] = []
        self._flange_from_sensor = Rotation.from_euler("xyz", topics.wrench_rpy, degrees=True).as_matrix()
        self.silence = (
            f"nothing is heard on {node.full_name(topics.joint_states)}. Check the namespace and ROS_DOMAIN_ID"
        )
        node.subscribe(topics.joint_states, "sensor_msgs/JointState", self._take_state, depth=5)
        if topics.wrench:
            node.subscribe(topics.wrench, "geometry_msgs/WrenchStamped", self._take_wrench, depth=1)
        self._publisher = node.publisher(topics.trajectory, "trajectory_msgs/JointTrajectory")

    def receive(self, timeout: float) -> tuple[list[Status], list[Array]]:
        self._node.spin(timeout)
        arrived = self._statuses, self._forces
        self._statuses, self._forces = [], []
        return arrived

    def send(self, start: float, rows: Array) -> None:
        trajectory = message_type("trajectory_msgs/JointTrajectory")(joint_names=list(self._topics.joint_names))
        set_seconds(trajectory.header.stamp, start)
        point_type = message_type("trajectory_msgs/JointTrajectoryPoint")
        for number, row in enumerate(rows.tolist()):
            point = point_type(positions=row)
            set_seconds(point.time_from_start, number * self._period)
            trajectory.points.append(point)
        self._publisher.publish(trajectory)

    def problem(self) -> str:
        graph, topic = self._node.node, self._node.full_name(self._topics.trajectory)
        # Every client of the controller's action, as MoveIt is, subscribes to this.
        action = self._node.full_name(f"{self._topics.controller}/follow_joint_trajectory") + "/_action/status"
        commanders = graph.get_publishers_info_by_topic(topic) + graph.get_subscriptions_info_by_topic(action)
        if len(commanders) > 1:
            others = ", ".join(sorted({each.node_name for each in commanders} - {graph.get_name()}))
            return f"a second sender can command the arm: {others}. Stop it first"
        if not self._publisher.get_subscription_count():
            return f"no controller listens on {topic}"
        return ""

    def close(self) -> None:
        self._node.close()

    def _take_state(self, state: Any) -> None:
        """Joints may come in any order, and a gripper's among them or on their own."""
        angles = dict(zip(state.name, state.position, strict=False))
        if missing := [name for name in self._topics.joint_names if name not in angles]:
            self.silence = f"joint_states has {', '.join(state.name)}, but not {', '.join(missing)}. Set joint_names"
        elif not seconds_of(state.header.stamp):
            self.silence = "joint_states has no time stamps"
        else:
            joints = np.array([angles[name] for name in self._topics.joint_names])
            self._statuses.append(Status(seconds_of(state.header.stamp), joints))

    def _take_wrench(self, message: Any) -> None:
        force = message.wrench.force
        self._forces.append(self._flange_from_sensor @ (force.x, force.y, force.z))
