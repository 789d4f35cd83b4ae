"""Pushes that a lab's motion capture tracked, and the outlines of their objects. docs/formats.md has the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from ..common.validation import require_between
from ..mechanics.polygons import first_touch, moments, turned, without_repeats
from ..mechanics.tracked_push import TrackedPush
from .csv_file import CsvFile, first_marked_cell
from .log_file import object_names, read_renamed
from .push_log import PushLog

POSES = [f"obj_{name}" for when in "01" for name in (f"x{when}_mm", f"y{when}_mm", f"theta{when}_deg")]
TIPS = [f"tip_{axis}{when}_mm" for when in "01" for axis in "xy"]
FORCES = ["force_forward_n", "force_right_n"]
ACTION_NAMES = ("direction_deg", "left_mm", "length_mm")
MOTION_NAMES = ("rotation_deg", "forward_mm", "right_mm")

MOST_CORNERS = 5000
SMALLEST, LARGEST = 0.005, 2.0  # m across an outline
TRACKING_ERROR = 0.002  # m: a gap between tip and outline that is no gap
LEAST_LENGTH = 0.001  # m
FORCE_ERROR = 0.02  # N, of a wrist sensor
NO_TOUCH = "the tip did not push the outline"
NOT_TRACKED = "not tracked"


@dataclass(frozen=True, eq=False, repr=False)
class TrackedLog(PushLog):
    """A `PushLog` of tracked pushes, as `read_tracked` gives it.

    Actions and effects are about the centroid of the outline as it stood before each push. An action is the line's
    direction, its distance to the left of that centroid, and how far the tip went after it touched.

    Attributes:
        outlines: By object: (corners, 2), anticlockwise, in metres in its own frame.
    """

    outlines: Mapping[str, Array] = field(default_factory=dict)

    def pushes_on(self, name: str) -> list[TrackedPush]:
        """Those with a reading, in a frame at the outline's centroid."""
        own = self[(self.objects == name) & self.measured]
        outline = centred(self.outlines[name])
        rows = zip(own.actions, own.effects, strict=True)
        return [as_tracked(outline, self.settings["tip_radius_m"], action, effect) for action, effect in rows]

    @classmethod
    def join(cls, logs: Sequence[PushLog]) -> PushLog:
        """As `PushLog.join`, for tracked logs. An object's outline is that of the first log that has it."""
        tracked = [log for log in logs if isinstance(log, TrackedLog)]
        outlines = {name: outline for log in reversed(tracked) for name, outline in log.outlines.items()}
        return replace(super().join(logs), outlines=outlines)  # type: ignore[call-arg]

    def renamed(self, names: Mapping[Any, Any]) -> "TrackedLog":
        """As `PushLog.renamed`. A class of several objects gets the outline of the first."""
        log = super().renamed(names)
        outlines = {new: self.outlines[old] for old, new in zip(self.objects[::-1], log.objects[::-1], strict=True)}
        return replace(self, objects=log.objects, outlines=outlines)


def centred(outline: Array) -> Array:
    return outline - moments(outline).centroid


def as_tracked(outline: Array, tip_radius: float, action: Array, effects: Array) -> TrackedPush:
    """One row of such a log. `action` and `effects` may also be (n, 1, columns), for several rows at once."""
    direction_deg, left_mm, length_mm = np.moveaxis(action, -1, 0)
    direction, left, length = np.radians(direction_deg), left_mm / 1000, length_mm / 1000
    rotation_deg, forward_mm, right_mm, *force = np.moveaxis(effects, -1, 0)
    is_felt = bool(force) and not np.isnan(force).any()
    return TrackedPush(
        outline=outline,
        on_line=turned(np.stack([np.zeros_like(left), left], axis=-1), direction),
        direction=direction,
        length=length,
        tip_radius=tip_radius,
        shift=turned(np.stack([forward_mm, -right_mm], axis=-1) / 1000, direction),
        turn=np.radians(rotation_deg),
        force=np.array([*force, np.full_like(force[0], FORCE_ERROR)]) if is_felt else None,
    )


def read_tracked(
    pushes: str | Path, outlines: str | Path, tip_radius: float, columns: Mapping[str, str] | None = None
) -> TrackedLog:
    """Reads two CSV files, with the same care for their spelling as `PushLog.read`.

    A push with an empty cell, or whose tip does not reach the outline, has no reading, and its `failure` says so.

    Args:
        pushes: Has `object`, the pose before and after (`obj_x0_mm`, `obj_y0_mm`, `obj_theta0_deg`, and the same with
            1), the tip's centre likewise (`tip_x0_mm`, …), and optionally `force_forward_n` and `force_right_n`.
        outlines: Has `object`, `x_mm` and `y_mm`: the corners in order, either way round, in the object's frame.
        tip_radius: In metres.
        columns: Maps the names in `pushes` to those.

    Raises:
        InputError: A column or an outline is missing, a cell cannot be used, or the units do not agree.
    """
    require_between("tip_radius", tip_radius, 0, 0.05, "m")
    file = read_renamed(Path(pushes), columns or {})
    force_columns = FORCES if set(FORCES) & set(file.columns) else []
    _require_columns(file, POSES + TIPS + force_columns)
    numbers = file.numbers(POSES + TIPS + force_columns)
    if np.isnan(numbers[:, len(POSES + TIPS) :]).all():  # empty columns of force are none
        numbers, force_columns = numbers[:, : len(POSES + TIPS)], []
    objects, polygons = object_names(file), _read_outlines(Path(outlines))
    for row in np.flatnonzero(~np.isin(objects, list(polygons)))[:1]:
        raise file.error(
            row, "object", f"{outlines} has no outline of {objects[row]!r}. It has: {', '.join(polygons)}."
        )

    actions, effects = np.zeros((len(objects), 3)), np.full((len(objects), 3 + len(force_columns)), np.nan)
    failures = np.full(len(objects), NOT_TRACKED, dtype=object)
    centroids = {name: moments(polygon).centroid for name, polygon in polygons.items()}
    for row in np.flatnonzero(~np.isnan(numbers).any(axis=1)):
        name = objects[row]
        measured = _measure(polygons[name], centroids[name], tip_radius, numbers[row, : len(POSES + TIPS)])
        failures[row] = NO_TOUCH if measured is None else ""
        if measured is not None:
            actions[row], effects[row] = measured[:3], np.append(measured[3:], numbers[row, len(POSES + TIPS) :])
    _require_touches(file, objects, failures)
    actions[failures != ""] = np.median(actions[failures == ""], axis=0)  # so that these do not stretch the range

    extra = {name: file.texts(name) for name in file.columns if name not in ("object", *POSES, *TIPS, *FORCES)}
    effect_names, settings = (*MOTION_NAMES, *force_columns), {"tip_radius_m": tip_radius}
    extra["failure"] = failures
    return TrackedLog(objects, actions, effects, ACTION_NAMES, effect_names, extra, settings, outlines=polygons)


def _measure(outline: Array, centroid: Array, tip_radius: float, row: Array) -> Array | None:
    """The action and the motion (6,), or None if the tip did not push the outline."""
    (start, end), poses = row[6:].reshape(2, 2) / 1000, row[:6].reshape(2, 3)
    places, yaws = poses[:, :2] / 1000, np.radians(poses[:, 2])
    travel, direction = np.linalg.norm(end - start), np.arctan2(*(end - start)[::-1])

    def in_push_frame(points: Array, when: int) -> Array:
        return turned(turned(points, yaws[when]) + places[when] - start, -direction)

    touch, last_touch = (first_touch(in_push_frame(outline, when), tip_radius) for when in (0, 1))
    # An error of tracking leaves the same gap before and after, where a run-up leaves one only before.
    length = travel - touch + np.clip(last_touch - travel, -TRACKING_ERROR, TRACKING_ERROR)
    if not LEAST_LENGTH < length < 2 * travel + TRACKING_ERROR:
        return None
    before, after = in_push_frame(centroid, 0), in_push_frame(centroid, 1)
    forward, left = 1000 * (after - before)
    direction_deg, rotation_deg = (np.degrees([direction - yaws[0], yaws[1] - yaws[0]]) + 180) % 360 - 180
    return np.array([direction_deg, -1000 * before[1], 1000 * length, rotation_deg, forward, -left])


def _read_outlines(path: Path) -> dict[str, Array]:
    file = read_renamed(path, {})
    _require_columns(file, ["x_mm", "y_mm"])
    corners, objects = file.numbers(["x_mm", "y_mm"]) / 1000, object_names(file)
    if np.isnan(corners).any():
        row, column = first_marked_cell(np.isnan(corners))
        raise file.error(row, ("x_mm", "y_mm")[column], "the cell is empty, and every corner needs both.")
    outlines = {}
    for name in dict.fromkeys(objects):
        rows = np.flatnonzero(objects == name)
        outline = without_repeats(corners[rows])
        if problem := _problem_of(outline):
            raise file.error(rows[0], "object", f"the outline of {name!r} {problem}")
        outlines[name] = outline if moments(outline).area > 0 else outline[::-1].copy()
    return outlines


def _problem_of(outline: Array) -> str:
    if not 3 <= len(outline) <= MOST_CORNERS:
        return f"needs 3 to {MOST_CORNERS} different corners."
    if not SMALLEST <= np.ptp(outline, axis=0).max() <= LARGEST:
        return f"is {1000 * np.ptp(outline, axis=0).max():g} mm across. Check that it is in millimetres."
    edges = (np.roll(outline, -1, axis=0) - outline) @ (1, 1j)
    whole_turns = np.angle(edges / np.roll(edges, 1)).sum() / (2 * np.pi)
    is_flat = np.linalg.matrix_rank(outline - outline[0]) < 2
    return (
        "crosses itself or has no area. List its corners in order." if is_flat or round(abs(whole_turns)) != 1 else ""
    )


def _require_columns(file: CsvFile, names: list[str]) -> None:
    if missing := [name for name in names if name not in file.columns]:
        raise InputError(f"{file.path} lacks the columns {', '.join(missing)}. It has: {', '.join(file.columns)}.")


def _require_touches(file: CsvFile, objects: Array, failures: Array) -> None:
    for name in dict.fromkeys(objects):
        own = failures[objects == name]
        if (own == "").sum() <= (own == NO_TOUCH).sum():
            raise InputError(
                f"{file.path}: {(own != '').sum()} of {len(own)} pushes on {name!r} have empty cells or do not meet "
                "its outline. Check that places are in millimetres and angles in degrees, and the outline's frame."
            )
