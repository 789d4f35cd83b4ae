"""From a tracker's samples to a push line in the camera's frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..errors import InputError

WORST_FIT = 0.02  # m, root mean square over the control points
SHORTEST_PUSH = 0.005


def fit_rigid(tracker: Array, camera: Array) -> Array:
    """The least-squares camera-from-tracker transform (4, 4), from the same control points (n, 3) in both frames."""
    source, target = tracker - tracker.mean(axis=0), camera - camera.mean(axis=0)
    if len(source) < 3 or (spreads := np.linalg.svd(source, compute_uv=False))[1] <= 0.02 * spreads[0]:
        raise InputError("The calibration needs at least three control points that are not on one line.")
    turn, misfit = Rotation.align_vectors(target, source)[:2]
    if (error := misfit / len(source) ** 0.5) > WORST_FIT:
        raise InputError(f"The control points miss by {error:.3f} m. Check their order, and that both are in metres.")
    transform = np.eye(4)
    transform[:3] = np.column_stack([turn.as_matrix(), camera.mean(axis=0) - turn.apply(tracker.mean(axis=0))])
    return transform


def fit_line(trajectory: Array) -> tuple[Array, Array]:
    """The start and end of the line through samples (n, 3), by orthogonal regression."""
    centre = trajectory.mean(axis=0)
    _, spreads, axes = np.linalg.svd(trajectory - centre, full_matrices=False)
    along = (trajectory - centre) @ axes[0]
    if np.ptp(along) < SHORTEST_PUSH or spreads[1] > spreads[0] / 2:
        raise InputError("The trajectory is not a push: it is under 5 mm long, or far from straight.")
    ends = (along.min(), along.max()) if along.argmin() < along.argmax() else (along.max(), along.min())
    return centre + ends[0] * axes[0], centre + ends[1] * axes[0]
