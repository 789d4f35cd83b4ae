"""Point clouds from files: PCD, PLY and 16-bit depth images."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from ..arrays import Array
from ..errors import InputError
from ..records import require_between
from ..robot.camera import Pinhole

MOST_POINTS = 10_000_000  # thirty Kinect frames
HEADER_BYTES = 65_536


def read_cloud(path: str | Path) -> Array:
    """The finite points (n, 3) of a PCD or PLY file, in the file's order and frame."""
    path = Path(path)
    read = {".pcd": _read_pcd, ".ply": _read_ply}.get(path.suffix.lower())
    if read is None:
        raise InputError(f"{path} is not a .pcd or .ply file. A depth image needs its intrinsics and scale.")
    try:
        with path.open("rb") as file:
            points, promised = read(file)
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # the parsers fail in many ways
        raise InputError(f"{path} is damaged or cut short: {str(error).splitlines()[0][:200]}") from error
    if len(points) != promised:
        raise InputError(f"{path} is damaged or cut short: it has {len(points):,} of its {promised:,} points.")
    return _finite(points, path)


def read_depth(path: str | Path, fx: float, fy: float, cx: float, cy: float, units_per_metre: float) -> Array:
    """The camera-frame points (n, 3) of a 16-bit depth image, row by row. A pixel of 0 has no reading."""
    for name, value in (("fx", fx), ("fy", fy), ("units_per_metre", units_per_metre)):
        require_between(name, value, 1, 10**6)
    try:
        with Image.open(path) as image:
            if image.width * image.height > MOST_POINTS:
                raise InputError(f"{path} is over the limit of {MOST_POINTS:,} pixels.")
            if not image.mode.startswith("I"):
                raise InputError(f"{path} is not a 16-bit depth image: its pixels are of the kind {image.mode}.")
            depth = np.asarray(image) / units_per_metre
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {path} as an image: {getattr(error, 'strerror', None) or error}.") from error
    require_between("cx", cx, 0, depth.shape[1], "pixels")
    require_between("cy", cy, 0, depth.shape[0], "pixels")
    return _finite(Pinhole(np.eye(4), fx, fy, cx, cy, *depth.shape[::-1]).points(depth)[depth > 0], path)


def _read_pcd(file: BinaryIO) -> tuple[Array, int]:
    from pypcd4 import MetaData, PointCloud

    header, count = _header(file, rb"^DATA .*\n", rb"^POINTS +(\d+)")
    about = MetaData.parse_header([line.strip() for line in header.decode(errors="replace").splitlines()])
    if not {"x", "y", "z"} <= set(about.fields):
        raise InputError(f"has no fields x, y and z. It has: {', '.join(about.fields)}.")
    if about.data != "ascii":
        return PointCloud.from_fileobj(file).numpy(("x", "y", "z")), count  # type: ignore[arg-type]
    file.seek(len(header))  # pypcd4 takes only single spaces between numbers
    columns = [sum(about.count[: about.fields.index(axis)]) for axis in "xyz"]
    return np.loadtxt(file, usecols=columns, ndmin=2), count


def _read_ply(file: BinaryIO) -> tuple[Array, int]:
    from trimesh.exchange.ply import load_ply

    _, count = _header(file, rb"^end_header", rb"^element +vertex +(\d+)")
    return np.array(load_ply(file, fix_texture=False, skip_materials=True)["vertices"], dtype=float), count


def _header(file: BinaryIO, end: bytes, count: bytes) -> tuple[bytes, int]:
    """The header, and the number of points that it promises, which is checked before any is read."""
    start = file.read(HEADER_BYTES)
    file.seek(0)
    if not start.strip():
        raise InputError("is empty.")
    last, promised = (re.search(pattern, start, re.MULTILINE) for pattern in (end, count))
    if not last or not promised:
        raise InputError("is damaged or cut short: it has no whole header.")
    if not int(promised[1]):
        raise InputError("is empty: it has no points.")
    if int(promised[1]) > MOST_POINTS:
        raise InputError(f"has {int(promised[1]):,} points, over the limit of {MOST_POINTS:,}. Thin it first.")
    return start[: last.end()], int(promised[1])


def _finite(points: Array, path: str | Path) -> Array:
    points = points[np.isfinite(points).all(axis=1)].astype(float)
    if not len(points):
        raise InputError(f"{path} is empty: none of its points has a reading.")
    return points
