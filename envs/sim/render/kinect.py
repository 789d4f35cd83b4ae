"""The noise of a Kinect v1.

Each pixel's noise is a hash of the frame's seed and the pixel's place. A window is therefore exactly a crop of
the whole frame, and looking at more of a frame changes nothing else.
"""

import numpy as np
from numba import njit
from scipy.special import ndtri

from ...arrays import Array

BASELINE = 0.075  # from the camera to the projector
DISPARITY_STEP = 0.0028944  # in inverse depth, from libfreenect's registration constants
DISPARITY_ZERO = 3.1532
RANGE = (0.45, 4.0)
GRAZING = np.cos(np.radians(80))
DROPOUT_SHARE = 0.003
COLOUR_SIGMA = 2.0

_NORMAL = ndtri((np.arange(4096) + 0.5) / 4096).astype(np.float32)
# θ / (π/2 - θ) against cos θ: the slant term of Nguyen, Izadi and Lovell (2012).
_ANGLES = np.arccos((np.arange(256) + 0.5) / 256)
_SLANT = (_ANGLES / (np.pi / 2 - _ANGLES)).astype(np.float32)


@njit(cache=True, inline="always")
def _random_bits(seed: int, row: int, column: int) -> int:
    """The SplitMix64 mixer."""
    bits = np.uint64(seed + (row << 16) + column) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(16))  # type: ignore[return-value]


@njit(cache=True, fastmath=True, error_model="numpy")
def sense_depth(
    nearness: Array, planes: Array, lens: tuple[float, ...], rows: Array, columns: Array, seed: int, noise: float
) -> Array:
    """Depth as the sensor reports it at `rows` × `columns`, from a view's whole geometry. `noise` scales the sigmas."""
    fx, fy, cx, cy = lens
    height, width = nearness.shape
    depth = np.zeros((len(rows), len(columns)), np.float32)
    lit, sideways = np.empty(width, np.bool_), ((columns - cx) / fx) ** 2
    for i, row in enumerate(rows):
        # From the projector's side: a point is in shadow if a nearer one has already taken its beam.
        taken = np.inf
        for column in range(width - 1, columns[0] - 1, -1):
            w = nearness[row, column]
            beam = column - fx * BASELINE * w
            lit[column] = w > 0 and beam < taken + 0.5
            taken = min(taken, beam)

        sensed, shortening = np.zeros(len(columns)), 1 / np.sqrt(sideways + (1 + ((row - cy) / fy) ** 2))
        for j, column in enumerate(columns):
            bits = _random_bits(seed, row, column)
            if not lit[column] or (bits & 4095) < DROPOUT_SHARE * 4096:
                continue
            cosine = planes[row, column, 0] * nearness[row, column] * shortening[j]
            if cosine < GRAZING:
                continue
            slant = _SLANT[min(int(cosine * 256), 255)]
            lateral = noise * (0.8 + 0.035 * slant)
            y = min(max(int(row + 0.5 + lateral * _NORMAL[bits >> 12 & 4095]), 0), height - 1)
            x = min(max(int(column + 0.5 + lateral * _NORMAL[bits >> 24 & 4095]), 0), width - 1)
            w = nearness[y, x]
            if not 1 / RANGE[1] < w < 1 / RANGE[0]:
                continue
            z = 1 / w
            z += noise * (0.0012 + 0.0019 * (z - 0.4) ** 2 + 0.0001 * np.sqrt(w) * slant**2) * _NORMAL[bits >> 36]
            sensed[j] = z
        for j in range(len(columns)):  # apart from the branches above, so that it runs on whole vectors
            raw = np.rint((DISPARITY_ZERO - 1 / max(sensed[j], 0.1)) / DISPARITY_STEP)
            depth[i, j] = (sensed[j] > 0) * np.floor(1000 / (DISPARITY_ZERO - DISPARITY_STEP * raw)) / 1000
    return depth


@njit(cache=True, fastmath=True)
def add_grain(image: Array, rows: Array, columns: Array, seed: int, noise: float) -> None:
    """Adds sensor noise to the colour image of `rows` × `columns`."""
    grain = np.floor(noise * COLOUR_SIGMA * _NORMAL + 0.5).astype(np.int16)
    for i in range(len(rows)):
        for j in range(len(columns)):
            bits = _random_bits(seed, rows[i] + 4096, columns[j])
            for k in range(3):
                image[i, j, k] = min(max(image[i, j, k] + grain[np.uint64(bits >> 12 * k & 4095)], 0), 255)
