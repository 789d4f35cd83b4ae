"""A real arm and RGB-D camera behind the push task. None of it has run on a physical arm or camera."""

from ..envs.cell.cell import Cell
from ..envs.robots.devices import Arm, Camera, Frame
from .calibration.procedure import Calibration, calibrate
from .cameras.stream import StoredFrame
from .checks import Finding, check_arm, check_cell
from .env import HardwareEnv
from .force import WristSensor
from .frames import measure_again
from .recording import collect

__all__ = [
    "Arm",
    "Calibration",
    "Camera",
    "Cell",
    "Finding",
    "Frame",
    "HardwareEnv",
    "StoredFrame",
    "WristSensor",
    "calibrate",
    "check_arm",
    "check_cell",
    "collect",
    "measure_again",
]
