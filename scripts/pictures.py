"""The kinds of picture that commands save.

A command replaces only an earlier picture of its own, which it recognises by the library that drew it and by its size.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PIL import Image

from pushsense.envs import InputError
from pushsense.envs.common.files import prepare_output
from pushsense.envs.common.outputs import Kind, starts_with

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
PIXELS_PER_INCH = 100
POINTS_PER_INCH = 72  # the unit of SVG and PDF
SEGMENT_INCHES = (13, 6)
MAP_INCHES = (10, 7)
ESTIMATE_INCHES = (11, 7)
CELL_INCHES = (14, 6)
ANIMATION_PIXELS = (760, 360)


def prepare_figure(path: Path, kind: Kind, inputs: Iterable[Path | None]) -> None:
    """As `prepare_output`, for a picture that Matplotlib will save."""
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"The picture's name must end in .png, .svg or .pdf: {path}")
    prepare_output(path, kind, inputs)


def _is_figure(inches: tuple[int, int], path: Path) -> bool:
    if path.suffix.lower() == ".png":
        pixels = tuple(PIXELS_PER_INCH * side for side in inches)
        return _is_image(path, "PNG", pixels, software="Matplotlib")
    # Both an SVG's viewBox and a PDF's MediaBox are written this way.
    page = b"0 0 %d %d" % tuple(POINTS_PER_INCH * side for side in inches)
    has_our_size = starts_with(rb'(?s).*(viewBox="|/MediaBox \[ )' + page + rb'[" ]')
    return has_our_size(path) and b"Matplotlib" in path.read_bytes()


def _is_image(path: Path, format_: str, pixels: tuple[int, ...], software: str = "") -> bool:
    try:
        with Image.open(path, formats=[format_]) as image:
            return image.size == pixels and image.info.get("Software", "").startswith(software)
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


SEGMENT_PICTURE = Kind("a picture from `pushsense segment`", partial(_is_figure, SEGMENT_INCHES))
AFFORDANCE_MAP = Kind("a map from `pushsense affordance predict`", partial(_is_figure, MAP_INCHES))
ESTIMATE_PICTURE = Kind("a picture from `pushsense estimate`", partial(_is_figure, ESTIMATE_INCHES))
CELL_PICTURE = Kind("a picture from `pushsense cell`", partial(_is_figure, CELL_INCHES))
ANIMATION = Kind("an animation from pushsense", partial(_is_image, format_="GIF", pixels=ANIMATION_PIXELS))
BOARD = Kind("a calibration board", starts_with(rb"(?s)%PDF.*created by Pillow.*/Width 2700\s+/Height 1980\s"))
