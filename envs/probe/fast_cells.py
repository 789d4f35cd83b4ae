"""Many tables at once, each with a sealed container, on the closed-form mechanics. `ProbeFast-v0` presents them."""

from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from ..mechanics.errors import BULLET, DEGREES_OF_FREEDOM
from ..mechanics.polygons import first_touch, nearest_edge, placed, turned
from ..mechanics.pushing import GRAVITY, SLIDE_FIELDS, Slides, slide, support_radius
from ..robots.finger import TABLE_CLEARANCE
from ..robots.force import LEAST_ERROR
from ..robots.layout import HOME_SCATTER, Layout, inside
from ..robots.paths import ACCELERATION
from ..task import strain
from ..task.plan import OVERSHOOT
from ..task.record import Ending, Failure
from ..task.settings import TIP_RADIUS
from ..task.spaces import Observation
from . import spaces
from .containers import draw_containers

LOWEST_TIP = TIP_RADIUS + TABLE_CLEARANCE
LAYOUT = Layout()
BEARS = 17.5  # N along the table at which the simulated arm reaches its limit of torque
APPROACH = 0.004  # m of each push that are covered slowly, before the stroke
RUN_UP = 0.01  # m before the touch, where the finger comes down
BRIEFEST_PHASE = 0.05  # s of speeding up, and of cruising, that show a step of the force

# Fitted to `Probe-v0`, beside the errors of the mechanics there. All are standard deviations.
NOISE_SHARE = 0.85  # of those errors
SUPPORT_SPREAD = 0.06  # of the logarithm of the support radius
TRACKING = 0.0007  # m by which the outline's frame slips on the object with each view
SLIDING_SPREAD, GAIN_SPREAD = 0.025, 0.015  # of the friction where the object stands, and of the sensor's gain


class FastCells:
    """The state of each table: a container's properties, and its outline and pose as a camera would track them."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self._rng, self._count = rng, count
        self._containers = containers = draw_containers(count, rng)
        self._is_round = containers.sides == spaces.OUTLINE_CORNERS
        self._outlines, self._centres = containers.corners.copy(), containers.centre_of_mass[:, :2].copy()
        self._gyration_radii = _gyration_radii(containers.corners, containers.sides)
        support = support_radius(self._gyration_radii, self._centres)
        self._support_radii = support * np.exp(SUPPORT_SPREAD * rng.standard_normal(count))
        self._gains = 1 + GAIN_SPREAD * rng.standard_normal(count)
        self._local_friction = containers.friction * (1 + SLIDING_SPREAD * rng.standard_normal(count))
        self._looks = _looks(containers.corners, containers.height)
        self._poses, self._outline_numbers = np.zeros((count, 3)), np.zeros((count, 1), np.int64)
        self._displaced = np.ones(count, bool)
        self._put_back()

    def replace(self, rows: Array, others: "FastCells") -> None:
        """Takes the other tables in place of these rows."""
        for name, values in vars(self).items():
            if isinstance(values, np.ndarray):
                values[rows] = vars(others)[name]
        for values, new in zip(self._containers, others._containers, strict=True):
            values[rows] = new

    def first_look(self) -> tuple[Observation, dict[str, Any]]:
        unmoved = np.zeros((self._count, 3))
        return self._report(self._blank(np.zeros((self._count, 5))), np.zeros(self._count, bool), unmoved)

    def can_push(self, actions: Array) -> Array:
        """(tables,), for values (tables, 5) of `ACTION_NAMES`."""
        return self._displaced | self._try(actions)[-1]

    def push(self, actions: Array) -> tuple[Observation, dict[str, Any]]:
        put_back = self._displaced.copy()
        self._put_back()
        slides, line, reach, is_reachable = self._try(actions)
        containers, observation = self._containers, self._blank(actions)
        share = np.hypot(slides.force_forward, slides.force_left)
        sliding = self._local_friction * containers.mass * GRAVITY
        acceleration = strain.bearable_acceleration(sliding * slides.first_force / BEARS).clip(max=ACCELERATION)
        too_heavy = is_reachable & (acceleration < strain.LEAST_ACCELERATION)
        topples = is_reachable & ~too_heavy & (containers.friction * share * line[:, 4] > reach)
        measured = is_reachable & ~too_heavy & ~topples

        luck = NOISE_SHARE * self._rng.standard_t(DEGREES_OF_FREEDOM, (6, self._count))
        effect, true_motion = self._move(actions, slides, luck[:2], measured)
        force, phases = self._feel(actions, slides, sliding, acceleration.clip(min=strain.LEAST_ACCELERATION), luck[2:])
        for key, values in (("effect", effect), ("force", force), ("force_phases", phases), ("line", line)):
            observation[key] = np.where(measured[:, None], values, 0)
        observation["look_before"] = self._looks.copy()
        observation["measured"] = measured.astype(np.int64)
        observation["turn_seen"] = (measured & ~self._is_round).astype(np.int64)
        observation["ending"][topples] = Ending.TOPPLED
        for cause, happened in (
            (Failure.OUT_OF_REACH, ~is_reachable),
            (Failure.TOO_HEAVY, too_heavy),
            (Failure.TOPPLED, topples),
        ):
            observation["failure"][happened] = spaces.FAILURES.index(cause)
        self._displaced = topples | ~inside(self._poses, LAYOUT.zone, spaces.ZONE_MARGIN)
        return self._report(observation, put_back, true_motion)

    def _put_back(self) -> None:
        """Stands each displaced container near home, any way round. Its outline gets a new frame."""
        rows = np.flatnonzero(self._displaced)
        yaws = self._rng.uniform(-np.pi, np.pi, len(rows))
        self._outlines[rows] = turned(self._outlines[rows], yaws[:, None])
        self._centres[rows] = turned(self._centres[rows], yaws)
        self._poses[rows] = 0
        self._poses[rows, :2] = LAYOUT.home + self._rng.uniform(-HOME_SCATTER, HOME_SCATTER, (len(rows), 2))
        self._outline_numbers[rows] += 1
        self._displaced[:] = False

    def _try(self, actions: Array) -> tuple[Slides, Array, Array, Array]:
        """Without noise: the slides, the lines, how far each centre is from tipping, and whether the arm gets there."""
        containers, direction = self._containers, np.radians(actions[:, 0])
        slides, touch, to_front = _slide_all(
            self._outlines, containers.sides, self._centres, self._support_radii, containers.finger_friction,
            direction - self._poses[:, 2], actions[:, 1].copy(), actions[:, 4].copy(),
        )  # fmt: skip
        touch = self._poses[:, :2] + turned(touch, direction)
        end = touch + turned(np.array([1.0, 0.0]), direction) * actions[:, 4:]
        height = LOWEST_TIP + actions[:, 2] * (containers.height - TIP_RADIUS - LOWEST_TIP)
        is_reachable = inside(touch, LAYOUT.workspace, -RUN_UP) & inside(end, LAYOUT.workspace, -OVERSHOOT)
        return Slides(*slides.T), np.column_stack([touch, end, height]), to_front, is_reachable

    def _move(self, actions: Array, slides: Slides, luck: Array, moves: Array) -> tuple[Array, Array]:
        """Moves those containers. Returns each push's effects, and the true values of the last three."""
        direction = np.radians(actions[:, 0])
        turn_error, aside_error = BULLET.of_motion(actions[:, 4])
        extra_turn = luck[0] * turn_error / self._gyration_radii
        turn = moves * (slides.turn + extra_turn)
        # The fingertip holds the point that it touches, which lies about one radius behind the centre.
        centre_shift = np.column_stack([slides.forward, slides.left + luck[0] * turn_error + luck[1] * aside_error])
        centres = turned(self._centres, self._poses[:, 2] - direction)
        true_shift = moves[:, None] * (centre_shift + centres - turned(centres, turn))
        slip = moves[:, None] * TRACKING * self._rng.standard_normal((self._count, 2))
        shift = true_shift + slip

        seen_turn = np.where(self._is_round, 0, turn)
        self._poses += np.column_stack([turned(shift, direction), seen_turn])
        slip = turned(slip, direction - self._poses[:, 2])
        self._centres = turned(self._centres, turn - seen_turn) - slip
        forward, left = 1000 * shift.T
        effects = np.column_stack([np.hypot(forward, left), np.degrees(seen_turn), forward, -left])
        return effects, np.column_stack([np.degrees(turn), true_shift * (1000, -1000)])

    def _feel(
        self, actions: Array, slides: Slides, sliding: Array, acceleration: Array, luck: Array
    ) -> tuple[Array, Array]:
        """The observation's `force` and `force_phases`."""
        error, speed, length = LEAST_ERROR["wrist"], actions[:, 3], actions[:, 4]
        noise = error * self._rng.standard_normal((4, self._count)) / 2
        size = self._gains * sliding * (1 + BULLET.force * luck[0])
        force = turned(np.column_stack([slides.force_forward, slides.force_left]), BULLET.force_angle * luck[1])
        forward, left = size * force.T + noise[:2]

        paces = np.array([slides.first_pace, slides.last_pace])
        steps = self._gains * self._containers.mass * acceleration * paces
        steps += luck[2:] * BULLET.of_steps(paces.sum(axis=0), steps.sum(axis=0), forward) / np.sqrt(2) + noise[2:]
        cruising = (length - APPROACH) / speed - speed / acceleration
        shows_steps = (speed / acceleration > BRIEFEST_PHASE) & (cruising > BRIEFEST_PHASE)
        phases = np.column_stack([*steps, np.zeros(self._count), acceleration]) * shows_steps[:, None]
        return np.column_stack([forward, -left, np.full(self._count, error)]), phases

    def _blank(self, actions: Array) -> Observation:
        sizes = {"effect": 4, "force": 3, "force_phases": 4, "line": 5, "look_before": self._looks.shape[1]}
        observation = {key: np.zeros((self._count, size)) for key, size in sizes.items()}
        observation |= {key: np.zeros(self._count, np.int64) for key in ("ending", "measured", "turn_seen", "failure")}
        return observation | {"action": actions, "pose_before": self._poses.copy()}

    def _report(self, observation: Observation, put_back: Array, motion: Array) -> tuple[Observation, dict[str, Any]]:
        containers = self._containers
        observation |= {
            "look": np.where(self._displaced[:, None], 0, self._looks),
            "outline": self._outlines.copy(),
            "outline_number": self._outline_numbers.copy(),
            "pose": self._poses.copy(),
        }
        info = {
            "object": np.full(self._count, spaces.CONTAINER, dtype=object),
            "failure": _FAILURE_TEXTS[observation["failure"]],
            "put_back": put_back,
            "true_rotation_deg": motion[:, 0],
            "true_forward_mm": motion[:, 1],
            "true_right_mm": motion[:, 2],
            "true_travel_mm": 1000 * observation["action"][:, 4] * observation["measured"],
            "true_mass_kg": containers.mass.copy(),
            "true_friction": containers.friction.copy(),
            "true_sliding_force_n": containers.friction * containers.mass * GRAVITY,
            "true_centre_of_mass_m": placed(self._centres, self._poses),
        }
        return observation, info


_FAILURE_TEXTS = np.array([str(failure) for failure in spaces.FAILURES], dtype=object)


def _gyration_radii(corners: Array, sides: Array) -> Array:
    """Of regular polygons, which may be stretched along one axis."""
    is_corner = np.arange(corners.shape[1]) < sides[:, None]
    mean_square = ((corners**2).sum(axis=2) * is_corner).sum(axis=1) / sides
    return np.sqrt(mean_square * (2 + np.cos(2 * np.pi / sides)) / 6)


def _looks(corners: Array, heights: Array) -> Array:
    """Each container's exact size and shape, as `LOOK_NAMES` lists them, with the same side always in front."""
    angles = np.linspace(0, np.pi, 12, endpoint=False)
    extents = np.ptp(corners @ np.array([np.cos(angles), np.sin(angles)]), axis=1)
    girth = extents.mean(axis=1)
    sizes = [extents[:, 0], extents[:, 6], heights, extents.max(axis=1), extents.min(axis=1), girth, girth, 0 * girth]
    return 1000 * np.column_stack(sizes)


_across = compiled()(spaces.across)


@compiled()
def _slide_all(
    outlines: Array, sides: Array, centres: Array, radii: Array, frictions: Array,
    directions: Array, positions: Array, lengths: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Each container's `Slides` as a row, its first touch (n, 2) in the push's axes, and its centre to its front."""
    slides = np.empty((len(outlines), SLIDE_FIELDS))
    touches = np.empty((len(outlines), 2))
    to_front = np.empty(len(outlines))
    points = np.empty((outlines.shape[1] + 1, 2))  # the centre of mass, and then the corners
    for n in range(len(outlines)):
        points[0], points[1:] = centres[n], outlines[n]
        cos, sin = np.cos(directions[n]), np.sin(directions[n])
        for i in range(sides[n] + 1):
            points[i, 0], points[i, 1] = (
                cos * points[i, 0] + sin * points[i, 1],
                cos * points[i, 1] - sin * points[i, 0],
            )
        outline = points[1 : sides[n] + 1]
        left = _across(outline[:, 1].max(), outline[:, 1].min(), positions[n], TIP_RADIUS)
        points[:, 1] -= left
        touch = first_touch(outline, TIP_RADIUS)
        points[:, 0] -= touch
        edge = nearest_edge(outline, 0.0, 0.0)
        slide(outline, edge, TIP_RADIUS, lengths[n], points[0], radii[n], frictions[n], slides[n])
        touches[n, 0], touches[n, 1] = touch, left
        to_front[n] = outline[:, 0].max() - points[0, 0]
    return slides, touches, to_front
