"""Which objects the simulated cell can push, and where it sets a wide one down."""

from dataclasses import replace

import numpy as np

from ..common.errors import InputError
from ..perception.segmentation.watched import TALLEST
from ..robots.layout import Layout
from ..task.aim import FLANGE_CLEARANCE
from ..task.settings import PushSettings
from .bodies.body import Body

# Sizes are in metres.
TOP_MARGIN = 0.01  # under the height at which perception takes a thing for a fixture
SMALLEST = 0.025  # in any direction: below it, the camera cannot tell an object from the table
WIDEST = 0.35  # across the table: above it, the finger cannot get round an object
OVER_WAVES = 0.016  # for each unit of a stereo camera's noise: what is lower is lost among the waves in its table
ROOM_AT_HOME = 0.15  # radius: a wider object would reach out of the watched area or the workspace
INWARDS = 0.4  # m towards the base, for each metre of radius beyond that


def layout_for(body: Body, usual: Layout) -> Layout:
    """Moves home for a wide object, as a person would: towards the base, and across towards the zone's middle."""
    radius = np.linalg.norm(body.outline[:, :2], axis=1).max()
    to_middle = np.sign(np.mean(usual.zone[1]) - usual.home[1])
    roomier = np.array([-INWARDS * np.sign(usual.home[0]), to_middle])
    x, y = usual.home + max(radius - ROOM_AT_HOME, 0) * roomier
    return replace(usual, home=(float(x), float(y)))


def require_above_waves(body: Body, noise: float) -> None:
    height = np.ptp(body.prop.corners[:, 2])
    if height < OVER_WAVES * noise:
        raise InputError(
            f"It stands {1000 * height:.0f} mm high, but with noise={noise:g} the stereo camera cannot tell anything "
            f"under {1000 * OVER_WAVES * noise:.0f} mm from the table. Lower the noise, or use the Kinect."
        )


def require_pushable(body: Body, push: PushSettings) -> None:
    size = np.ptp(body.prop.corners[:, :3], axis=0).round(5)  # so that an object made to a limit is inside it
    width, height = size[:2].max(), size[2]
    under_flange = (push.finger_length - FLANGE_CLEARANCE) / (1 - push.height)
    tallest = min(under_flange, TALLEST - TOP_MARGIN) + 1e-9
    stands = "It stands {:.0f} × {:.0f} mm and {:.0f} mm high".format(*1000 * size)
    if min(width, height) < SMALLEST:
        fault = "small" if width < SMALLEST else "flat"
        raise InputError(
            f"{stands}, which is too {fault} to push: the least is {1000 * SMALLEST:.0f} mm. Check its scale, or "
            "stand it on another side with the key up."
        )
    if height > tallest or width > WIDEST:
        raise InputError(
            f"{stands}, which is too large to push: the most is {1000 * WIDEST:.0f} mm across and "
            f"{1000 * tallest:.0f} mm high. Check its scale, or lay it on another side with the key up."
        )
