"""Tells a round wall from a regular prism's, whose corners may stand out by less than the sensor's noise.

The wall that faces the camera is fitted as a surface of revolution. A prism of n sides leaves a ripple of n waves to
the turn in what remains, and a fit to all the wall's points finds its size and phase.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...common.arrays import Array
from ...common.compiled import compiled
from ..points import at_most
from ..shape import REMEMBERED, TOP_THICKNESS, Shape, extremes

SIDES = np.arange(3, 13)  # a prism of more counts as round
SAMPLE = 2500  # points of the object that are used
FEWEST_POINTS = 40  # on the wall that faces the camera
BANDS = 10  # of height, each with its own radius, so that balls, cones and bottles fit
FACING = 0.15  # least cosine between the wall's normal and the camera, from above
TOLERANCE = 0.005  # m: a point this near lies on the wall
TOLERANCE_SHARE = 0.12  # the same as a share of the radius, if that is more
LEAST_INLIERS = 0.8  # share of the near side's points; the rest may be a handle
OFF_AXIS = 0.004  # m: how far the wall's axis may be from the middle of the top
OFF_AXIS_SHARE = 0.15  # and this share of the radius farther
ITERATIONS = 4  # of Gauss-Newton
BLUR = 0.8  # the share of a ripple that a depth camera's lateral noise leaves
PHASES = np.linspace(0, 2 * np.pi, 120, endpoint=False)  # those that are tried for a prism's wave
_WAVES = np.array([np.cos(PHASES), np.sin(PHASES)])
_RIDGE = 1e-6  # keeps the normal equations solvable where a band is empty
_CIRCLE_TERMS = 3  # a change of radius and of centre: 1, and the bearing's cosine and sine


@dataclass(frozen=True)
class Wall:
    """The arrays have a value for each of SIDES. Evidence is a log likelihood ratio against a round wall."""

    centre: Array  # (2,)
    radius: float
    ripples: Array  # the amplitude in metres of the wave that fits best
    ripple_evidence: Array  # for that wave
    prism_evidence: Array  # for a wave of the amplitude that a regular prism has
    phases: Array  # of the prism's wave: the number of sides times the bearing of a corner


@lru_cache(REMEMBERED)
def fit_wall(shape: Shape) -> Wall | None:
    """The wall about an upright axis through the middle of the top, or None if the object has no such wall."""
    points = at_most(shape.points, SAMPLE)
    top = points.compress(points[:, 2] > shape.height - TOP_THICKNESS / 2, axis=0)
    if not len(top):
        return None
    x_min, x_max = extremes(top[:, 0])
    y_min, y_max = extremes(top[:, 1])
    middle = np.array([x_min + x_max, y_min + y_max]) / 2

    to_camera = shape.viewpoint[:2] - middle
    offsets = points[:, :2] - middle
    near_side = offsets @ to_camera > FACING * np.hypot(*offsets.T) * np.hypot(*to_camera)
    near_side &= points[:, 2] < shape.height - TOP_THICKNESS
    if near_side.sum() < FEWEST_POINTS:
        return None

    offsets = offsets.compress(near_side, axis=0)
    axis, radius, bearings, residuals = _fit_revolution(offsets, points[near_side, 2])
    concentric = np.hypot(*axis) < OFF_AXIS + OFF_AXIS_SHARE * radius
    if not concentric or len(residuals) < LEAST_INLIERS * len(offsets):
        return None
    return Wall(middle + axis, radius, *_fit_ripples(bearings, residuals, radius))


def _fit_revolution(points: Array, heights: Array) -> tuple[Array, float, Array, Array]:
    """Fits circles about one centre to points (n, 2), one for each band of height, by Gauss-Newton steps.

    Returns the centre, the median radius, and each inlier's bearing (a unit vector) and radial residual.
    """
    bands = (BANDS * (heights - heights.min()) / (np.ptp(heights) + 1e-6)).astype(np.int64)
    distances = np.hypot(*points.T)
    # Distances are under a metre, so band + distance sorts by both. Each band's median is then the middle of its run.
    counts = np.bincount(bands, minlength=BANDS)
    middles = np.cumsum(counts) - counts // 2 - 1
    radii = np.sort(bands + distances)[middles] % 1
    radius = float(radii @ counts / len(points))
    tolerance = max(TOLERANCE, TOLERANCE_SHARE * radius)

    unknowns = np.concatenate([(0, 0), radii])  # the centre's x and y, and each band's radius
    for _ in range(ITERATIONS):
        normal_matrix, gradient, bearings, residuals = _linearise(points, bands, unknowns, tolerance)
        unknowns += np.linalg.solve(normal_matrix, gradient)
    return unknowns[:2], radius, bearings, residuals


@compiled(error_model="numpy")
def _linearise(points: Array, bands: Array, unknowns: Array, tolerance: float) -> tuple[Array, Array, Array, Array]:
    """The inliers' normal equations in the unknowns (x, y and the radii), and their bearings and residuals."""
    normal_matrix = np.zeros((len(unknowns), len(unknowns)))
    gradient = np.zeros(len(unknowns))
    for i in range(len(unknowns)):
        normal_matrix[i, i] = _RIDGE

    bearings = np.empty((len(points), 2))
    residuals = np.empty(len(points))
    inliers = 0
    for row in range(len(points)):
        x, y = points[row, 0] - unknowns[0], points[row, 1] - unknowns[1]
        distance = np.sqrt(x * x + y * y)
        residual = distance - unknowns[2 + bands[row]]
        if abs(residual) < tolerance:
            # The three entries of this point's row of the Jacobian that are not zero.
            columns = (0, 1, 2 + bands[row])
            slopes = (x / distance, y / distance, 1.0)
            for i in range(3):
                gradient[columns[i]] += slopes[i] * residual
                for j in range(3):
                    normal_matrix[columns[i], columns[j]] += slopes[i] * slopes[j]
            bearings[inliers, 0] = slopes[0]
            bearings[inliers, 1] = slopes[1]
            residuals[inliers] = residual
            inliers += 1
    return normal_matrix, gradient, bearings[:inliers], residuals[:inliers]


def _fit_ripples(bearings: Array, residuals: Array, radius: float) -> tuple[Array, Array, Array, Array]:
    """The `ripples`, `ripple_evidence`, `prism_evidence` and `phases` of a `Wall`, by least squares."""
    products = _products_beyond_circle(_terms(bearings, residuals))
    wave_rows = 1 + np.arange(2 * len(SIDES)).reshape(-1, 2)  # of each wave's cosine and sine
    normal_matrices = products[wave_rows[:, :, None], wave_rows[:, None, :]] + _RIDGE * np.eye(2)
    projections = products[0, wave_rows]
    squares_if_round = products[0, 0]

    def evidence(explained_squares: Array) -> Array:
        unexplained_share = np.maximum(1 - explained_squares / (squares_if_round + 1e-12), 1e-6)
        return -len(residuals) / 2 * np.log(unexplained_share)

    # A wave of any amplitude.
    best_waves = np.linalg.solve(normal_matrices, projections[..., None])[..., 0]
    ripples = np.hypot(*best_waves.T)
    ripple_evidence = evidence((best_waves * projections).sum(axis=1))

    # A wave with the amplitude of a regular polygon's first Fourier term, at each of the phases.
    amplitudes = BLUR * 2 * radius / (SIDES[:, None] ** 2 - 1)
    unit_wave_squares = (_WAVES * (normal_matrices @ _WAVES)).sum(axis=1)
    explained = 2 * amplitudes * (projections @ _WAVES) - amplitudes**2 * unit_wave_squares
    return ripples, ripple_evidence, evidence(explained.max(axis=1)), PHASES[explained.argmax(axis=1)]


def _products_beyond_circle(terms: Array) -> Array:
    """The inner products of the residual and the waves, less what the circle's terms explain (a Schur complement).

    On half a circle, a wave can pass for a change of centre or radius.
    """
    products = terms @ terms.T
    circle = products[:_CIRCLE_TERMS, :_CIRCLE_TERMS] + _RIDGE * np.eye(_CIRCLE_TERMS)
    cross = products[:_CIRCLE_TERMS, _CIRCLE_TERMS:]
    return products[_CIRCLE_TERMS:, _CIRCLE_TERMS:] - cross.T @ np.linalg.solve(circle, cross)


@compiled()
def _terms(bearings: Array, residuals: Array) -> Array:
    """Rows of 1, the bearing's cosine and sine, the residual, and then each wave's cosine and sine."""
    terms = np.empty((4 + 2 * len(SIDES), len(residuals)))
    for i in range(len(residuals)):
        bearing = complex(bearings[i, 0], bearings[i, 1])
        terms[0, i] = 1
        terms[1, i] = bearing.real
        terms[2, i] = bearing.imag
        terms[3, i] = residuals[i]
        wave = bearing * bearing  # the n-th power of the bearing has n waves to the turn
        for row in range(4, len(terms), 2):
            wave *= bearing
            terms[row, i] = wave.real
            terms[row + 1, i] = wave.imag
    return terms
