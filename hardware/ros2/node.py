"""A ROS 2 node with a context of its own, so that it leaves alone the user's nodes and signal handlers."""

import uuid
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ...envs.common.errors import DeviceError

MOST_AT_ONCE = 200  # messages, after which `spin` returns however many more are waiting


def ros(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise DeviceError(
            f"Cannot load {module} ({error}). Source your ROS 2 setup file, and run pushsense on that ROS's Python."
        ) from error


def message_type(name: str) -> Any:
    """As in `sensor_msgs/Image`."""
    package, kind = name.split("/")
    return getattr(ros(f"{package}.msg"), kind)


def seconds_of(stamp: Any) -> float:
    """Of a `Time` or a `Duration`."""
    return stamp.sec + stamp.nanosec * 1e-9


def set_seconds(stamp: Any, seconds: float) -> None:
    stamp.sec, stamp.nanosec = divmod(round(seconds * 1e9), 10**9)


class Node:
    """Callbacks run only inside `spin`, on the caller's thread."""

    def __init__(self, role: str, namespace: str) -> None:
        rclpy = ros("rclpy")
        self._context = rclpy.Context()
        self._context.init(args=[])
        name = f"pushsense_{role}_{uuid.uuid4().hex[:6]}"
        self.node = rclpy.create_node(
            name, context=self._context, namespace=namespace, start_parameter_services=False, enable_rosout=False
        )
        self._executor = ros("rclpy.executors").SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._delivered = 0

    def subscribe(
        self, topic: str, kind: str, callback: Callable[[Any], None], depth: int, reliable: bool = False
    ) -> None:
        """Best effort is the sensors' quality of service, and hears publishers of either kind."""

        def deliver(message: Any) -> None:
            self._delivered += 1
            callback(message)

        qos = ros("rclpy.qos")
        reliability = qos.ReliabilityPolicy.RELIABLE if reliable else qos.ReliabilityPolicy.BEST_EFFORT
        profile = qos.QoSProfile(depth=depth, reliability=reliability)
        self.node.create_subscription(message_type(kind), topic, deliver, profile)

    def publisher(self, topic: str, kind: str) -> Any:
        """It is reliable, which suits subscribers of either kind, and keeps nothing for those that come later."""
        return self.node.create_publisher(message_type(kind), topic, 1)

    def full_name(self, topic: str) -> str:
        return self.node.resolve_topic_name(topic)

    def spin(self, timeout: float) -> None:
        """Delivers all that has arrived, after waiting at most this long for the first."""
        for _ in range(MOST_AT_ONCE):
            before = self._delivered
            self._executor.spin_once(timeout)
            if self._delivered == before:
                return
            timeout = 0

    def close(self) -> None:
        if self._context.ok():
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()
