"""Keeps the whole arm away from the table, obstacles, itself and singularities. Spheres that cover it stand for it."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from ..common.errors import UnsafeMotionError
from .kinematics import link_poses, twist_jacobian
from .link_shapes import link_shapes
from .robot import Robot

MARGIN = 0.01  # m that stay between two things
SHORTEST_MOVE = 0.005  # m of any sphere between two checks: less than the margin, so nothing slips through
LONGEST_TURN = 0.1  # rad of any joint between two checks
LEAST_DETERMINANT = 0.04  # as a share of the usual posture's
NEIGHBOURS = 0.05  # m: links that are this near in the usual posture are built not to meet
BARE_RADIUS = 0.06  # m, of a link that has no shape
LONGEST_EDGE = 0.03  # m, of the triangles that spheres are fitted to
FIRST_OVER_TABLE = 3  # the links before this one stand on it
CLEAR, TABLE, OBSTACLE, ITSELF, SINGULARITY = range(5)
PROBLEMS = {
    TABLE: "brings a link too close to the table",
    OBSTACLE: "brings the arm or the finger too close to an obstacle in the cell file",
    ITSELF: "brings the arm too close to itself",
    SINGULARITY: "comes too close to a singularity, or leaves the arm's usual posture",
}


class Spheres(NamedTuple):
    links: Array  # (n,): the number of the link that carries each
    centres: Array  # (n, 3), in that link's frame
    radii: Array  # (n,)

    def at(self, poses: Array) -> Array:
        """The centres (n, 3) in the base frame, for the links' poses (joints + 1, 4, 4)."""
        return _carried(poses, self.links, self.centres)


class Clearance:
    """An arm with a finger of this length and radius.

    Attributes:
        wrist_radius: How far the links just above the finger stand out from its axis.
    """

    def __init__(self, robot: Robot, finger_length: float, tip_radius: float) -> None:
        self._robot = robot
        arm = _cover(robot)
        along = np.linspace(0, finger_length, int(finger_length / (2 * tip_radius)) + 2)
        finger = np.array([robot.tip_in_last_link(distance) for distance in along])
        self._arm_count = len(arm.radii)
        self._spheres = spheres = Spheres(
            np.append(arm.links, np.full(len(finger), len(robot.joint_names))),
            np.vstack([arm.centres, finger]),
            np.append(arm.radii, np.full(len(finger), tip_radius)),
        )
        poses = robot.link_poses(robot.posture.angles)
        centres = spheres.at(poses)
        self._pairs = _pairs_that_can_meet(spheres, centres)
        self._levers = _longest_levers(robot, spheres)

        flange = (poses[-1] @ robot.flange)[:3, 3]
        wrist = [
            points @ poses[link, :3, :3].T + poses[link, :3, 3] - flange
            for link, points in _hull_points(robot)
            if link >= len(poses) - 2
        ]
        self.wrist_radius = max((np.hypot(*points[:, :2].T).max() for points in wrist), default=BARE_RADIUS)

    def check(self, path: Array, table_height: float, obstacles: Array) -> None:
        """Raises `UnsafeMotionError` unless a joint path is clear. `obstacles` are (n, 3, 2): ranges of x, y and z."""
        robot, posture = self._robot, self._robot.posture
        chain = (robot.rotations, robot.origins, posture.working, posture.determinant)
        body = (*self._spheres, self._arm_count, self._pairs, self._levers)
        if problem := _first_problem(path, chain, body, table_height, obstacles):
            raise UnsafeMotionError(f"The path {PROBLEMS[problem]}.")


clearance_of = lru_cache(maxsize=32)(Clearance)


@lru_cache(maxsize=8)
def _hull_points(robot: Robot) -> list[tuple[int, Array]]:
    """For each shape, its link's number, and points (n, 3) all over its convex hull."""
    return [
        (number, np.asarray(mesh.convex_hull.subdivide_to_size(LONGEST_EDGE, max_iter=20).vertices))
        for number, mesh, _ in link_shapes(robot.description, to_draw=False)
    ]


def _cover(robot: Robot) -> Spheres:
    """Each shape is cut into slices across its longest axis, and each slice gets a sphere."""
    rows = []
    for number, points in _hull_points(robot):
        axes = np.linalg.eigh(np.cov(points.T)).eigenvectors
        spread = points @ axes
        _, width, length = np.sort(np.ptp(spread, axis=0))
        count = 1 if length < 1.3 * width else int(np.ceil(2 * length / width))
        along = spread[:, np.ptp(spread, axis=0).argmax()]
        slices = np.minimum(((along - along.min()) / length * count).astype(int), count - 1)
        for part in (spread[slices == each] for each in np.unique(slices)):
            middle = (part.min(axis=0) + part.max(axis=0)) / 2
            rows.append((number, *axes @ middle, np.linalg.norm(part - middle, axis=1).max()))
    ends = [*robot.origins, robot.flange[:3, 3]]
    for number in set(range(len(ends))) - {row[0] for row in rows}:
        shares = np.linspace(0, 1, int(np.linalg.norm(ends[number]) / BARE_RADIUS) + 2)
        rows += [(number, *share * ends[number], BARE_RADIUS) for share in shares]
    table = np.array(rows)
    return Spheres(table[:, 0].astype(int), table[:, 1:4].copy(), table[:, 4].copy())


def _pairs_that_can_meet(spheres: Spheres, centres: Array) -> Array:
    """(n, 2): spheres on links that are well apart in the usual posture, in which their `centres` are given."""
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - spheres.radii[:, None] - spheres.radii
    pairs = [np.empty((0, 2), int)]
    for first, second in combinations(np.unique(spheres.links), 2):
        between = np.outer(spheres.links == first, spheres.links == second)
        if gaps[between].min() > NEIGHBOURS:
            pairs.append(np.argwhere(between))
    return np.ascontiguousarray(np.vstack(pairs))


def _longest_levers(robot: Robot, spheres: Spheres) -> Array:
    """(joints,): the farthest that any sphere can be from each joint."""
    from_base = np.cumsum([0, *np.linalg.norm(robot.origins, axis=1)])
    reaches = from_base[spheres.links] + np.linalg.norm(spheres.centres, axis=1)
    return np.array([reaches[spheres.links >= link].max() - from_base[link] for link in range(1, len(from_base))])


@compiled()
def _first_problem(path: Array, chain: tuple, body: tuple, table_height: float, obstacles: Array) -> int:
    """After each check it skips the rows in which no sphere can close the least gap."""
    rotations, origins, working, usual_determinant = chain
    links, local_centres, radii, arm_count, pairs, levers = body
    checked, free_move = 0, -1.0
    for row in range(len(path)):
        moved = turned = 0.0
        for joint in range(len(levers)):
            turn = abs(path[row, joint] - path[checked, joint])
            moved, turned = moved + turn * levers[joint], max(turned, turn)
        if moved < free_move and turned < LONGEST_TURN and row < len(path) - 1:
            continue
        poses = link_poses(path[row : row + 1], rotations, origins)[0]
        if np.linalg.det(twist_jacobian(poses, np.zeros(3), working)) / usual_determinant < LEAST_DETERMINANT:
            return SINGULARITY
        gaps = _least_gaps(
            _carried(poses, links, local_centres), links, radii, arm_count, pairs, table_height, obstacles
        )
        if gaps.min() < MARGIN:
            return gaps.argmin()
        checked, free_move = row, max(gaps.min() - MARGIN, SHORTEST_MOVE)
    return CLEAR


@compiled(fastmath={"reassoc", "contract"})
def _least_gaps(
    centres: Array, links: Array, radii: Array, arm_count: int, pairs: Array, table_height: float, obstacles: Array
) -> Array:
    """In metres, by the number of each problem. The finger may come close to the table, so `Finger` minds that."""
    gaps = np.full(ITSELF + 1, np.inf)
    for sphere in range(len(radii)):
        if sphere < arm_count and links[sphere] >= FIRST_OVER_TABLE:
            gaps[TABLE] = min(gaps[TABLE], centres[sphere, 2] - radii[sphere] - table_height)
        for box in range(len(obstacles) if links[sphere] else 0):  # the base never moves
            squared = 0.0
            for axis in range(3):
                low, high = obstacles[box, axis, 0], obstacles[box, axis, 1]
                squared += max(low - centres[sphere, axis], centres[sphere, axis] - high, 0.0) ** 2
            gaps[OBSTACLE] = min(gaps[OBSTACLE], np.sqrt(squared) - radii[sphere])
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        squared = 0.0
        for axis in range(3):
            squared += (centres[first, axis] - centres[second, axis]) ** 2
        gaps[ITSELF] = min(gaps[ITSELF], np.sqrt(squared) - radii[first] - radii[second])
    return gaps


@compiled()
def _carried(poses: Array, links: Array, points: Array) -> Array:
    carried = np.empty_like(points)
    for n, link in enumerate(links):
        for row in range(3):
            carried[n, row] = poses[link, row, 3]
            for k in range(3):
                carried[n, row] += poses[link, row, k] * points[n, k]
    return carried
