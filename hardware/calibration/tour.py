"""The poses in which `calibrate` shows the camera the board, and then the bare finger."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.stats import qmc

from ...envs.common.arrays import Array
from ...envs.common.errors import UnsafeMotionError
from ...envs.common.progress import progress_bar
from ...envs.robots.devices import Frame
from ..rig import Rig

# A pose is the fingertip's offset from home and its height above the table, and then turns of the last three joints.
LOWEST, HIGHEST = (-0.08, 0.0, 0.14, -0.35, -0.3, -0.5), (0.08, 0.1, 0.2, 0.35, 0.3, 0.5)
BOARD_POSES = qmc.scale(qmc.Halton(6, scramble=False).random(25)[1:], LOWEST, HIGHEST)
# The bare finger stays upright. It turns about itself, which tells a bent finger from an error of the camera's.
TIP_POSES = np.linspace((-0.08, 0.0, 0.14, 0, 0, -1.5), (0.08, 0.1, 0.18, 0, 0, 1.5), 5)
BOARD_REACH = 0.27  # m from the fingertip, for a page that is fixed along the finger
STEADYING = 0.3  # s before each picture


class Tour:
    """From the parked pose to each of `poses` and back. Making one checks the whole path, and moves nothing.

    What is fixed to the finger reaches `load_radius` from its tip.
    """

    def __init__(self, rig: Rig, poses: Array, load_radius: float = 0.0) -> None:
        self._rig = rig
        finger, layout = rig.finger, rig.layout
        across = 1 if np.mean(layout.zone[1]) >= layout.home[1] else -1  # towards the middle of the zone
        tips = poses[:, :3] * (1, across, 1) + (*layout.home, layout.table_height)
        joints = finger.robot.upright_joints(tips, finger.tool.length)
        joints[:, -3:] += poses[:, 3:]
        stops = [rig.cell.parked, *joints, rig.cell.parked]
        self._moves = [finger.swing(start, end) for start, end in pairwise(stops)]
        whole = np.vstack(self._moves)
        finger.check(whole)
        swept = finger.tips(whole)
        for ranges in layout.obstacle_ranges:
            if np.linalg.norm(swept - swept.clip(*ranges.T), axis=1).min() < load_radius:
                raise UnsafeMotionError(
                    f"The board could hit the obstacle {ranges.tolist()}. It needs {load_radius} m around the "
                    "fingertip, above home and on the way from park."
                )

    def frames(self, progress: bool) -> Iterator[Frame]:
        """Yields one at each pose, while the arm stands there. It parks after the last."""
        rig = self._rig
        *moves, way_back = self._moves
        for move in progress_bar(moves, unit="pose", wanted=progress):
            rig.finger.follow(move)
            rig.clock.sleep(STEADYING)
            yield rig.camera.capture()
        rig.finger.follow(way_back)
