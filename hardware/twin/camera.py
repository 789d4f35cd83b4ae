"""Pictures of the twin. They show what the twin says is there, from where it says the camera is."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import trimesh
from PIL import Image

from ...envs.catalogue import ObjectSpec
from ...envs.cell.cell import Cell
from ...envs.robots.devices import Frame
from ...envs.robots.finger import Tool
from ...envs.sim.bodies.body import load_body
from ...envs.sim.camera import SimFrame
from ...envs.sim.render import props
from ...envs.sim.render.view import PosedProps, View
from ..calibration.board import SQUARE, SQUARES, board_image
from ..cameras.lens import distorted
from .messages import BOARD

if TYPE_CHECKING:
    from .connection import TwinConnection

BOARD_ASIDE, BOARD_BELOW = 0.03, 0.025  # m from the flange to the middle of the board's upper edge
STEEPEST_SIGHT = np.radians(30)  # for a camera that is higher than this, the board is tilted up


class Renderer:
    """Frames as the cell's lens would give them, with its distortion."""

    def __init__(self, cell: Cell, catalogue: Mapping[str, ObjectSpec]) -> None:
        self._cell, self._catalogue = cell, catalogue
        self.lens = cell.twin_camera
        self._view = View(self.lens, cell.twin_layout)
        self._rng = np.random.default_rng(0)

    def frame(self, state: dict[str, Any], time: float) -> Frame:
        if not np.array_equal(state["camera"], self._view.camera.pose):
            self._view = self._view.through(replace(self.lens, pose=np.array(state["camera"])))
        seed = int(self._rng.integers(2**62))
        frame = SimFrame(time, self._view, self._scene(state), seed, 1.0, self._cell.camera_kind)
        return distorted(frame, self.lens, self._cell.camera.distortion) if self._cell.camera.distortion else frame

    def _scene(self, state: dict[str, Any]) -> PosedProps:
        shown, poses = props.posed_arm(self._cell.robot, Tool(*state["finger"]), np.array(state["joints"]))
        if state["object"] == BOARD:
            return (*shown, self._board), np.array([*poses, poses[-1]])
        if state["pose"]:
            body = load_body(self._catalogue[state["object"]])
            return (*shown, body.prop), np.array([*poses, state["pose"]])
        return shown, poses

    @cached_property
    def _board(self) -> props.Prop:
        """In the frame of the last link: hung on the finger, and facing the camera while the arm is parked."""
        robot = self._cell.robot
        last_link = robot.link_poses(self._cell.parked)[-1]
        flange = (last_link @ robot.flange)[:3, 3]
        x, y, z = self.lens.pose[:3, 3] - flange
        facing, up = np.array([np.cos(np.arctan2(y, x)), np.sin(np.arctan2(y, x)), 0]), np.array([0, 0, 1.0])
        tilt = max(np.arctan2(z, np.hypot(x, y)) - STEEPEST_SIGHT, 0)
        right, down = np.cross(up, facing), np.sin(tilt) * facing - np.cos(tilt) * up

        width, height = SQUARE * (np.array(SQUARES) + 0.5)
        places = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        top = flange + BOARD_ASIDE * facing - BOARD_BELOW * up
        corners = [top + (u - 0.5) * width * right + (1 - v) * height * down for u, v in places]
        printed = Image.fromarray(board_image(120) // 8 * 7 + 15)  # ink is not quite black, nor paper white
        picture = trimesh.visual.TextureVisuals(uv=places, image=printed)
        board = trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=picture, process=False)
        return props.Prop.of(board.apply_transform(np.linalg.inv(last_link)))


class TwinCamera:
    """Draws the twin's state in this process."""

    def __init__(self, connection: "TwinConnection", cell: Cell, catalogue: Mapping[str, ObjectSpec]) -> None:
        self._connection, self._latency = connection, cell.camera.latency
        self._renderer = Renderer(cell, catalogue)
        lens = self._renderer.lens
        self.calibration = cell.camera.pinhole((lens.fx, lens.fy, lens.cx, lens.cy, lens.width, lens.height))

    def capture(self) -> Frame:
        state, clock = self._connection.next_state(), self._connection.clock
        exposed_at = clock.now()
        clock.sleep(self._latency)
        return self._renderer.frame(state, exposed_at)

    def close(self) -> None:
        """It holds no device."""
