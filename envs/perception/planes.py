"""RANSAC planes. Given 2-D points the same code finds lines, which are upright planes seen from above."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

TRIALS, THOROUGH_TRIALS = 96, 2000  # the second finds a plane that holds a seventh of the points
SCORED_POINTS = 400
# Drawn once, so that the same cloud always gives the same plane.
_DRAWS = np.random.default_rng(0).random((THOROUGH_TRIALS, 3))
_SAMPLE = np.random.default_rng(1).random(SCORED_POINTS)


@dataclass(frozen=True)
class Plane:
    """The points p with normal · p = offset. `support` is the share of the fitted points that lie on it."""

    normal: Array
    offset: float
    support: float

    def heights(self, points: Array) -> Array:
        return points @ self.normal - self.offset

    def facing(self, viewpoint: Array) -> "Plane":
        return self if self.heights(viewpoint) >= 0 else Plane(-self.normal, -self.offset, self.support)


def least_squares_plane(points: Array, support: float = 1.0) -> Plane:
    """The plane across the points' direction of least spread (PCA)."""
    centre = np.ones(len(points)) @ points / len(points)
    spread = points - centre
    normal = np.linalg.eigh(spread.T @ spread)[1][:, 0]
    return Plane(normal, float(centre @ normal), support)


def fit_plane(points: Array, tolerance: float, thorough: bool = False) -> Plane:
    """The plane with the most points within `tolerance`, refitted to those points."""
    corners = points[(_DRAWS[: THOROUGH_TRIALS if thorough else TRIALS, : points.shape[1]] * len(points)).astype(int)]
    edges = corners[:, 1:] - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1]) if points.shape[1] == 3 else edges[:, 0, ::-1] * (1, -1)
    with np.errstate(invalid="ignore"):  # a degenerate draw becomes NaN and gets no votes
        normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    offsets = (normals * corners[:, 0]).sum(axis=1)
    scored = points[(_SAMPLE * len(points)).astype(int)]
    best = (abs(normals @ scored.T - offsets[:, None]) < tolerance).sum(axis=1).argmax()
    plane = Plane(normals[best], offsets[best], 0.0)
    for _ in range(8 if thorough else 2):
        on_plane = points.compress(abs(plane.heights(points)) < tolerance, axis=0)
        if len(on_plane) < 3:
            break
        plane = least_squares_plane(on_plane, len(on_plane) / len(points))
    return plane
