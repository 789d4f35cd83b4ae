"""A Kinect v1 through libfreenect's C interface, whose calls can be given a timeout."""

import ctypes
import ctypes.util
import os
import time
from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_int8, c_int16, c_int32, c_long, c_uint32, c_void_p

import numpy as np

from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError

WIDTH, HEIGHT = 640, 480
CAMERA_ONLY = 2  # libfreenect's flag for the subdevice: no motor, no microphones
INTERRUPTED = -10  # libusb's code for a wait that a signal ended; libfreenect's own wrapper then waits again
_CALLBACK = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _Mode(ctypes.Structure):
    _fields_ = (
        ("reserved", c_uint32),
        *((name, c_int32) for name in ("resolution", "format", "bytes")),
        *((name, c_int16) for name in ("width", "height")),
        *((name, c_int8) for name in ("data_bits", "padding_bits", "rate", "valid")),
    )


# Written out, because fakenect aborts when it is asked for the second.
RGB = _Mode(0x100, 1, 0, WIDTH * HEIGHT * 3, WIDTH, HEIGHT, 24, 0, 30, 1)
REGISTERED_MILLIMETRES = _Mode(0x104, 1, 4, WIDTH * HEIGHT * 2, WIDTH, HEIGHT, 16, 0, 30, 1)


class Kinect:
    lens: tuple[float, ...] = (525.0, 525.0, 319.5, 239.5, WIDTH, HEIGHT)
    silence = ""

    def __init__(self) -> None:
        # The path is not a key of the cell file, since opening a file must never load code.
        name = os.environ.get("PUSHSENSE_FREENECT") or ctypes.util.find_library("freenect") or "libfreenect.so.0"
        try:
            self._library = ctypes.CDLL(name)
        except OSError as error:
            raise DeviceError(f"Cannot load libfreenect ({error}). Install it, or set PUSHSENSE_FREENECT.") from error
        self._context, self._device = c_void_p(), c_void_p()
        self._arrived: dict[str, tuple[float, bytes]] = {}
        self._stamps: dict[str, int] = {}
        self._callbacks = []  # C holds no reference to them
        self._call("init", byref(self._context), None)
        self._library.freenect_select_subdevices(self._context, CAMERA_ONLY)
        if self._library.freenect_num_devices(self._context) < 1:
            self._library.freenect_shutdown(self._context)
            raise DeviceError("No Kinect is plugged in. It needs its power supply as well as USB.")
        self._call("open_device", self._context, byref(self._device), 0)
        for stream, mode in (("depth", REGISTERED_MILLIMETRES), ("video", RGB)):
            self._callbacks.append(_CALLBACK(self._receiver(stream, mode.bytes)))
            self._call(f"set_{stream}_mode", self._device, mode)
            getattr(self._library, f"freenect_set_{stream}_callback")(self._device, self._callbacks[-1])
            self._call(f"start_{stream}", self._device)

    def read(self) -> tuple[float, Array, Array] | None:
        tenth_of_a_second = (c_long * 2)(0, 100_000)
        self._call("process_events_timeout", self._context, byref(tenth_of_a_second), harmless=INTERRUPTED)
        if len(self._arrived) < 2:
            return None
        depth_time, depth = self._arrived.pop("depth")
        colour_time, colour = self._arrived.pop("video")
        metres = np.frombuffer(depth, np.uint16).reshape(HEIGHT, WIDTH) / np.float32(1000)
        rgb = np.frombuffer(colour, np.uint8).reshape(HEIGHT, WIDTH, 3)
        return min(depth_time, colour_time), rgb, metres

    def close(self) -> None:
        for name in ("stop_depth", "stop_video", "close_device"):
            getattr(self._library, f"freenect_{name}")(self._device)
        self._library.freenect_shutdown(self._context)

    def _receiver(self, stream: str, size: int) -> Callable[[int, int, int], None]:
        def receive(_: int, data: int, stamp: int) -> None:
            if stamp != self._stamps.get(stream):
                self._stamps[stream] = stamp
                self._arrived[stream] = time.monotonic(), ctypes.string_at(data, size)

        return receive

    def _call(self, name: str, *arguments: object, harmless: int = 0) -> None:
        code = getattr(self._library, f"freenect_{name}")(*arguments)
        if code < 0 and code != harmless:
            raise DeviceError(f"freenect_{name} gave {code}. Is the Kinect unplugged, or in use?")
