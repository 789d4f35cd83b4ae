"""The affordance paper's shape features (its section III).

An object's points are cut into *cells*: the whole, and slabs along each axis. Each cell gives five numbers. The
features are *action-grounded* if the axes follow the push, and *non-grounded* if they follow the camera.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array
from ..common.errors import InputError
from ..common.validation import as_vector, require_between
from ..perception import Scene
from ..perception.planes import least_squares_plane
from .outline import with_hidden_back

LINE_RADIUS = 0.006  # m: points this near a push's line are on it
OVERHANG = 0.02  # m: a top that begins this far before the first point on the line hides the side that is pushed
OUTLIER_RATIO = 50  # one in so many of the points over the line is put down to noise
TRACKER_SETBACK = 0.02  # m: a tracker sits behind the fingertip, so its line may end this far before the object
MOST_DIVISIONS = 10


@dataclass(frozen=True, eq=False)
class Push:
    """An object's points and a push on it, in metres, in a frame whose z is the height above the table.

    Make one with `Push.in_scene` or `Push.through`.

    Attributes:
        points: The object's points (n, 3).
        contact: Where the finger first touches it (3,).
        direction: The push's unit vector (2,) along the table.
        viewpoint: The camera's position (3,).
    """

    points: Array
    contact: Array
    direction: Array
    viewpoint: Array

    @classmethod
    def through(cls, points: ArrayLike, start: ArrayLike, end: ArrayLike, viewpoint: ArrayLike = (0, 0, 0)) -> "Push":
        """Finds where the line from `start` towards `end` meets one object.

        Args:
            points: The object's points (n, 3) in metres, with z as the height above the table.
            start: Where the fingertip starts (3,), in the same frame.
            end: Where it ends (3,).
            viewpoint: The camera's position (3,), in the same frame.

        Returns:
            The push, in that frame.

        Raises:
            InputError: If the line is steeper than 45° or has no length, or misses the object.
        """
        points = np.asarray(points, dtype=float)
        if not len(points):
            raise InputError("The push misses the object: it has no points.")
        start = as_vector("start", start, 3)
        stroke = as_vector("end", end, 3) - start
        length = float(np.linalg.norm(stroke[:2]))
        if length <= abs(stroke[2]):
            raise InputError("A push must run along the table, and this one is too steep or has no length.")
        per_metre = stroke / length  # of travel along the table

        try:
            distance = _distance_to_contact(points, start, per_metre)
        except InputError:
            whole, _ = with_hidden_back(points)
            distance = _distance_to_contact(whole, start, per_metre)
        if not -TRACKER_SETBACK < distance < length + TRACKER_SETBACK:
            where = "starts beyond it" if distance < 0 else f"stops {1000 * (distance - length):.0f} mm short"
            raise InputError(f"The push misses the object: it {where}.")
        return cls(points, start + distance * per_metre, per_metre[:2], as_vector("viewpoint", viewpoint, 3))

    @classmethod
    def in_scene(cls, scene: Scene, start: ArrayLike, end: ArrayLike) -> "Push":
        """Finds the object that the line from `start` towards `end` meets first, and where.

        Args:
            scene: As `segment` returns it.
            start: Where the fingertip starts (3,), in metres in the cloud's own frame.
            end: Where it ends (3,).

        Returns:
            The push, in the table's frame (see `Scene.table_from_cloud`).

        Raises:
            InputError: If the line is steeper than 45° or has no length, or misses every object.
        """
        in_cloud = np.array([as_vector("start", start, 3), as_vector("end", end, 3), scene.viewpoint])
        start, end, viewpoint = scene.on_table(in_cloud)
        pushes = []
        misses = []
        for rows in scene.objects:
            try:
                pushes.append(cls.through(scene.on_table(scene.points[rows]), start, end, viewpoint))
            except InputError as miss:
                misses.append(miss)
        if not pushes:
            raise misses[0] if misses else InputError("The push misses: there is no object on the table.")
        return min(pushes, key=lambda push: float(np.linalg.norm(push.contact - start)))

    @property
    def grounded(self) -> Array:
        """The points (n, 3) in the push's frame: from the contact, with x to the right, y along the push and z up."""
        return (self.points - self.contact) @ _axes(self.direction)

    @property
    def line_of_sight(self) -> Array:
        """The unit vector (2,) along the table from the camera to the contact, in the push's frame."""
        away = (self.contact - self.viewpoint) @ _axes(self.direction)
        return away[:2] / max(np.hypot(*away[:2]), 1e-9)

    def mirrored(self) -> "Push":
        """The mirror image of the object and the push, in which a left turn becomes a right one."""
        flip = np.array([-1, 1, 1])
        return Push(self.points * flip, self.contact * flip, self.direction * flip[:2], self.viewpoint * flip)


def grounded_features(push: Push, divisions: int = 2) -> Array:
    """Describes an object's shape in the push's frame: from the contact, with x right, y along the push and z up.

    The cells are the whole object, and then its slabs from the left, from the front and from the top. Each gives its
    centroid's x, y and z in metres, and the two largest coordinates of its plane's unit normal.

    Args:
        push: The object and the push.
        divisions: The slabs along each axis, from 1 to 10. The paper has 2.

    Returns:
        The features (5 + 15 × divisions,): 35 by default.

    Raises:
        InputError: If `divisions` is out of range.
    """
    return cell_features(push.grounded, divisions)


def non_grounded_features(push: Push, divisions: int = 2) -> Array:
    """Describes an object's shape in a frame that ignores the push, and then the push in that frame.

    The frame's origin is the centre of the object's bounding box, with x right, y away from the camera and z up.

    Args:
        push: The object and the push.
        divisions: The slabs along each axis, from 1 to 10. The paper has 2.

    Returns:
        The features (10 + 15 × divisions,), 40 by default: the cells as in `grounded_features`, the contact's x, y
        and z in metres, and the direction's x and y.

    Raises:
        InputError: If `divisions` is out of range.
    """
    away = push.points.mean(axis=0)[:2] - push.viewpoint[:2]
    axes = _axes(away / np.linalg.norm(away))
    points = push.points @ axes
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    contact = push.contact @ axes - centre
    direction = push.direction @ axes[:2, :2]
    return np.concatenate([cell_features(points - centre, divisions), contact, direction])


def cells(points: Array, divisions: int = 2) -> list[tuple[Array, Array]]:
    """The points and the centre of the whole, then of the slabs from the left, from the front and from the top."""
    require_between("divisions", divisions, 1, MOST_DIVISIONS)
    low = points.min(axis=0)
    size = np.ptp(points, axis=0)
    shares = (points - low) / np.maximum(size, 1e-12)  # from 0 to 1 across the bounding box
    slabs = np.minimum((shares * divisions).astype(int), divisions - 1)

    result = [(points, low + size / 2)]
    for axis in range(3):
        order = reversed(range(divisions)) if axis == 2 else range(divisions)
        for slab in order:
            centre_shares = np.full(3, 0.5)
            centre_shares[axis] = (slab + 0.5) / divisions
            result.append((points.compress(slabs[:, axis] == slab, axis=0), low + centre_shares * size))
    return result


def cell_features(points: Array, divisions: int) -> Array:
    """Each cell's centroid, or its centre if it is empty, and then its `_normal_features`."""
    features = []
    for inside, centre in cells(points, divisions):
        features.append(inside.mean(axis=0) if len(inside) else centre)
        features.append(_normal_features(inside))
    return np.concatenate(features)


def feature_names(grounded: bool) -> list[str]:
    """For two divisions."""
    parts = ("whole", "left", "right", "front", "back", "top", "bottom")
    names = [f"{part} {kind}" for part in parts for kind in ("x", "y", "z", "normal 1", "normal 2")]
    return names if grounded else [*names, "contact x", "contact y", "contact z", "direction x", "direction y"]


def _normal_features(points: Array) -> Array:
    """The largest coordinate (made positive) and the second largest of the points' normal; zeros if they have none."""
    spans_a_plane = len(points) >= 3 and np.linalg.matrix_rank(np.cov(points.T), tol=1e-12) >= 2
    if not spans_a_plane:
        return np.zeros(2)
    normal = least_squares_plane(points).normal
    largest_two = normal[np.argsort(-abs(normal))[:2]]
    return largest_two * np.sign(largest_two[0])


def _distance_to_contact(points: Array, start: Array, per_metre: Array) -> float:
    """How far along the table a line goes from `start` until it meets the points. Raises `InputError` if it misses."""
    aside, ahead, _ = ((points - start) @ _axes(per_metre[:2])).T
    above = points[:, 2] - start[2] - ahead * per_metre[2]
    from_line = np.hypot(aside, above)
    on_line = np.sort(ahead[from_line < LINE_RADIUS])

    # The camera may not see the side that is pushed. The edge of the top then shows where it is.
    over_line = np.sort(ahead[(abs(aside) < LINE_RADIUS) & (above > 0)])
    if len(over_line):
        top_edge = float(over_line[len(over_line) // OUTLIER_RATIO])
        if not len(on_line) or top_edge < on_line[0] - OVERHANG:
            return top_edge

    if not len(on_line):
        nearest = from_line.min()
        raise InputError(f"The push misses the object: its line passes {1000 * nearest:.0f} mm from it.")
    first_surface = on_line[on_line < on_line[0] + 2 * LINE_RADIUS]
    return float(np.median(first_surface))


def _axes(forward: Array) -> Array:
    """Right, forward and up, as columns."""
    return np.array([(forward[1], forward[0], 0), (-forward[0], forward[1], 0), (0, 0, 1)])
