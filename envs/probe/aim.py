"""Free pushes: any direction, position, height, speed and length, on an object that is tracked."""

from typing import Any

import numpy as np

from ..common.arrays import Array
from ..mechanics.polygons import first_touch, turned
from ..robots.finger import Finger
from ..robots.layout import inside
from ..robots.paths import ACCELERATION
from ..task.aim import FLANGE_CLEARANCE, PushPlan, stand_off
from ..task.look import Look
from ..task.measure import read_turn
from ..task.plan import CLEARANCE, LANE_MARGIN, OVERSHOOT, PushLine
from ..task.record import Failure, PushFailedError, PushRecord
from ..task.spaces import Observation, parameters_of
from ..task.stroke import Stroke
from . import spaces
from .clearance import clear_run_up
from .tracking import TrackedObject

NUDGE = 0.008  # m: an object that has shifted less without a reading is taken not to have turned
OUTLINE_ERROR = 0.003  # m by which smoothing can cut a corner
# Without a force sense, nothing tells how hard the finger presses.
BLIND_OVERSHOOT = 0.008  # m past the outline, by when an object that follows the finger is seen to move
BLIND_ACCELERATION = 0.5  # m/s²


class FreeAim:
    """An `Aim`. `PushEnv` describes its actions and observations."""

    action_names: tuple[str, ...] = spaces.ACTION_NAMES
    zone_margin = spaces.ZONE_MARGIN
    is_free = True

    def __init__(self, feels: bool) -> None:
        self.actions = spaces.ACTION_RANGE.copy()
        self.action_space = spaces.action_space()
        self.more_spaces = spaces.more_spaces(feels)
        self._feels = feels
        self.begin()

    def begin(self) -> None:
        self._outlines = 0
        self.lose_track()

    def lose_track(self) -> None:
        self._track: TrackedObject | None = None
        self._pose_before, self._turn_seen = np.zeros(3), False

    def parameters_of(self, action: Any) -> Array:
        return parameters_of(action, self.action_space, self.actions)

    def plan(self, parameters: Array, look: Look, finger: Finger) -> PushPlan:
        direction_deg, position, height, speed, length = parameters
        track, seen = self._follow(look), look.whole_object
        assert track and seen, "the sequence plans only for an object that it sees"
        self._pose_before = track.pose
        angle, radius = np.radians(direction_deg), finger.tool.tip_radius
        ahead = turned(track.corners, -angle)
        left = spaces.across(ahead[:, 1].max(), ahead[:, 1].min(), position, radius)
        ahead -= (0, left)
        gap = CLEARANCE + stand_off(seen)
        earliest = first_touch(ahead, radius + LANE_MARGIN)
        start = earliest - gap

        table, top = finger.layout.table_height, finger.layout.table_height + seen.shape.height
        lowest = max(finger.lowest, top + FLANGE_CLEARANCE - finger.tool.free_length)
        tip = np.append(turned(np.array([start, left]), angle), lowest + height * max(top - radius - lowest, 0))
        direction = np.array([np.cos(angle), np.sin(angle), 0])
        run_up = clear_run_up(look, tip, direction, top, radius)
        if run_up is None or top <= table:
            raise PushFailedError(Failure.NOT_SEEN_CLEAR)
        line = PushLine(
            start=tip - run_up * direction,
            direction=direction,
            contact=run_up + first_touch(ahead, radius) - start,
            earliest=0.0 if run_up else gap - OUTLINE_ERROR,  # in the camera's shadow, anything may be in the way
            overshoot=OVERSHOOT if self._feels else BLIND_OVERSHOOT,
        )
        return PushPlan(line, speed, length, ACCELERATION if self._feels else BLIND_ACCELERATION, minds_force=True)

    def measure(self, before: Look, after: Look, stroke: Stroke) -> Array:
        """The outline's motion, along and across the push. A round object's turn is given as 0."""
        turn = read_turn(before, after, stroke)
        assert self._track and after.sighting
        self._track.move(after.sighting.shape, turn)
        self._turn_seen = turn is not None
        direction = np.arctan2(*np.subtract(stroke.end, stroke.touch)[::-1])
        forward, left = 1000 * turned((self._track.pose - self._pose_before)[:2], -direction)
        return np.array([np.hypot(forward, left), np.degrees(turn or 0.0), forward, -left])

    def needs_putting_back(self, push: PushRecord) -> bool:
        """Only an object that no action could push. One that this action cannot reach stays where it is."""
        if push.failure == Failure.TOPPLED:
            return True
        seen = push.after and push.after.whole_object
        return not (seen and push.after and inside(seen.shape.centroid, push.after.layout.zone, spaces.ZONE_MARGIN))

    def observation(self, push: PushRecord, look: Look) -> Observation:
        # A toppled object keeps its outline until it is put back.
        track = self._track if push.failure == Failure.TOPPLED else self._follow(look) or self._track
        outline, line = np.zeros((spaces.OUTLINE_CORNERS, 2)), np.zeros(5)
        if track:
            outline = np.pad(track.outline, [(0, len(outline) - len(track.outline)), (0, 0)], mode="edge")
        if push.stroke and push.line:
            line = np.array([*push.stroke.touch, *push.stroke.end, push.line.start[2] - look.layout.table_height])
        pose = track.pose if track else np.zeros(3)
        observation = {
            "outline": outline,
            "outline_number": np.array([self._outlines]),
            "pose": pose.copy(),
            "pose_before": (self._pose_before if push.measured else pose).copy(),
            "turn_seen": np.int64(push.measured and self._turn_seen),
            "line": line,
            "failure": np.int64(spaces.FAILURES.index(push.failure)),
        }
        if self._feels:
            observation["force_phases"] = push.force.phases.copy() if push.force else np.zeros(4)
        return observation

    def _follow(self, look: Look) -> TrackedObject | None:
        """The track, brought up to this look. It starts anew if the object has moved unobserved."""
        seen, track = look.whole_object, self._track
        if seen is None:
            return None
        if track is None or np.linalg.norm(seen.shape.centroid - track.shape.centroid) > NUDGE + seen.depth_error:
            self._track = TrackedObject(seen.shape)
            self._outlines += 1
        elif seen.shape is not track.shape:
            track.move(seen.shape, 0.0)
        return self._track
