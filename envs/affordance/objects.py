"""The objects that are pushed, and how. The paper gives no sizes or masses, so these are ours."""

from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array

# Where a named push meets the side: across its width from -1 to 1, and up its height from 0 to 1.
PLACES = {"top": (0, 0.85), "bottom": (0, 0.15), "left": (-0.7, 0.5), "centre": (0, 0.5), "right": (0.7, 0.5)}
RANDOM = "random"  # a push from any side that faces the camera, at any place
ACROSS = ("left", "centre", "right")
DOWN = ("top", "centre", "bottom")
ACROSS_AND_DOWN = ("top", "bottom", "left", "centre", "right")

TIP_RADIUS = 0.008  # m
PUSH_LENGTH = 0.06  # m after the fingertip touches

VARIED_SHAPES = 120
PUSHES_ON_EACH = 10
FAMILIES = ("box", "box", "cylinder", "bottle", "prism", "tub")  # taken in turn
SMALLEST = (0.08, 0.04, 0.035)  # m: width, depth and height
LARGEST = (0.22, 0.13, 0.22)
MASSES = (0.1, 0.8)  # kg
ROUND = 32  # sides of a round object


@dataclass(frozen=True, eq=False)
class PushSeries:
    """A convex object in one pose, and the pushes that are made on it."""

    name: str
    pose: str
    corners: Array  # (n, 3) in metres, as it stands, with its width along x
    mass: float  # kg
    places: tuple[str, ...]  # for each push, one of PLACES or RANDOM


def paper_series() -> list[PushSeries]:
    """The 120 pushes of the paper's Table I."""
    bottle = _revolved([(0.03, 0), (0.033, 0.01), (0.033, 0.11), (0.02, 0.165)], ROUND)
    lying_bottle = bottle[:, ::-1]
    return [
        PushSeries("cookie pack", "flat", _box(0.21, 0.075, 0.04), 0.25, ACROSS * 6),
        PushSeries("book", "flat", _box(0.21, 0.14, 0.035), 0.55, ACROSS * 6),
        PushSeries("yoghurt bottle", "flat", lying_bottle, 0.35, ACROSS * 3),
        PushSeries("yoghurt bottle", "upright", bottle, 0.35, DOWN * 3),
        *_box_in_three_poses("marshmallow box", long=0.19, wide=0.14, thick=0.045, mass=0.2),
        *_box_in_three_poses("biscuit box", long=0.22, wide=0.125, thick=0.04, mass=0.3),
    ]


def varied_series(rng: np.random.Generator) -> list[PushSeries]:
    """Ten times as many, on boxes, cylinders, bottles, prisms and oval tubs of random sizes."""
    series = []
    for number in range(VARIED_SHAPES):
        family = FAMILIES[number % len(FAMILIES)]
        corners = _random_shape(family, rng)
        mass = rng.uniform(*MASSES)
        series.append(PushSeries(f"{family} {number}", "upright", corners, mass, (RANDOM,) * PUSHES_ON_EACH))
    return series


def _box_in_three_poses(name: str, long: float, wide: float, thick: float, mass: float) -> list[PushSeries]:
    return [
        PushSeries(name, "flat", _box(long, wide, thick), mass, ACROSS * 3),
        PushSeries(name, "sideways", _box(long, thick, wide), mass, ACROSS_AND_DOWN * 3),
        PushSeries(name, "upright", _box(wide, thick, long), mass, DOWN * 3),
    ]


def _random_shape(family: str, rng: np.random.Generator) -> Array:
    width, depth, height = np.exp(rng.uniform(np.log(SMALLEST), np.log(LARGEST)))
    prism_sides = int(rng.choice([3, 5, 6]))
    straight = [(0.5, 0.0), (0.5, 1.0)]
    shapes = {
        "box": _box(width, depth, height),
        "cylinder": _revolved(straight, ROUND) * (depth, depth, height),
        "bottle": _revolved([(0.5, 0), (0.5, 0.65), (0.2, 1)], ROUND) * (depth, depth, max(height, 1.5 * depth)),
        "prism": _revolved(straight, prism_sides) * (width, 1.2 * depth, height),
        "tub": _revolved([(0.44, 0), (0.5, 1)], ROUND) * (width, depth, height),
    }
    return shapes[family]


def _box(*size: float) -> Array:
    unit_cube = np.array(list(np.ndindex(2, 2, 2)))
    return unit_cube * np.array(size)


def _revolved(profile: list[tuple[float, float]], sides: int) -> Array:
    """The corners of a solid of revolution about z, through (radius, height) points."""
    angles = 2 * np.pi * np.arange(sides) / sides
    return np.array([(radius * np.cos(angle), radius * np.sin(angle), z) for radius, z in profile for angle in angles])
