"""A RealSense through pyrealsense2. Its colour is undistorted, and its depth registered to that."""

import time
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from ...envs.cell.tables import CameraTable
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError
from ...envs.robots.camera import Pinhole
from ..extras import need
from .lens import Lens, register

RECENT_FRAMES = 8  # a quarter of a second: a jump of the camera's clock is forgotten before it seems frozen
PROMPT = 0.2  # the quantile of their delays that counts as no delay; not the least, which one bad stamp would set
LARGEST_DEPTH = (1280, 720)  # pixels, of a D400
BROWN_CONRADY = ("brown_conrady", "modified_brown_conrady", "inverse_brown_conrady")  # alike to 0.02 pixels


class RealSense:
    """It does not use `rs.align`, which heeds the colour lens's distortion on some processors and not on others."""

    silence = ""

    def __init__(self, settings: CameraTable) -> None:
        rs = need("pyrealsense2", "hardware")
        anywhere = Pinhole(np.eye(4))
        register(np.zeros((1, 1), np.float32), anywhere, anywhere)  # compiles now, and not while frames stream
        self._pipeline = rs.pipeline()
        try:
            profile = self._pipeline.start(_configure(rs, settings))
        except RuntimeError as error:
            raise DeviceError(f"The RealSense does not start: {error}") from error
        self._metres_per_unit = np.float32(profile.get_device().first_depth_sensor().get_depth_scale())
        colour_stream, depth_stream = profile.get_stream(rs.stream.color), profile.get_stream(rs.stream.depth)
        try:
            colour, colour_distortion = _lens_of(colour_stream)
            depth, depth_distortion = _lens_of(depth_stream)
        except DeviceError:
            self.close()
            raise
        fx, fy, cx, cy = map(float, settings.intrinsics or (colour.fx, colour.fy, colour.cx, colour.cy))
        self.lens: tuple[float, ...] = (fx, fy, cx, cy, colour.width, colour.height)
        colour = replace(colour, fx=fx, fy=fy, cx=cx, cy=cy)
        depth = replace(depth, pose=_transform(depth_stream.get_extrinsics_to(colour_stream)))
        self._colour = Lens(colour, settings.distortion or colour_distortion)
        self._depth = Lens(depth, depth_distortion)
        self._delays: deque[float] = deque(maxlen=RECENT_FRAMES)

    def read(self) -> tuple[float, Array, Array] | None:
        came, frames = self._pipeline.try_wait_for_frames(100)
        if not came or not frames.get_depth_frame() or not frames.get_color_frame():
            return None
        ready_at = self._date(min(frame.get_timestamp() for frame in frames) / 1000)
        colour = self._colour.undistort_colour(np.asarray(frames.get_color_frame().get_data()))
        depth = self._depth.undistort_depth(np.asarray(frames.get_depth_frame().get_data()) * self._metres_per_unit)
        return ready_at, colour, register(depth, self._depth.pinhole, self._colour.pinhole)

    def close(self) -> None:
        self._pipeline.stop()

    def _date(self, stamp: float) -> float:
        """When a frame would have arrived, on our clock, had it not waited in a queue."""
        arrival = time.monotonic()
        self._delays.append(arrival - stamp)
        usual_delay = float(np.quantile(self._delays, PROMPT, method="lower"))
        return min(stamp + usual_delay, arrival)


def _configure(rs: Any, settings: CameraTable) -> Any:
    config = rs.config()
    if settings.recording:
        config.enable_device_from_file(settings.recording, False)
        return config
    # Asked first, because starting without a camera blocks for a quarter of a minute.
    found = [device.get_info(rs.camera_info.serial_number) for device in rs.context().query_devices()]
    if not found or (settings.serial and settings.serial not in found):
        raise DeviceError(f"No RealSense {settings.serial} is plugged in. Found: {', '.join(found) or 'none'}.")
    config.enable_device(settings.serial or found[0])
    config.enable_stream(rs.stream.depth, *min(settings.resolution, LARGEST_DEPTH), rs.format.z16, 30)
    config.enable_stream(rs.stream.color, *settings.resolution, rs.format.rgb8, 30)
    return config


def _lens_of(stream: Any) -> tuple[Pinhole, list[float]]:
    lens = stream.as_video_stream_profile().get_intrinsics()
    if any(lens.coeffs) and lens.model.name not in BROWN_CONRADY:
        raise DeviceError(f"A lens of this RealSense has the model {lens.model.name}, and we know only Brown-Conrady.")
    return Pinhole(np.eye(4), lens.fx, lens.fy, lens.ppx, lens.ppy, lens.width, lens.height), lens.coeffs


def _transform(extrinsics: Any) -> Array:
    transform = np.eye(4)
    transform[:3, :3] = np.reshape(extrinsics.rotation, (3, 3), order="F")
    transform[:3, 3] = extrinsics.translation
    return transform
