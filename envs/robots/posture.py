"""Chooses the one posture, or branch of the inverse kinematics, in which an arm makes all its pushes."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..common.arrays import Array
from ..common.errors import InputError
from .kinematics import link_poses, twist_jacobian
from .newton_ik import NewtonIk
from .planar_ik import PlanarIk

USUAL_PLACE = np.array([0.45, 0.0, 0.28])  # of the flange, in shares of the arm's length
WORKING = {6: np.arange(6), 7: np.array([0, 1, 3, 4, 5, 6])}  # a seven-axis arm keeps its elbow upright
SEARCHES = 600  # from random angles
ROOM = 0.3  # rad from each limit, in a posture that is worth having


class Posture(NamedTuple):
    solver: PlanarIk | NewtonIk
    angles: Array  # (joints,), at the usual place
    working: Array  # (6,): the joints that together place and turn the flange
    determinant: float  # of their Jacobian there. It is zero at a singularity, and changes sign across one


def choose_posture(rotations: Array, origins: Array, flange: Array, lower: Array, upper: Array) -> Posture:
    """Elbow up, and inside the limits. The first three arguments are `NewtonIk`'s."""
    working = WORKING[len(origins)]
    length = np.linalg.norm([*origins, flange[:3, 3]], axis=1).sum()
    place = length * USUAL_PLACE[None]

    def poses_at(angles: Array) -> Array:
        return link_poses(angles[None], rotations, origins)[0]

    def posture_of(solver: PlanarIk | NewtonIk, angles: Array) -> Posture:
        jacobian = twist_jacobian(poses_at(angles), flange[:3, 3].copy(), working)
        return Posture(solver, angles, working, float(np.linalg.det(jacobian)))

    def has_room(angles: Array) -> bool:
        return bool(((lower + ROOM < angles) & (angles < upper - ROOM)).all())

    zero_poses = poses_at(np.zeros(len(origins)))
    planar = PlanarIk.of(zero_poses, zero_poses[-1] @ flange)
    if planar and has_room(angles := planar.upright_joints(place, 0.0)[0]):
        return posture_of(planar, angles)

    middle = (lower + upper) / 2
    rng = np.random.default_rng(0)
    found = []
    for quarter_turns in range(SEARCHES):
        start = middle.copy()
        start[working] += rng.uniform(-np.pi, np.pi, 6)
        downwards = Rotation.from_euler("xz", (180, 90 * quarter_turns), degrees=True).as_matrix()
        newton = NewtonIk(rotations, origins, flange, working, start, downwards @ flange[:3, :3].T)
        [angles] = newton.upright_joints(place, 0.0)
        angles -= 2 * np.pi * np.round((angles - middle) / (2 * np.pi))
        if has_room(angles):
            found.append(newton._replace(start=angles))
    if not found:
        raise InputError("The arm cannot point its flange's z axis down in front of its base. Is that the flange?")

    def merit(solver: NewtonIk) -> tuple[float, float]:
        """The highest elbow and wrist, and then the joints nearest to their middles."""
        return round(poses_at(solver.start)[:, 2, 3].sum(), 3), -abs(solver.start - middle).sum()

    best = max(found, key=merit)
    return posture_of(best, best.start)
