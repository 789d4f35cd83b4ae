"""Loads the arm and bodies into Bullet. URDF is the only route that takes both a full inertia and many parts."""

from functools import lru_cache
from itertools import combinations_with_replacement
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from ...common.arrays import Array
from ...robots.finger import Tool
from ...robots.robot import Robot
from ..bullet import Bullet, pybullet
from .body import Body
from .support import FOOT_HEIGHT

MARGIN = 0.001  # m: Bullet grows every convex mesh by this much
PLANE_DECIMALS = 7  # a hull's triangles that agree this far lie in one plane
CORNER_DECIMALS = 5  # corners that agree this far are one


def load_arm(bullet: Bullet, robot: Robot, tool: Tool) -> int:
    """The arm, of which only the finger can collide."""
    return _load(bullet, {"model.urdf": _arm_urdf(robot, tool)}, useFixedBase=True)


def load_gantry(bullet: Bullet, start: Array, radius: float) -> int:
    """A ball, as link 2, on rails along x, y and z."""
    inertial = _inertial(1.0, np.eye(3))
    ball = _collision((0, 0, 0), f'<sphere radius="{radius}"/>')
    links = [f'<link name="{number}">{inertial}</link>' for number in range(3)]  # the base, and two carriages
    links.append(f'<link name="3">{inertial}{ball}</link>')
    joints = [
        f'<joint name="{axis}" type="prismatic"><parent link="{number}"/><child link="{number + 1}"/>'
        f'<axis xyz="{axis}"/><limit lower="-2" upper="2" effort="500" velocity="1"/></joint>'
        for number, axis in enumerate(("1 0 0", "0 1 0", "0 0 1"))
    ]
    urdf = f'<robot name="gantry">{"".join(links + joints)}</robot>'
    return _load(bullet, {"model.urdf": urdf}, useFixedBase=True, basePosition=start)


def load_rigid(bullet: Bullet, body: Body, mass: float, centre_of_mass: Array, feet: Array) -> int:
    """A body whose Bullet frame is at its centre of mass, along its own axes. `feet` are (n, 2)."""
    files = dict(_part_files(body))
    shapes = [_collision(-centre_of_mass, f'<mesh filename="{name}"/>') for name in files]
    if not body.parts:
        shapes.append(_collision(-centre_of_mass, f'<sphere radius="{body.half_height}"/>'))
    for foot in feet:
        place = np.append(foot, body.foot_radius - body.half_height) - centre_of_mass
        shapes.append(_collision(place, f'<sphere radius="{body.foot_radius}"/>'))
    inertial = _inertial(mass, mass * body.inertia)
    files["model.urdf"] = f'<robot name="body"><link name="body">{inertial}{"".join(shapes)}</link></robot>'
    return _load(bullet, files)


def _load(bullet: Bullet, files: dict[str, str], **options: object) -> int:
    """Loads "model.urdf" from among texts by file name, and returns Bullet's id for it."""
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_IGNORE_VISUAL_SHAPES
        return bullet.loadURDF(str(Path(folder, "model.urdf")), flags=flags, **options)


def _inertial(mass: float, inertia: Array) -> str:
    entries = []
    for row, column in combinations_with_replacement(range(3), 2):
        name = "i" + "xyz"[row] + "xyz"[column]
        entries.append(f'{name}="{inertia[row, column]}"')
    return f'<inertial><mass value="{mass}"/><inertia {" ".join(entries)}/></inertial>'


def _collision(place: Array | tuple[float, ...], geometry: str, rpy: Array | tuple[float, ...] = (0, 0, 0)) -> str:
    origin = '<origin xyz="{} {} {}" rpy="{} {} {}"/>'.format(*place, *rpy)
    return f"<collision>{origin}<geometry>{geometry}</geometry></collision>"


@lru_cache(maxsize=32)
def _arm_urdf(robot: Robot, tool: Tool) -> str:
    """The bare arm, with the finger's tip and shaft on its last link."""
    root = ElementTree.XML(robot.description.bare_urdf())
    flange = robot.description.flange_in_bare_urdf
    root_place, (x, y, z) = flange[:3, 3], flange[:3, 2]
    along_finger = (0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x) if x or y else 0)
    ball = _collision(root_place + tool.length * flange[:3, 2], f'<sphere radius="{tool.tip_radius}"/>')
    capsule = f'<capsule radius="{tool.shaft_radius}" length="{tool.length}"/>'
    shaft = _collision(root_place + tool.length / 2 * flange[:3, 2], capsule, along_finger)
    root.findall("link")[-1].extend([ElementTree.XML(ball), ElementTree.XML(shaft)])
    return ElementTree.tostring(root, encoding="unicode")


@lru_cache(maxsize=512)
def _part_files(body: Body) -> dict[str, str]:
    """The text of an OBJ for each convex part, by file name."""
    files = {}
    for index, corners in enumerate(body.parts):
        shrunk = _shrunk(corners, lowest=FOOT_HEIGHT - body.half_height)
        if shrunk is None:
            continue
        lines = [f"v {x} {y} {z}" for x, y, z in shrunk]
        lines += [f"f {a} {b} {c}" for a, b, c in ConvexHull(shrunk).simplices + 1]
        files[f"part{index}.obj"] = "\n".join(lines)
    return files


def _shrunk(corners: Array, lowest: float) -> Array | None:
    """A convex part's corners, cut off below z = `lowest`, and shrunk so that with Bullet's margin it is true to size.

    Returns None for a part whose centre is cut off.
    """
    floor = (0, 0, -1, lowest)
    planes = np.vstack([ConvexHull(corners).equations, floor])  # outward normals and offsets
    centre = corners.mean(axis=0)
    to_nearest_plane = -(planes[:, :3] @ centre + planes[:, 3]).max()
    if to_nearest_plane <= 0:
        return None
    planes[:, 3] += min(MARGIN, to_nearest_plane / 2)
    planes = np.unique(planes.round(PLANE_DECIMALS), axis=0)
    shrunk = HalfspaceIntersection(planes, centre, qhull_options="QJ").intersections
    return np.unique(shrunk.round(CORNER_DECIMALS), axis=0)
