"""Writes a first cell file for an arm and a camera, for a lab to measure and correct."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import tomlkit

from ..common.errors import InputError, require_known
from ..robots.camera import KINECT
from ..robots.finger import Tool
from ..robots.layout import Layout
from ..robots.reach import fitted_layout
from ..robots.robot import Robot
from ..task.settings import PushSettings
from .cell import FORMAT_VERSION, TWIN_NAMESPACE, USUAL_PORT
from .tables import IN_PROCESS, Ros2Table


class CameraModel(NamedTuple):
    driver: str
    kind: str
    resolution: tuple[int, int]
    field_of_view: float  # degrees across the colour picture


CAMERAS = {
    "kinect": CameraModel("kinect", "kinect", (640, 480), 62.7),
    "realsense": CameraModel("realsense", "stereo", (640, 480), 55.0),
    "stereo": CameraModel("ros2", "stereo", (1280, 720), 70.0),
}
LBR_JOINTS = [f"lbr_A{number}" for number in range(1, 8)]  # as lbr_fri_ros2_stack names them
FIRST_SPEED = 0.1  # m/s, until a lab trusts its cell


def first_cell_file(
    arm: dict[str, str],
    robot: Robot,
    camera: str,
    link: str | None,
    twin: bool,
    position: tuple[float, float, float] | None,
    resolution: tuple[int, int] | None,
) -> str:
    """Its text. `arm` has the keys that name `robot`, and `link` is `lcm`, `ros2`, or None for the usual one."""
    require_known("camera", [camera], CAMERAS)
    is_iiwa = arm.get("model", "").startswith("iiwa")
    if link == "lcm" and not (is_iiwa or twin):
        raise InputError("Only an iiwa speaks LCM. Choose ros2.")
    on_ros = link == "ros2" or (link is None and not twin)
    usual = PushSettings()
    layout, shift = fitted_layout(robot, Tool(usual.finger_length, usual.tip_radius))
    position = position or tuple((KINECT.pose[:3, 3] + (shift, 0, 0)).round(3).tolist())
    if position[1] > 0:
        layout = _mirrored(layout)
    model = CAMERAS[camera]

    document = tomlkit.document()
    document.add(tomlkit.comment("A pushsense cell. Lengths are metres in the arm's base frame. Measure your own."))
    document["format"] = FORMAT_VERSION
    lab_url = f"udpm://239.255.76.67:{USUAL_PORT}?ttl=0"
    document["arm"] = arm | ({"driver": "ros2"} if on_ros else {"url": IN_PROCESS if twin else lab_url})
    document["tool"] = {
        "length": _remarked(usual.finger_length, "from the flange to the centre of the ball"),
        "tip_radius": usual.tip_radius,
    }
    document["camera"] = {
        "driver": "twin" if twin else model.driver,
        "kind": model.kind,
        "resolution": list(resolution or model.resolution),
        "field_of_view": _remarked(model.field_of_view, "degrees across; `calibrate` keeps the true lens"),
        "position": _remarked(list(position), "as planned; `calibrate` measures the pose"),
    }
    document["table"] = {"height": _remarked(0.0, "to within 3 cm")}
    x, y = layout.workspace
    places = {"x": x, "y": y, "home": layout.home, "park": layout.park, "zone": layout.zone, "watched": layout.watched}
    document["workspace"] = {name: np.array(place).tolist() for name, place in places.items()}
    document["workspace"]["obstacles"] = _remarked([], "boxes, as in [{x = [0.9, 1], y = [-1, 1], z = [0, 2]}]")
    if on_ros or (model.driver == "ros2" and not twin):
        document["ros2"] = _topics(robot, is_iiwa, twin)
    if not twin:
        document["limits"] = {"travel_speed": _remarked(FIRST_SPEED, "m/s; at most 0.25")}
    elif on_ros:
        document["limits"] = {"camera_timeout": _remarked(2, "s: the twin takes time to draw")}
    return tomlkit.dumps(document)


def _topics(robot: Robot, is_iiwa: bool, twin: bool) -> dict[str, Any]:
    usual = Ros2Table()
    root = "" if twin else "/"  # a lab's camera is seldom in its arm's namespace
    wrench = "force_torque_broadcaster/wrench" if twin or is_iiwa else ""
    return {
        "namespace": TWIN_NAMESPACE if twin else "/lbr" if is_iiwa else "",
        "controller": usual.controller,
        "joint_names": LBR_JOINTS if is_iiwa else list(robot.joint_names),
        "wrench": _remarked(wrench, "empty if there is no force sensor"),
        "colour": root + usual.colour,
        "depth": root + usual.depth,
        "camera_info": root + usual.camera_info,
        "use_sim_time": twin,
    }


def _mirrored(layout: Layout) -> Layout:
    """Pushes go away from the camera, so objects start on its side, and it watches farther on the other."""
    (x, y), (watched_x, (low, high)) = layout.home, layout.watched
    return replace(layout, home=(x, -y), watched=(watched_x, (-high, -low)))


def _remarked(value: Any, remark: str) -> Any:
    return tomlkit.item(value).comment(remark)
