"""Where an arm can work, and a layout that suits it."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, UnsafeMotionError
from .clearance import clearance_of
from .finger import Tool
from .layout import LOWEST_PARK, Layout
from .robot import Robot

PUSH_HEIGHTS = (0.015, 0.2)  # m above the table: of a low push, and of the way to it over a tall object
RUN_UP = 0.1  # m from an object's centre, at which the finger may come down or end
SHIFTS = 0.02 * np.array(sorted(range(-20, 31), key=abs))  # m along x, the nearest first
ENOUGH = 0.85  # of the places around the zone. The corners are seldom needed


def reachable(robot: Robot, tool: Tool, layout: Layout, tips: Array) -> Array:
    """Whether the arm can hold its finger upright at each place (n, 3), inside its limits and clear of everything."""
    body = clearance_of(robot, tool.length, tool.tip_radius)
    able = np.ones(len(tips), bool)
    for number, angles in enumerate(robot.upright_joints(tips, tool.length)):
        try:
            robot.check(angles[None])
            body.check(angles[None], float(layout.table_height), layout.obstacle_ranges)
        except UnsafeMotionError:
            able[number] = False
    return able


def can_push_at(robot: Robot, tool: Tool, layout: Layout, places: Array) -> Array:
    """Whether the finger can come down at each place (n, 2) on the table."""
    levels = [np.insert(places, 2, layout.table_height + height, axis=1) for height in PUSH_HEIGHTS]
    return np.all([reachable(robot, tool, layout, tips) for tips in levels], axis=0)


@lru_cache(maxsize=32)
def fitted_layout(robot: Robot, tool: Tool) -> tuple[Layout, float]:
    """The usual layout, moved along x as little as this arm needs, and by how many metres that is."""
    best, best_share = None, 0.0
    for shift in SHIFTS.round(2).tolist():
        layout = _with_park(robot, tool, Layout().shifted(shift))
        if layout is None:
            continue
        xs, ys = (np.linspace(low - RUN_UP, high + RUN_UP, 7) for low, high in layout.zone)
        share = can_push_at(robot, tool, layout, np.array(list(product(xs, ys)))).mean()
        if share > best_share:
            best, best_share = (layout, shift), share
        if share >= ENOUGH:
            break
    if best is None:
        raise InputError(f"{robot.name} cannot hold a finger of {tool.length} m upright over a table at its base.")
    return best


def _with_park(robot: Robot, tool: Tool, layout: Layout) -> Layout | None:
    x, y, height = layout.park
    parks = np.array([(x, y, height), (x, y, LOWEST_PARK), (x - 0.1, y, LOWEST_PARK)]).round(3)
    able = reachable(robot, tool, layout, parks)
    return replace(layout, park=tuple(parks[able.argmax()].tolist())) if able.any() else None
