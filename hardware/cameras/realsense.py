"""A RealSense through pyrealsense2, with depth aligned to colour."""

import time

import numpy as np

from ...envs.arrays import Array
from ...envs.errors import DeviceError
from ..extras import need

DRIFT = 1e-3  # between the camera's clock and ours, at most


class RealSense:
    def __init__(self, serial: str = "", recording: str = "") -> None:
        rs = need("pyrealsense2", "hardware")
        config, self._pipeline, self._align = rs.config(), rs.pipeline(), rs.align(rs.stream.color)
        try:
            if recording:
                config.enable_device_from_file(recording, False)
            else:
                # Asked first, because starting without a camera blocks for a quarter of a minute.
                found = [device.get_info(rs.camera_info.serial_number) for device in rs.context().query_devices()]
                if not found or (serial and serial not in found):
                    raise DeviceError(f"No RealSense {serial} is plugged in. Found: {', '.join(found) or 'none'}.")
                config.enable_device(serial or found[0])
                config.enable_stream(rs.stream.depth, 640, 480, rs.format.z16, 30)
                config.enable_stream(rs.stream.color, 640, 480, rs.format.rgb8, 30)
            profile = self._pipeline.start(config)
        except RuntimeError as error:
            raise DeviceError(f"The RealSense does not start: {error}") from error
        self._scale = np.float32(profile.get_device().first_depth_sensor().get_depth_scale())
        lens = profile.get_stream(rs.stream.color).as_video_stream_profile().get_intrinsics()
        self.lens: tuple[float, ...] = (lens.fx, lens.fy, lens.ppx, lens.ppy)
        self._least_delay, self._last_arrival = np.inf, time.monotonic()

    def read(self) -> tuple[float, Array, Array] | None:
        came, frames = self._pipeline.try_wait_for_frames(100)
        if not came or not frames.get_depth_frame() or not frames.get_color_frame():
            return None
        # A frame that waited in a queue is dated by the camera's clock, set against the promptest one so far.
        arrival, stamp = time.monotonic(), min(frame.get_timestamp() for frame in frames) / 1000
        self._least_delay = min(self._least_delay + DRIFT * (arrival - self._last_arrival), arrival - stamp)
        self._last_arrival, frames = arrival, self._align.process(frames)
        colour, depth = np.array(frames.get_color_frame().get_data()), np.array(frames.get_depth_frame().get_data())
        return stamp + self._least_delay, colour, depth * self._scale

    def close(self) -> None:
        self._pipeline.stop()
