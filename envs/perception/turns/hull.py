"""Matches two views of an object by the support function of its convex hull.

The support function h(n) is how far the object reaches in the direction n. It suits partial views for two reasons.
The farthest point in any direction that faces the camera cannot be hidden, so h is known there from one view. And a
shift t only adds n · t to it, so for each turn the best shift follows from linear least squares.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...common.arrays import Array
from ...common.compiled import compiled
from ..points import at_most
from ..shape import REMEMBERED, Shape

STEPS = 72  # azimuths, which are also the turns that are tried
ELEVATIONS = np.radians([0, 25, 50])  # the last faces a usual camera from nearly every side
MOST_POINTS = 4000  # of the object that are used

# Points are averaged over voxels, or noise would swell the hull unevenly.
SMALLEST_VOXEL = 0.002  # m
VOXELS_ACROSS = 40  # the object's longest side
VOXEL_SHAPE = np.array([1, 1, 1.5])  # a turn shows in plan, so height can be coarser
SAMPLES = 1000  # averaged points that are kept
FEWEST_NEIGHBOURS = 4  # a point with fewer in its 3 × 3 × 3 voxels is lone, and is dropped
LEAST_KEPT_SHARE = 0.25  # if less than this is kept, the cloud is too sparse to average

SKIN = 0.005  # m: the reach is a mean over this depth, as the one farthest point is noisy
FACING = 0.1  # least cosine between a direction and the camera; a depth camera loses what it sees edge on
HIDDEN_WEIGHT = 0.1  # of a shortfall in a direction that faces away, where the farthest point may be hidden
HUBER_SCALE = 0.001  # m: larger misfits count in proportion, not squared
REWEIGHTINGS = 3  # of the least squares, after a first plain fit

_NEIGHBOURS = np.array(list(np.ndindex(3, 3, 3))) - 1
_AZIMUTHS = 2 * np.pi * np.arange(STEPS)[:, None] / STEPS
# Azimuth varies slowest, so that a turn is a shift along the array.
_DIRECTIONS = np.array(
    [
        (np.cos(_AZIMUTHS) * np.cos(ELEVATIONS)).ravel(),
        (np.sin(_AZIMUTHS) * np.cos(ELEVATIONS)).ravel(),
        np.tile(np.sin(ELEVATIONS), STEPS),
    ],
    np.float32,
)
_LEVEL = slice(None, None, len(ELEVATIONS))  # the directions along the table


@dataclass(frozen=True)
class Hull:
    """A convex hull, as the values of its support function."""

    origin: Array  # (3,)
    reach: Array  # m from the origin, in each of the directions
    visible: Array  # whether each direction faces the camera

    @classmethod
    def of(cls, shape: Shape) -> "Hull":
        surface = _centred_surface(shape)
        sight_line = shape.viewpoint - shape.centroid
        visible = sight_line @ _DIRECTIONS > FACING * np.linalg.norm(sight_line)
        return cls(shape.centroid, _support(surface, _DIRECTIONS), visible)

    @property
    def centre(self) -> Array:
        """The centre (2,) of the outline from above."""
        return self.origin[:2] + steiner_point(_DIRECTIONS[:2, _LEVEL], self.reach[_LEVEL])

    @property
    def radius(self) -> float:
        """Half the outline's mean width."""
        return float(self.reach[_LEVEL].mean())


def steiner_point(directions: Array, reach: Array) -> Array:
    """The centre (2,) of a convex outline, from its reach (n,) in evenly spaced directions (2, n).

    A symmetric outline turns about this point.
    """
    return 2 * directions @ reach / len(reach)


def misfit_by_turn(before: Hull, after: Hull) -> Array:
    """The robust mean square misfit (STEPS,) of the hulls in m², after each equal step of a whole turn."""
    reach_twice = np.tile(before.reach, 2)
    visible_twice = np.tile(before.visible, 2)
    return _misfits(reach_twice, visible_twice, after.reach, after.visible, _DIRECTIONS)


def surface_of(shape: Shape) -> Array:
    """Its points (n, 3) with their noise averaged out."""
    return _centred_surface(shape) + shape.centroid


def shift_after_turn(before: Shape, after: Shape, turn: float, about: Array) -> Array:
    """How far the place `about` (2,) on the object has moved (2,), given its turn in radians."""
    back = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]], np.float32)
    reaches, is_visible = [], np.ones(_DIRECTIONS.shape[1], bool)
    for shape, directions in ((before, back @ _DIRECTIONS), (after, _DIRECTIONS)):
        reaches.append(
            _support(_centred_surface(shape), directions) + (shape.centroid - np.append(about, 0)) @ directions
        )
        sight_line = shape.viewpoint - shape.centroid
        is_visible &= sight_line @ directions > FACING * np.linalg.norm(sight_line)

    # A shift in height is fitted too, as noise can raise one view's top more than the other's.
    normals, growth = _DIRECTIONS.T, reaches[1] - reaches[0]
    weights = base_weights = np.where(is_visible, 1.0, HIDDEN_WEIGHT)
    for _ in range(1 + REWEIGHTINGS):
        shift = np.linalg.solve(weights * normals.T @ normals, weights * normals.T @ growth)
        weights = base_weights / np.hypot(1, (growth - normals @ shift) / HUBER_SCALE)
    return shift[:2]


@lru_cache(REMEMBERED)
def _centred_surface(shape: Shape) -> Array:
    points = at_most(shape.points, MOST_POINTS) - shape.centroid
    surface = _smoothed(points)
    if len(surface) < LEAST_KEPT_SHARE * min(len(points), SAMPLES):  # a sparse cloud's points are all lone
        return points.astype(np.float32)
    return surface


def _smoothed(points: Array) -> Array:
    """Up to SAMPLES points (n, 3) spread over the surface, each the mean of 3 × 3 × 3 voxels. Lone points drop out."""
    coordinates = np.ascontiguousarray(points.T)
    low = coordinates.min(axis=1)
    extents = np.ptp(coordinates, axis=1)
    voxel = max(SMALLEST_VOXEL, extents.max() / VOXELS_ACROSS) * VOXEL_SHAPE

    # An empty layer all round gives every voxel its neighbours.
    grid_shape = (extents / voxel).astype(int) + 3
    indices = (1 + (coordinates - low[:, None]) / voxel[:, None]).astype(int)
    strides = np.array([grid_shape[1] * grid_shape[2], grid_shape[2], 1])
    return _neighbourhood_means(points, strides @ indices, grid_shape.prod(), _NEIGHBOURS @ strides)


@compiled()
def _neighbourhood_means(points: Array, voxel_of_point: Array, voxel_count: int, neighbours: Array) -> Array:
    """Sums the points of each occupied voxel into a row, and then averages the rows around a sample of the voxels."""
    row_of_voxel = np.zeros(voxel_count, np.int16)  # row 0 stays empty
    voxel_of_row = np.zeros(1 + len(points), np.int64)
    sums = np.zeros((1 + len(points), 4), np.float32)  # x, y, z and the count
    occupied = 0
    for i, voxel in enumerate(voxel_of_point):
        if not row_of_voxel[voxel]:
            occupied += 1
            row_of_voxel[voxel] = occupied
            voxel_of_row[occupied] = voxel
        for axis in range(3):
            sums[row_of_voxel[voxel], axis] += points[i, axis]
        sums[row_of_voxel[voxel], 3] += 1

    means = np.empty((SAMPLES, 3), np.float32)
    kept = 0
    for centre in range(1, 1 + occupied, 1 + occupied // SAMPLES):
        x = y = z = count = 0.0
        for offset in neighbours:
            row = row_of_voxel[voxel_of_row[centre] + offset]
            x += sums[row, 0]
            y += sums[row, 1]
            z += sums[row, 2]
            count += sums[row, 3]
        if count >= FEWEST_NEIGHBOURS:
            means[kept, 0], means[kept, 1], means[kept, 2] = x / count, y / count, z / count
            kept += 1
    return means[:kept]


@compiled(fastmath=True, error_model="numpy")
def _support(points: Array, directions: Array) -> Array:
    """How far the points reach in each direction (3, n): a weighted mean over those within SKIN of the farthest."""
    xs, ys, zs = directions[0], directions[1], directions[2]
    farthest = np.full(len(xs), -1, np.float32)
    for x, y, z in points:
        for i in range(len(xs)):
            farthest[i] = max(farthest[i], x * xs[i] + y * ys[i] + z * zs[i])

    sums = np.zeros_like(farthest)
    weights = np.zeros_like(farthest)
    for x, y, z in points:
        for i in range(len(xs)):
            reach = x * xs[i] + y * ys[i] + z * zs[i]
            weight = max(reach - farthest[i] + np.float32(SKIN), np.float32(0))
            sums[i] += weight * reach
            weights[i] += weight
    return sums / weights


@compiled(fastmath=True, error_model="numpy")
def _misfits(before: Array, seen_before: Array, after: Array, seen_after: Array, directions: Array) -> Array:
    """For each turn, fits the shift under a pseudo-Huber loss, by iteratively reweighted least squares.

    The earlier view's arrays go round twice, so that any turn of them is one slice.
    """
    xs, ys = directions[0], directions[1]
    # One 64-bit number would widen the whole inner loop.
    zero = np.float32(0)
    one = np.float32(1)
    hidden = np.float32(HIDDEN_WEIGHT)
    scale = np.float32(HUBER_SCALE)

    misfits = np.empty(STEPS)
    for step in range(STEPS):
        first = (STEPS - step) * len(ELEVATIONS)
        turned = before[first:]
        seen_turned = seen_before[first:]
        shift_x = shift_y = zero
        for iteration in range(1 + REWEIGHTINGS):
            xx = xy = yy = along_x = along_y = zero  # the normal equations of the shift
            loss = compared = zero
            robust = one if iteration else zero
            for i in range(len(after)):
                growth = after[i] - turned[i] - xs[i] * shift_x - ys[i] * shift_y
                base_weight = one if seen_turned[i] & seen_after[i] else hidden
                # A view that shows all that there is in a direction cannot be outreached by the other.
                certain = (seen_turned[i] & (growth > 0)) | (seen_after[i] & (growth < 0))
                weight = one if certain & (iteration > 0) else base_weight
                huber_root = np.sqrt(one + robust * (growth / scale) ** 2)
                loss += weight * (huber_root - one)
                compared += base_weight
                weight /= huber_root
                xx += weight * xs[i] * xs[i]
                xy += weight * xs[i] * ys[i]
                yy += weight * ys[i] * ys[i]
                along_x += weight * xs[i] * growth
                along_y += weight * ys[i] * growth
            determinant = xx * yy - xy * xy
            shift_x += (yy * along_x - xy * along_y) / determinant
            shift_y += (xx * along_y - xy * along_x) / determinant
        misfits[step] = 2 * HUBER_SCALE**2 * loss / compared
    return misfits
