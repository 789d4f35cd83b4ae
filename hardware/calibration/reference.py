"""The picture of the empty table that `calibrate` keeps, from which a camera that has moved is noticed."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...envs.cell.cell import REFERENCE_VERSION, Cell
from ...envs.common.arrays import Array
from ...envs.common.errors import DeviceError, InputError
from ...envs.common.files import reading_archive, write_archive
from ...envs.robots.camera import Pinhole
from ...envs.robots.devices import Camera, Frame
from ..cameras.stream import StoredFrame
from .table import height_and_tilt, motion_between, table_plane, top_view

# Halfway between the comparison's own noise and the 1 cm or 1° that must never pass.
MOST_SHIFT, MOST_TURN = 0.005, 0.5  # m, degrees
MOST_TABLE_ERROR, MOST_TILT = 0.005, 1.5  # m, degrees
AGAIN = "Run `pushsense calibrate` again."


class Reference:
    """A frame, and the calibration under which it was taken. `setup` is as `setup_of` gives it."""

    def __init__(self, cell: Cell, frame: Frame, camera: Pinhole, setup: dict[str, Any]) -> None:
        self._cell, self._frame, self._camera, self._setup = cell, frame, camera, setup
        self._view = top_view(frame, camera, cell.layout)

    @classmethod
    def read(cls, cell: Cell) -> "Reference":
        """The one that a cell file names. Raises `InputError` if the cell has not been calibrated."""
        cell.require_calibrated()
        with reading_archive(cell.camera.reference, "a reference picture", REFERENCE_VERSION) as (about, saved):
            frame = StoredFrame(0, saved["rgb"], saved["depth"])
            camera = Pinhole(saved["pose"], *about["setup"]["intrinsics"], *frame.metres.shape[::-1])
        try:
            return cls(cell, frame, camera, about["setup"])
        except DeviceError as error:
            raise InputError(f"The cell file does not fit its reference picture. {error} {AGAIN}") from None

    def save(self, path: Path) -> None:
        about = {"format": REFERENCE_VERSION, "kind": "reference picture", "setup": self._setup}
        write_archive(path, about, rgb=self._frame.rgb(), depth=self._frame.depth(), pose=self._camera.pose)

    def locate(self, frame: Frame, guess: Pinhole) -> Array | None:
        """The base-from-camera pose from which a frame was taken, or None if it does not show the same table."""
        motion = motion_between(self._view, top_view(frame, guess, self._cell.layout))
        return None if motion is None else motion @ guess.pose

    def confirm(self, frame: Frame, camera: Pinhole) -> str:
        """Says how well a frame agrees with the cell file. Raises `DeviceError` if it does not."""
        for name, value in setup_of(self._cell, camera).items():
            if np.shape(value) != np.shape(self._setup[name]) or not np.allclose(
                value, self._setup[name], rtol=1e-3, atol=1e-6
            ):
                raise DeviceError(f"The cell was calibrated with {name} = {self._setup[name]}, not {value}. {AGAIN}")
        try:
            return f"{self._confirm_pose(frame, camera)} {self._confirm_table(frame, camera)}"
        except DeviceError as error:
            raise DeviceError(f"{error} The camera or the table has moved, or the file is wrong. {AGAIN}") from None

    def _confirm_pose(self, frame: Frame, camera: Pinhole) -> str:
        pose = self.locate(frame, guess=self._camera)
        if pose is None:
            raise DeviceError("The table does not look as it does in the reference picture.")
        shift, turn = distance_between(pose, camera.pose)
        found = f"The camera is {1000 * shift:.1f} mm and {turn:.2f} degrees from its pose in the cell file."
        if shift > MOST_SHIFT or turn > MOST_TURN:
            raise DeviceError(found)
        return found

    def _confirm_table(self, frame: Frame, camera: Pinhole) -> str:
        layout = self._cell.layout
        height, tilt = height_and_tilt(table_plane(frame, camera, layout), layout)
        error = height - layout.table_height
        found = f"The table is seen {1000 * error:+z.1f} mm from its height, tilted {tilt:.1f} degrees."
        if abs(error) > MOST_TABLE_ERROR or tilt > MOST_TILT:
            raise DeviceError(found)
        return found

    def require_telling(self, frame: Frame) -> None:
        """Raises unless another frame from the same place leads back to it from a wrong guess, in x and in y."""
        for error in 2 * MOST_SHIFT * np.eye(3)[:2]:
            pose = self.locate(frame, guess=self._camera.moved(np.eye(3), error))
            if pose is None or distance_between(pose, self._camera.pose)[0] > 0.7 * MOST_SHIFT:
                raise DeviceError(
                    "The table is too plain to show whether the camera moves. Stick a few crosses of thin tape on it, "
                    f"far apart, inside the watched area and away from the pushes. {AGAIN}"
                )


def steady_frame(camera: Camera) -> StoredFrame:
    """The median of five, which has less noise and fewer holes."""
    frames = [camera.capture() for _ in range(5)]
    colour = np.median([frame.rgb() for frame in frames], axis=0).astype(np.uint8)
    depth = np.median([frame.depth() for frame in frames], axis=0).astype(np.float32)
    return StoredFrame(frames[-1].time, colour, depth)


def setup_of(cell: Cell, camera: Pinhole) -> dict[str, Any]:
    """What must not change after a calibration, apart from the pose and the table, by its key in the cell file."""
    return {
        "length": cell.tool.length,
        "measured_length": cell.tool.measured_length,
        "depth_scale": cell.camera.depth_scale,
        "tip_radius": cell.tool.tip_radius,
        "intrinsics": [camera.fx, camera.fy, camera.cx, camera.cy],
        "distortion": list(cell.camera.distortion or [0] * 5),
    }


def distance_between(first: Array, second: Array) -> tuple[float, float]:
    """Metres and degrees between two poses (4, 4)."""
    turn = Rotation.from_matrix(first[:3, :3] @ second[:3, :3].T)
    return float(np.linalg.norm(first[:3, 3] - second[:3, 3])), float(np.degrees(turn.magnitude()))
