"""The two steps that the env and `segment` share: finding the table, and clustering what stands on it."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..arrays import Array
from .planes import Plane, fit_plane

TABLE_TOLERANCE = 0.006
ABOVE_TABLE = 0.008  # lower points cannot be told from the table's noise


def find_table(points: Array, viewpoint: Array, thorough: bool = False) -> Plane:
    return fit_plane(points, TABLE_TOLERANCE, thorough).facing(viewpoint)


def clusters(points: Array, gap: float) -> list[Array]:
    """Euclidean clustering: indices of each group that lies farther than `gap` from the rest, largest first.

    One point stands for each cube of half the gap, which bounds the work on dense clouds.
    """
    if not len(points):
        return []
    cubes = np.floor(points / (gap / 2)).astype(np.int64) @ (1 << 42, 1 << 21, 1)
    _, first, cube_of_point = np.unique(cubes, return_index=True, return_inverse=True)
    pairs = KDTree(points[first], balanced_tree=False).query_pairs(gap, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(first), len(first)))
    labels = connected_components(links, directed=False)[1][cube_of_point]
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return sorted(groups, key=len, reverse=True)
