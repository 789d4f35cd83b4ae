"""Any camera whose ROS 2 driver publishes colour, depth that is aligned to it, and `CameraInfo`."""

import time
from collections import deque
from itertools import product
from typing import Any

import numpy as np

from ...envs.cell.tables import Ros2Table
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from .node import Node, seconds_of

INFO_TIMEOUT = 5.0  # s
SAME_MOMENT = 0.015  # s between the stamps of a pair: under half a frame at 30 Hz
WAITING = 8  # images of each kind that may wait for their partners
MOST_AGE, MOST_AHEAD = 1.0, 0.02  # s from a stamp to its arrival, on clocks that agree
BROWN_CONRADY = ("plumb_bob", "rational_polynomial")
COLOURS = {"rgb8": (3, [0, 1, 2]), "bgr8": (3, [2, 1, 0]), "rgba8": (4, [0, 1, 2]), "bgra8": (4, [2, 1, 0])}
DEPTHS = {"16UC1": ("u2", 1000), "mono16": ("u2", 1000), "32FC1": ("f4", 1)}  # a pixel's type, and units to a metre


class RosCamera:
    """A `Source` whose times are those of the exposures.

    Attributes:
        lens: fx, fy, cx, cy, the width and the height.
        distortion: OpenCV's coefficients; none for a rectified camera.
    """

    def __init__(self, topics: Ros2Table) -> None:
        self._topics = topics
        self._has_been_prompt = False  # after that, a late frame is only late
        self._node = node = Node("camera", topics.namespace)
        self._colours: deque[Any] = deque(maxlen=WAITING)
        self._depths: deque[Any] = deque(maxlen=WAITING)
        self._infos: deque[Any] = deque(maxlen=1)
        node.subscribe(topics.camera_info, "sensor_msgs/CameraInfo", self._infos.append, depth=1)
        try:
            self.lens, self.distortion = _lens_of(self._await_info())
        except BaseException:
            self.close()
            raise
        node.subscribe(topics.colour, "sensor_msgs/Image", self._colours.append, depth=2)
        node.subscribe(topics.depth, "sensor_msgs/Image", self._depths.append, depth=2)

    @property
    def silence(self) -> str:
        """Why there may be no frames."""
        for topic in (self._topics.colour, self._topics.depth):
            if not self._node.node.count_publishers(name := self._node.full_name(topic)):
                return f"Nothing is published on {name}."
        if self._colours and self._depths:
            return (
                f"No colour and depth have stamps within {1000 * SAME_MOMENT:.0f} ms. Synchronise them. "
                "If they are, images are being lost: lower their size or rate."
            )
        return ""

    def read(self) -> tuple[float, Array, Array] | None:
        self._node.spin(0.1)
        pairs = [pair for pair in product(self._colours, self._depths) if _time_apart(*pair) <= SAME_MOMENT]
        if not pairs:
            return None
        colour, depth = max(pairs, key=lambda pair: (_stamp_of(pair[0]), -_time_apart(*pair)))
        for waiting, used in ((self._colours, colour), (self._depths, depth)):
            while waiting.popleft() is not used:
                pass
        frames = {colour.header.frame_id, depth.header.frame_id} - {""}
        if len(frames) > 1 or (colour.width, colour.height) != (depth.width, depth.height):
            raise DeviceError(
                f"its depth ({depth.width} × {depth.height} in {depth.header.frame_id!r}) is not aligned to its colour "
                f"({colour.width} × {colour.height} in {colour.header.frame_id!r}). Name the aligned topic."
            )
        return self._date(min(_stamp_of(colour), _stamp_of(depth))), _rgb_of(colour), _metres_of(depth)

    def close(self) -> None:
        self._node.close()

    def _await_info(self) -> Any:
        deadline = time.monotonic() + INFO_TIMEOUT
        while not self._infos:
            if time.monotonic() > deadline:
                topic = self._node.full_name(self._topics.camera_info)
                raise DeviceError(f"Nothing is heard on {topic}. Is the camera's driver running?")
            self._node.spin(0.1)
        return self._infos[0]

    def _date(self, stamp: float) -> float:
        """On the cell's clock."""
        if self._topics.use_sim_time:
            return stamp
        age = time.time() - stamp
        if age < -MOST_AHEAD or (age > MOST_AGE and not self._has_been_prompt):
            raise DeviceError(
                f"its stamps are {abs(age):.2f} s {'behind' if age > 0 else 'ahead of'} this computer's clock. "
                "Synchronise the clocks or, for a simulator, set use_sim_time."
            )
        self._has_been_prompt = True
        return time.monotonic() - max(age, 0)


def _stamp_of(image: Any) -> float:
    return seconds_of(image.header.stamp)


def _time_apart(first: Any, second: Any) -> float:
    return abs(_stamp_of(first) - _stamp_of(second))


def _lens_of(info: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    fx, _, cx, _, fy, cy, *_ = map(float, info.k)
    if not fx > 0:
        raise DeviceError("The camera's CameraInfo has no intrinsics. Calibrate its lens.")
    if any(info.d) and info.distortion_model not in BROWN_CONRADY:
        raise DeviceError(
            f"The camera's lens is {info.distortion_model}, and we know only {' and '.join(BROWN_CONRADY)}."
        )
    return (fx, fy, cx, cy, info.width, info.height), tuple(info.d) if any(info.d) else ()


def _rgb_of(image: Any) -> Array:
    channels, order = _encoding(image, COLOURS)
    return _pixels(image, np.dtype("u1"), channels).take(order, axis=2)


def _metres_of(image: Any) -> Array:
    kind, per_metre = _encoding(image, DEPTHS)
    values = _pixels(image, np.dtype((">" if image.is_bigendian else "<") + kind), 1)[..., 0]
    return np.nan_to_num(values / np.float32(per_metre), nan=0, posinf=0, neginf=0)


def _encoding(image: Any, known: dict[str, Any]) -> Any:
    if image.encoding not in known:
        raise DeviceError(f"an image is encoded as {image.encoding}, and not as one of {', '.join(known)}.")
    return known[image.encoding]


def _pixels(image: Any, kind: np.dtype, channels: int) -> Array:
    """(rows, columns, channels). A row may be padded."""
    strides = (image.step, channels * kind.itemsize, kind.itemsize)
    return np.ndarray((image.height, image.width, channels), kind, image.data, strides=strides)
