"""Finds the camera's pose, the table and the fingertip, and writes them into the cell file."""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from ...envs.cell.cell import FORMAT_VERSION, Cell
from ...envs.common.errors import DeviceError
from ...envs.common.files import REFERENCE_PICTURE, prepare_output, replacing
from ...envs.common.validation import require_between
from ...envs.robots.camera import Pinhole
from ...envs.robots.devices import Frame
from ..cameras.lens import DepthScaled
from ..rig import Rig
from . import fingertip, hand_eye
from .board import SQUARE, find_board
from .reference import MOST_TILT, Reference, setup_of, steady_frame
from .table import height_and_tilt, table_plane
from .tour import BOARD_POSES, BOARD_REACH, TIP_POSES, Tour

LEAST_VIEWS, HELD_OUT_EVERY = 12, 3
MOST_ERROR = 0.003  # m, on held-out views
MOST_TABLE_CHANGE = 0.03  # m from the height that was measured by hand
MOST_SCALE_ERROR = 0.05  # of the board's size, or of the depth. Less is corrected; more is a mistake


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` found, in metres in the arm's base frame."""

    camera: Pinhole
    table_height: float
    table_tilt: float  # degrees
    views: int
    held_out_error: float  # root mean square at the board, on poses that the checked fit did not see
    finger_length: float  # from the plain flange to the tip's centre
    depth_scale: float  # the true depth over the camera's


def calibrate(
    cell: str | Path,
    enable_motion: bool = False,
    square: float = SQUARE,
    progress: bool = False,
    remove_board: Callable[[], None] | None = None,
    **drivers: Any,
) -> Calibration:
    """Shows the camera a board on the finger, and then the bare finger, above the empty table.

    The results go into the cell file, and a reference picture beside it. Nothing is saved if a check fails.

    Args:
        cell: The cell file.
        enable_motion: Must be True, since the arm moves.
        square: The side of the board's squares, in metres. An error of up to 5% is found and allowed for.
        progress: Show a bar, on a terminal.
        remove_board: Takes the board off the parked arm, and returns once the cell is clear. By default a person is
            asked at the terminal.
        drivers: `arm` and `camera`, as for `HardwareEnv`.

    Raises:
        DeviceError: A device failed, or a measurement did not pass its check.
        UnsafeMotionError: Motion is not enabled, or a pose is outside the cell's limits.
    """
    require_between("square", square, 0.01, 0.1, "m")
    path = Path(cell).resolve()
    with closing(Rig(_uncalibrated(Cell.read(cell)), enable_motion, **drivers)) as rig:
        rig.require_motion()
        prepare_output(_picture_of(path), REFERENCE_PICTURE)
        if remove_board is None:
            rig.driver.require_hands()
        with rig.guarded():
            result, empty_table = _measure(rig, square, remove_board or rig.driver.remove_board, progress)
    _save(result, empty_table, rig.cell, path)
    return result


def _uncalibrated(cell: Cell) -> Cell:
    """What was measured earlier may belong to another finger or camera."""
    return replace(cell, tool=replace(cell.tool, measured_length=None), camera=replace(cell.camera, depth_scale=1.0))


def _measure(rig: Rig, square: float, remove_board: Callable[[], None], progress: bool) -> tuple[Calibration, Frame]:
    """The calibration, and a frame of the empty table."""
    board_tour, tip_tour = Tour(rig, BOARD_POSES, BOARD_REACH), Tour(rig, TIP_POSES)
    rig.camera.capture()  # nothing moves until the camera is known to work
    rig.park()
    rig.driver.attach_board()
    sightings = [_view_board(rig, frame, square) for frame in board_tour.frames(progress)]
    views = [view for view in sightings if view is not None]
    fit, error = _fit(views, rig.camera.calibration, square)
    camera, depth_scale = fit.camera, _depth_scale(fit, views)

    remove_board()
    corrected = DepthScaled(rig.camera, depth_scale)
    empty_table = steady_frame(corrected)
    height, tilt = _measure_table(rig, empty_table, camera)
    Reference(rig.cell, empty_table, camera, {}).require_telling(steady_frame(corrected))

    background = steady_frame(rig.camera)
    tips = [fingertip.view_tip(background, frame, camera, rig.finger) for frame in tip_tour.frames(progress)]
    length = rig.cell.tool.length + fingertip.length_error(tips, camera)
    return Calibration(camera, height, tilt, len(views), error, length, depth_scale), empty_table


def _view_board(rig: Rig, frame: Frame, square: float) -> hand_eye.BoardView | None:
    found = find_board(frame.rgb(), square)
    if found is None:
        return None
    corners, pixels = found
    columns, rows = np.rint(pixels).astype(int).T
    wrist = rig.cell.robot.link_poses(rig.arm.joints())[-1]
    return hand_eye.BoardView(wrist, corners, pixels, frame.depth()[rows, columns])


def _fit(views: list[hand_eye.BoardView], lens: Pinhole, square: float) -> tuple[hand_eye.HandEye, float]:
    """The fit to all views, and the error in metres of a fit to some on the others."""
    if len(views) < LEAST_VIEWS:
        raise DeviceError(
            f"The board was seen in {len(views)} of {len(BOARD_POSES)} poses, and {LEAST_VIEWS} are needed. "
            "Turn it to the camera."
        )
    training = [view for number, view in enumerate(views) if number % HELD_OUT_EVERY]
    error = hand_eye.solve(training, lens).error(views[::HELD_OUT_EVERY])
    if not error < MOST_ERROR:
        raise DeviceError(
            f"Held-out poses miss by {1000 * error:.1f} mm, over the limit of {1000 * MOST_ERROR:.0f}. Check that the "
            "board is flat and cannot slip, and the camera's intrinsics and distortion."
        )
    fit = hand_eye.solve(views, lens)
    if abs(fit.board_scale - 1) > MOST_SCALE_ERROR:
        raise DeviceError(
            f"By the arm's motion, the board's squares are {1000 * square * fit.board_scale:.1f} mm, and not "
            f"{1000 * square:.1f}. Measure one, and give it as --square, in metres."
        )
    return fit, error


def _depth_scale(fit: hand_eye.HandEye, views: list[hand_eye.BoardView]) -> float:
    """Two per cent of depth, which real cameras can be off by, would put the table 1 cm too low."""
    scale = fit.depth_scale(views)
    if np.isnan(scale):
        raise DeviceError("The camera gives no depth on the board. Stand it farther away.")
    if abs(scale - 1) > MOST_SCALE_ERROR:
        raise DeviceError(
            f"The camera's depth is {1 / scale:.0%} of the board's distance. Check its intrinsics, and that its depth "
            "is in metres and registered to the colour."
        )
    return round(scale, 4)


def _measure_table(rig: Rig, frame: Frame, camera: Pinhole) -> tuple[float, float]:
    layout = rig.layout
    height, tilt = height_and_tilt(table_plane(frame, camera, layout), layout)
    if tilt > MOST_TILT or abs(height - layout.table_height) > MOST_TABLE_CHANGE:
        raise DeviceError(
            f"The table is seen at {height:.3f} m, tilted {tilt:.1f} degrees, but the cell file has it level at "
            f"{layout.table_height:.3f} m. Clear it, level it, or correct the height."
        )
    return height, tilt


def _picture_of(cell_file: Path) -> Path:
    return cell_file.with_suffix(".reference.npz")


def _save(result: Calibration, empty_table: Frame, cell: Cell, path: Path) -> None:
    """The cell file keeps its comments. It and its picture replace the earlier ones only once both are whole."""
    measured = replace(
        cell,
        tool=replace(cell.tool, measured_length=round(result.finger_length, 4)),
        camera=replace(cell.camera, depth_scale=result.depth_scale),
        table=replace(cell.table, height=round(result.table_height, 4)),
    )
    measured.require_parkable()
    reference = Reference(measured, empty_table, result.camera, setup_of(measured, result.camera))
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    document["format"] = FORMAT_VERSION
    document["tool"]["measured_length"] = measured.tool.measured_length
    document["camera"]["depth_scale"] = measured.camera.depth_scale
    document["camera"]["reference"] = _picture_of(path).name
    document["camera"]["pose"] = tomlkit.item(result.camera.pose.round(6).tolist()).multiline(True)
    document["table"]["height"] = measured.table.height
    if cell.is_twin:
        pose = tomlkit.item(cell.twin_camera.pose.round(12).tolist()).multiline(True)
        document["twin_truth"] = {"table": cell.twin_layout.table_height, "camera": pose}
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        shutil.copymode(path, draft)
        reference.save(_picture_of(path))
