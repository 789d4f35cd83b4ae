"""Simulates the affordance paper's recordings: a Kinect's cloud, and a wobbling hand that a noisy tracker follows."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..common.arrays import Array
from ..common.errors import InputError
from ..common.files import csv_text, require_writable
from ..common.outputs import real_path
from ..common.parallel import Workers
from ..common.progress import progress_bar
from .objects import PushSeries, paper_series, varied_series
from .recordings import CONTROL_COLUMNS, CONTROL_POINTS, INDEX, MOTIONS

TRACKER_NOISE = 0.001  # m, standard deviation
# The tracker's frame, which is on purpose like neither the camera's nor the table's.
TRACKER_TURN = Rotation.from_euler("zx", (120, 180), degrees=True)
TRACKER_ORIGIN = np.array([0.2, 0.4, 0.02])

# A control point is measured by both the tracker and the camera, to calibrate one to the other.
CONTROL_COUNT = 12
CONTROL_WITHIN = ((0.35, -0.25, 0), (0.85, 0.3, 0.25))  # m: the least and the greatest x, y and z
CONTROL_NOISE = 0.002  # m, in the camera's frame, as it is picked out of a cloud

DECIMALS = 5  # of a metre, in the files
DRAFT = ".pushsense-draft-"  # starts the name of the folder in which files wait until all are written
HEADER = ["cloud", "trajectory", "label", "object", "pose", "push", *MOTIONS, "source"]


class _Recorded(NamedTuple):
    ply: bytes  # the cloud's file
    trajectory: Array  # (n, 3), in the tracker's frame
    cells: list[object]  # of its row in the index, after the two file names


def collect(
    folder: str | Path, varied: bool = False, seed: int = 0, workers: int | None = None, progress: bool = False
) -> None:
    """Simulates pushes by hand, and writes them as a folder that `Recordings.read` opens.

    The recordings appear only once all are made, and are the same for any number of workers.

    Args:
        folder: A new or empty folder.
        varied: Make 1,200 random pushes on 120 random shapes, instead of the paper's 120 pushes on five objects.
        seed: Fixes the shapes, the pushes and the noise.
        workers: The number of processes. None uses every core.
        progress: Show a progress bar.

    Raises:
        InputError: If the folder is not empty, or cannot be written.
    """
    folder = Path(folder)
    rng = np.random.default_rng(seed)
    if any(real_path(folder).glob("[!.]*")):  # hidden files do not count
        raise InputError(f"{folder} is not empty. It is unchanged. Choose another folder.")
    require_writable(folder)
    for leftover in folder.glob(f"{DRAFT}*"):  # of a run that was killed
        shutil.rmtree(leftover)

    all_series = varied_series(rng) if varied else paper_series()
    jobs = ((series, (seed, number)) for number, series in enumerate(all_series))
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT) as scratch, Workers(workers) as pool:
        draft = Path(scratch)
        _write_control_points(draft, rng)
        results = progress_bar(pool.map(_record, jobs), total=len(all_series), unit="object", wanted=progress)
        _write_pushes(draft, chain.from_iterable(results))
        for file in sorted(draft.iterdir(), key=lambda file: file.name == INDEX):  # the index comes last
            file.rename(folder / file.name)


def _write_control_points(folder: Path, rng: np.random.Generator) -> None:
    from ..robots.camera import KINECT

    points = rng.uniform(*CONTROL_WITHIN, (CONTROL_COUNT, 3))
    in_camera = KINECT.seen(points) + rng.normal(0, CONTROL_NOISE, points.shape)
    in_tracker = _tracked(points, rng)
    _write(folder / CONTROL_POINTS, CONTROL_COLUMNS, np.hstack([in_tracker, in_camera]).round(DECIMALS).tolist())


def _write_pushes(folder: Path, pushes: Iterable[_Recorded]) -> None:
    rows = []
    for number, push in enumerate(pushes):
        cloud_name = f"{number:04}.ply"
        trajectory_name = f"{number:04}.csv"
        (folder / cloud_name).write_bytes(push.ply)
        _write(folder / trajectory_name, "xyz", push.trajectory.round(DECIMALS).tolist())
        rows.append([cloud_name, trajectory_name, *push.cells])
    _write(folder / INDEX, HEADER, rows)


def _record(job: tuple[PushSeries, tuple[int, int]]) -> list[_Recorded]:
    """Makes one series of pushes from its own seed."""
    # Imported here, so that reading recordings does not load the simulator.
    import trimesh

    from ..robots.camera import KINECT
    from .hand import body_of, push_by_hand

    series, seed = job
    rng = np.random.default_rng(seed)
    body = body_of(series)
    recorded = []
    for place in series.places:
        push = push_by_hand(body, place, rng)
        ply = trimesh.PointCloud(KINECT.seen(push.cloud)).export(file_type="ply")
        cells = [push.label, series.name, series.pose, place, *push.motion.round(2).tolist(), "simulated"]
        recorded.append(_Recorded(ply, _tracked(push.path, rng), cells))
    return recorded


def _tracked(points: Array, rng: np.random.Generator) -> Array:
    """Points (n, 3) of the base frame, as the tracker reports them."""
    return TRACKER_TURN.apply(points - TRACKER_ORIGIN) + rng.normal(0, TRACKER_NOISE, points.shape)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.write_text(csv_text([list(header), *rows]), encoding="utf-8")
