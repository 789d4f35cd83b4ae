"""The ROS 2 camera driver against a stand-in in another process, which publishes as various real drivers do."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from pushsense.envs import DeviceError, Pinhole
from pushsense.hardware import Cell
from pushsense.hardware.rig import Rig
from pushsense.hardware.ros2.node import Node, message_type, ros
from pushsense.hardware.twin.ros_topics import CameraTopics, image_message

LENS = Pinhole(np.eye(4), 900.0, 905.0, 640.5, 355.0, 1280, 720)
AZURE = [0.52, -2.6, 0.0007, -0.0003, 1.5, 0.4, -2.45, 1.43]  # of the size that an Azure Kinect reports
DOT = np.array([0.55, 0.3, 1.0])  # in the camera's frame, near a corner of the picture


def publish(file, distortion=(0,) * 5, colour="rgb8", depth="16UC1", offset=0.0, skew=0.0, trouble=""):
    """Each frame's number is in its first pixel. Depth is published two frames after its colour."""
    topics = Cell.read(file).ros2
    node = Node("stand_in", topics.namespace)
    lens = CameraTopics(node, topics)
    sensor_qos = ros("rclpy.qos").qos_profile_sensor_data
    colours, depths = (
        node.node.create_publisher(message_type("sensor_msgs/Image"), topic, sensor_qos)
        for topic in (topics.colour, topics.depth)
    )
    [[pixel]], _ = cv2.projectPoints(DOT[None], np.zeros(3), np.zeros(3), LENS.matrix, np.array(distortion, float))
    rgb = cv2.circle(np.zeros((720, 1280, 3), np.uint8), np.rint(pixel).astype(int), 6, (250, 120, 10), -1)
    held = []
    print(flush=True)
    for number in range(1, 250):
        time.sleep(0.08)
        stamp, shown = time.time() - skew, 1 if trouble == "frozen" else number
        rgb[:40, :40] = shown
        pixels = {"rgb8": rgb, "bgra8": cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "yuv422": rgb}[colour]
        metres = np.full((720, 1288), 1 + shown / 1000, np.float32)  # the rows are padded
        metres[300:340, :40], metres[400:440, :40] = (0, 0) if depth == "16UC1" else (np.nan, np.inf)
        message = image_message(
            stamp + offset, np.rint(1000 * metres).astype(">u2") if depth == "16UC1" else metres, depth
        )
        message.width, message.is_bigendian = 1280, int(depth == "16UC1")
        message.header.frame_id = "depth_frame" if trouble == "unaligned" else message.header.frame_id
        held.append(message)
        lens.publish_lens(stamp, LENS, distortion)
        colours.publish(image_message(stamp, pixels, colour))
        if len(held) > 2:
            time.sleep(0.02)
            depths.publish(held.pop(0))


@pytest.fixture
def camera_on(write_cell, monkeypatch):
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT?sockets_size=16MB")  # as docs/ros2.md advises

    @contextmanager
    def start(**manner):
        topics = f'[ros2]\nnamespace = "/lab{time.monotonic_ns()}"\n[limits]\ncamera_timeout = 2\n[table]'
        file = write_cell(('driver = "twin"', 'driver = "ros2"'), ("[table]", topics), calibrated=False)
        with subprocess.Popen([sys.executable, __file__, file, json.dumps(manner)], stdout=subprocess.PIPE) as stand_in:
            try:
                assert stand_in.stdout.readline()
                with closing(Rig(Cell.read(file))) as rig:
                    yield rig.camera
            finally:
                stand_in.kill()

    return start


@pytest.mark.parametrize(
    "manner", [{}, {"colour": "bgra8", "depth": "32FC1", "distortion": AZURE, "offset": 0.004}], ids=["plain", "azure"]
)
def test_frames_are_fresh_paired_undistorted_and_in_metres(camera_on, manner):
    with camera_on(**manner) as camera:
        lens = camera.calibration
        assert (lens.matrix.tolist(), lens.width, lens.height) == (LENS.matrix.tolist(), 1280, 720)
        for _ in range(3):
            asked_at = time.monotonic()
            frame = camera.capture()
            rgb, depth = frame.rgb(), frame.depth()
            assert asked_at <= frame.time < time.monotonic() - 0.16
            assert depth.dtype == np.float32
            assert depth[100, 100] == pytest.approx(1 + rgb[..., 2][:25, :25].max() / 1000)
    assert (depth == 0).sum() > 200
    assert np.isfinite(depth).all()
    dot = np.argwhere((rgb == (250, 120, 10)).all(axis=2)).mean(axis=0)[::-1]
    assert dot == pytest.approx(LENS.project(DOT)[:2], abs=1)


@pytest.mark.parametrize(
    ("manner", "cause"),
    [
        ({"trouble": "frozen"}, "frozen"),
        ({"trouble": "unaligned"}, "not aligned"),
        ({"colour": "yuv422"}, "encoded as yuv422"),
        ({"offset": 100}, "No colour and depth have stamps within"),
        ({"skew": 30}, r"30\.\d+ s behind this computer's clock"),
        ({"skew": -1}, "ahead of this computer's clock"),
    ],
)
def test_a_camera_that_cannot_be_trusted_is_refused(camera_on, manner, cause):
    with camera_on(**manner) as camera, pytest.raises(DeviceError, match=cause):
        for _ in range(3):
            camera.capture()


if __name__ == "__main__":
    publish(sys.argv[1], **json.loads(sys.argv[2]))
