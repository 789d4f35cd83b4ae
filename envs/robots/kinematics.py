"""Compiled kinematics of a serial arm whose joints each turn about their own z axis."""

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled


@compiled()
def link_poses(joints: Array, rotations: Array, origins: Array) -> Array:
    """Base-from-link transforms (n, joints + 1, 4, 4). `rotations` and `origins` place each joint in its parent."""
    count, links = joints.shape[0], joints.shape[1] + 1
    poses = np.zeros((count, links, 4, 4))
    for n in range(count):
        poses[n, :, 3, 3] = 1.0
        for axis in range(3):
            poses[n, 0, axis, axis] = 1.0
        for j in range(links - 1):
            cos, sin = np.cos(joints[n, j]), np.sin(joints[n, j])
            for row in range(3):
                x = y = z = 0.0
                origin = poses[n, j, row, 3]
                for k in range(3):
                    parent = poses[n, j, row, k]
                    x += parent * rotations[j, k, 0]
                    y += parent * rotations[j, k, 1]
                    z += parent * rotations[j, k, 2]
                    origin += parent * origins[j, k]
                poses[n, j + 1, row, 0] = cos * x + sin * y
                poses[n, j + 1, row, 1] = cos * y - sin * x
                poses[n, j + 1, row, 2] = z
                poses[n, j + 1, row, 3] = origin
    return poses


@compiled()
def tip_positions(joints: Array, rotations: Array, origins: Array, tip: Array) -> Array:
    """A point `tip` (3,) of the last link, carried down the chain to the base (n, 3)."""
    tips = np.empty((len(joints), 3))
    for n in range(len(joints)):
        x, y, z = tip[0], tip[1], tip[2]
        for j in range(joints.shape[1] - 1, -1, -1):
            if joints[n, j] != 0:
                cos, sin = np.cos(joints[n, j]), np.sin(joints[n, j])
                x, y = cos * x - sin * y, sin * x + cos * y
            x, y, z = (
                rotations[j, 0, 0] * x + rotations[j, 0, 1] * y + rotations[j, 0, 2] * z + origins[j, 0],
                rotations[j, 1, 0] * x + rotations[j, 1, 1] * y + rotations[j, 1, 2] * z + origins[j, 1],
                rotations[j, 2, 0] * x + rotations[j, 2, 1] * y + rotations[j, 2, 2] * z + origins[j, 2],
            )
        tips[n, 0], tips[n, 1], tips[n, 2] = x, y, z
    return tips


@compiled()
def tip_jacobians(poses: Array, tip: Array) -> Array:
    """How fast that point moves as each joint turns (n, 3, joints), from the links' poses (n, joints + 1, 4, 4)."""
    jacobians = np.empty((len(poses), 3, poses.shape[1] - 1))
    lever = np.empty(3)
    for n in range(len(poses)):
        for j in range(jacobians.shape[2]):
            for row in range(3):
                turned = tip[0] * poses[n, -1, row, 0] + tip[1] * poses[n, -1, row, 1] + tip[2] * poses[n, -1, row, 2]
                lever[row] = poses[n, -1, row, 3] + turned - poses[n, j + 1, row, 3]
            for row in range(3):  # the joint's axis, crossed with the lever
                a, b = (row + 1) % 3, (row + 2) % 3
                jacobians[n, row, j] = poses[n, j + 1, a, 2] * lever[b] - poses[n, j + 1, b, 2] * lever[a]
    return jacobians


@compiled()
def twist_jacobian(poses: Array, tip: Array, working: Array) -> Array:
    """(6, 6): that point's velocity and the last link's spin for each `working` joint, at one set of poses."""
    linear = tip_jacobians(np.expand_dims(poses, 0), tip)[0]
    jacobian = np.empty((6, 6))
    for column, j in enumerate(working):
        for row in range(3):
            jacobian[row, column] = linear[row, j]
            jacobian[row + 3, column] = poses[j + 1, row, 2]
    return jacobian


@compiled()
def path_extremes(path: Array) -> tuple[Array, Array, Array]:
    """Each joint's lowest and highest angle on a path, and its largest step. NaN carries through."""
    lowest, highest, steps = path[0].copy(), path[0].copy(), np.zeros(path.shape[1])
    for row in range(1, len(path)):
        for joint in range(path.shape[1]):
            angle = path[row, joint]
            lowest[joint] = np.minimum(lowest[joint], angle)
            highest[joint] = np.maximum(highest[joint], angle)
            steps[joint] = np.maximum(steps[joint], abs(angle - path[row - 1, joint]))
    return lowest, highest, steps
