"""How a round fingertip moves an object across a table.

The push is *quasi-static*: slow enough that inertia does not steer it. The table's friction has an *ellipsoidal limit
surface* (Lynch, Maekawa and Tanie, IROS 1992): a force f at r from the centre of mass moves that centre along f, and
turns the object at a rate of (r × f) / radius² on the same scale. That *support radius* is the mean distance from the
centre at which the base bears. The fingertip sticks or slips by Coulomb's law.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from .polygons import first_touch, nearest_edge, nearest_on_edge, turned

GRAVITY = 9.81  # m/s²
USUAL_FRICTION = 0.35  # against a table
STEP = 0.003  # m of the finger's travel, at most
FEWEST_STEPS = 6
MOST_TURN = 0.3  # radians in one step, which keeps an object on a very narrow support from spinning away
LEAST_NORMAL_MOBILITY = 0.1  # bounds a step where the force would hardly move the contact away from the finger

# Under a rigid base, pressure rises linearly towards the load. These fit its mean radius for boxes and discs.
MEAN_OVER_RMS, OFFSET_SHARE, LEAST_SHARE = 0.95, 0.72, 0.3


class Slides(NamedTuple):
    """What one push does to each of several objects, in its frame: x forward and y to the left. All are (n,).

    Forces are shares of the *sliding force*, which is friction times weight.
    """

    forward: Array  # m that the centre of mass moves
    left: Array
    turn: Array  # radians, anticlockwise
    force_forward: Array  # the mean over the push
    force_left: Array
    first_force: Array  # forward, as the push begins
    first_pace: Array  # the centre's speed forward over the finger's, as the push begins
    last_pace: Array

    def moved(self, points: Array, centres: Array) -> Array:
        """Where points (..., 2) of each object end up, given where its centre of mass began."""
        return centres + np.stack([self.forward, self.left], axis=-1) + turned(points - centres, self.turn)


SLIDE_FIELDS = len(Slides._fields)


class Contact(NamedTuple):
    """A push in its own frame, whose origin is the fingertip's centre as it first touches."""

    origin: Array  # (2,), in the outer frame
    direction: float  # radians
    outline: Array  # in the push's frame
    tip_radius: float

    @classmethod
    def of(cls, outline: Array, on_line: Array, direction: float, tip_radius: float) -> "Contact | None":
        """For a tip that comes along the line through the point `on_line`. None if that misses the outline."""
        local = turned(outline - on_line, -direction)
        touch = first_touch(local, tip_radius)
        if not np.isfinite(touch):
            return None
        ahead = np.array([touch, 0.0])
        return cls(on_line + turned(ahead, direction), direction, local - ahead, tip_radius)

    def local(self, points: Array) -> Array:
        """Points (..., 2) of the outer frame."""
        return turned(points - self.origin, -self.direction)

    def slides(self, length: float, centres: Array, radii: Array, frictions: Array) -> Slides:
        """For centres of mass (n, 2) in the push's frame, support radii (n,), and the finger's coefficients (n,)."""
        return Slides(*_slide_each(self.outline, self.tip_radius, length, centres, radii, frictions).T)


def support_radius(radius_of_gyration: Array | float, offsets: Array) -> Array:
    """Of a flat base, whose centre of mass lies these offsets (..., 2) from its centroid."""
    squared = radius_of_gyration**2 - OFFSET_SHARE * (offsets**2).sum(axis=-1)
    return MEAN_OVER_RMS * np.sqrt(np.maximum(squared, (LEAST_SHARE * radius_of_gyration) ** 2))


@compiled(fastmath=True)
def contact_force(
    r_x: float, r_y: float, normal_x: float, normal_y: float, way_x: float, way_y: float, radius: float, friction: float
) -> tuple[float, float, float]:
    """The force at r, where the normal points into the object and the finger moves along `way`.

    Returns:
        The force's x and y, scaled to 1 along the normal, and how fast it moves the contact along the normal.
    """
    # The mobility: the contact point's velocity is this symmetric matrix times the force.
    xx = 1 + (r_y / radius) ** 2
    xy = -r_x * r_y / radius**2
    yy = 1 + (r_x / radius) ** 2

    # The force under which the contact sticks, and so moves with the finger.
    f_x = yy * way_x - xy * way_y
    f_y = xx * way_y - xy * way_x
    # Coulomb's law: outside the friction cone the contact slips, and the force lies on the cone's edge.
    normal = f_x * normal_x + f_y * normal_y
    tangential = f_y * normal_x - f_x * normal_y
    sticks = abs(tangential) < friction * normal
    slant = tangential / normal if sticks else friction * np.sign(tangential)
    f_x = normal_x - slant * normal_y
    f_y = normal_y + slant * normal_x
    normal_mobility = (xx * f_x + xy * f_y) * normal_x + (xy * f_x + yy * f_y) * normal_y
    return f_x, f_y, max(normal_mobility, LEAST_NORMAL_MOBILITY)


@compiled(fastmath=True, error_model="numpy")
def slide(
    outline: Array,
    edge: int,
    tip_radius: float,
    length: float,
    centre: Array,
    radius: float,
    friction: float,
    out: Array,
) -> None:
    """Fills `out` as `Slides` lists it, for a tip that starts at the origin against this edge."""
    steps = max(int(length / STEP) + 1, FEWEST_STEPS)
    x, y, turn, cos, sin = centre[0], centre[1], 0.0, 1.0, 0.0
    out[:] = 0.0
    for step in range(steps):
        # The fingertip's centre, in the frame in which the outline stays put.
        ahead_x, ahead_y = (step + 1) * length / steps - x, -y
        tip_x = centre[0] + cos * ahead_x + sin * ahead_y
        tip_y = centre[1] + cos * ahead_y - sin * ahead_x
        edge, depth, point_x, point_y, normal_x, normal_y = _overlap(outline, edge, tip_x, tip_y, tip_radius)
        if depth <= 0:
            continue
        r_x, r_y = point_x - centre[0], point_y - centre[1]
        f_x, f_y, mobility = contact_force(r_x, r_y, normal_x, normal_y, cos, -sin, radius, friction)

        # The object moves under that force until it is clear of the fingertip.
        torque = r_x * f_y - r_y * f_x
        scale = min(depth / mobility, MOST_TURN * radius**2 / (abs(torque) + 1e-12))
        half_turn = scale * torque / radius**2 / 2
        cos, sin = _turned_on(cos, sin, half_turn)
        forward, left = cos * f_x - sin * f_y, sin * f_x + cos * f_y
        cos, sin = _turned_on(cos, sin, half_turn)
        x, y, turn = x + scale * forward, y + scale * left, turn + 2 * half_turn

        on_surface = 1 / np.sqrt(f_x**2 + f_y**2 + (torque / radius) ** 2)
        out[3] += on_surface * forward / steps
        out[4] += on_surface * left / steps
        if step == 1:
            out[5], out[6] = on_surface * forward, scale * forward * steps / length
        elif step == steps - 1:
            out[7] = scale * forward * steps / length
    out[0], out[1], out[2] = x - centre[0], y - centre[1], turn


@compiled()
def _slide_each(
    outline: Array, tip_radius: float, length: float, centres: Array, radii: Array, frictions: Array
) -> Array:
    slides = np.empty((len(centres), SLIDE_FIELDS))
    edge = nearest_edge(outline, 0.0, 0.0)
    for i in range(len(centres)):
        slide(outline, edge, tip_radius, length, centres[i], radii[i], frictions[i], slides[i])
    return slides


@compiled(fastmath=True, inline="always")
def _turned_on(cos: float, sin: float, angle: float) -> tuple[float, float]:
    """After a small further turn, by its series, which is several times faster than `np.cos` and `np.sin`."""
    small_cos, small_sin = 1 - angle**2 / 2, angle - angle**3 / 6
    return cos * small_cos - sin * small_sin, sin * small_cos + cos * small_sin


@compiled(fastmath=True, error_model="numpy", inline="always")
def _overlap(
    outline: Array, edge: int, x: float, y: float, tip_radius: float
) -> tuple[int, float, float, float, float, float]:
    """Walks from an edge to the nearest. Gives that, how deep the tip reaches in, the point, and the inward normal."""
    least, point_x, point_y = nearest_on_edge(outline, edge, x, y)
    for way in (1, len(outline) - 1):
        for _ in range(len(outline)):
            other = edge + way - len(outline) if edge + way >= len(outline) else edge + way
            squared, other_x, other_y = nearest_on_edge(outline, other, x, y)
            if squared >= least:
                break
            edge, least, point_x, point_y = other, squared, other_x, other_y

    inward_x, inward_y = outline[edge - 1, 1] - outline[edge, 1], outline[edge, 0] - outline[edge - 1, 0]
    normal_x, normal_y, distance = point_x - x, point_y - y, np.sqrt(least)
    if normal_x * inward_x + normal_y * inward_y <= 1e-14:  # a small tip's centre can step over the edge
        size = np.hypot(inward_x, inward_y)
        return edge, tip_radius + distance, point_x, point_y, inward_x / size, inward_y / size
    return edge, tip_radius - distance, point_x, point_y, normal_x / distance, normal_y / distance
