"""Reads an arm from a URDF file: the chain of joints from its base to its flange, and the shapes on that chain."""

import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from lxml import etree
from scipy.spatial.transform import Rotation
from urdf_parser_py import urdf
from urdf_parser_py.xml_reflection import core

from ..common.arrays import Array
from ..common.errors import InputError, require_known
from ..common.validation import read_bytes

LARGEST_URDF = 10_000_000  # bytes
TURNING = ("revolute", "continuous")
DECIMALS = 9  # of a transform, which makes right angles exact
# What stands in for values that a file leaves out. The motors are stiff, so the masses hardly show in a push.
USUAL_TORQUE, USUAL_SPEED = 300.0, 1.0  # Nm, rad/s
USUAL_MASS, USUAL_INERTIA = 2.0, 0.01  # kg, kg m²

core.on_error = lambda message: None  # it would print a line for each tag that it does not know


class Joint(NamedTuple):
    """It turns its link about z. That may not be the file's frame of the link, whose axis can lie any way."""

    name: str
    placement: Array  # (4, 4): in the link before it, at an angle of zero
    lower: float  # rad
    upper: float
    speed: float  # rad/s
    torque: float  # Nm


class RigidLink(NamedTuple):
    """One of the file's links, and where it sits on one of ours."""

    link: Any  # as the parser gives it
    number: int  # of the joint that moves it; 0 for the base
    placement: Array  # (4, 4)


class Description:
    """The base is the link that carries the first moving joint. Whatever is mounted on the flange is left out.

    Attributes:
        joints: The moving ones, from the base on.
        flange: Its pose (4, 4) in the last link. The finger runs along its z axis.
        rigid_links: All that the joints carry.
    """

    def __init__(self, file: Path, flange: str) -> None:
        self.file = file
        self._model = _parse(file)
        require_known(f"link in {file}", [flange], self._model.link_map)
        self._chain = self._chain_to(flange)
        self.joints: list[Joint] = []
        self.rigid_links: list[RigidLink] = []

        placement = np.eye(4)
        for joint in self._chain:
            self.rigid_links += self._with_attached(joint.parent, placement)
            placement = placement @ transform(joint.origin)
            if joint.type in TURNING:
                along_axis = _z_along(joint.axis or (1, 0, 0))
                self.joints.append(Joint(joint.name, (placement @ along_axis).round(DECIMALS), *_limits(joint)))
                placement = along_axis.T
        self.flange = placement.round(DECIMALS)
        self.rigid_links.append(RigidLink(self._model.link_map[flange], len(self.joints), placement))

    @property
    def colours(self) -> dict[str, Any]:
        """Of the materials that links may name."""
        return {material.name: material.color for material in self._model.materials}

    def bare_urdf(self) -> str:
        """For simulators: the chain up to the last moving link, in the file's own frames, with masses and no shapes."""
        last = max(number for number, joint in enumerate(self._chain) if joint.type in TURNING)
        bare = urdf.Robot("arm")
        bare.version = None  # Drake warns of one
        bare.add_link(urdf.Link("base", inertial=_inertial(self._model.link_map[self._chain[0].parent].inertial)))
        for number, original in enumerate(self._chain[: last + 1]):
            joint = copy(original)
            joint.parent, joint.child = bare.links[-1].name, f"link {number}"
            joint.mimic = joint.safety_controller = joint.calibration = None
            if joint.type in TURNING:
                lower, upper, speed, torque = _limits(original)
                joint.type, joint.limit = "revolute", urdf.JointLimit(torque, speed, lower, upper)
                joint.axis = joint.axis or [1, 0, 0]
            bare.add_joint(joint)
            bare.add_link(urdf.Link(joint.child, inertial=_inertial(self._model.link_map[original.child].inertial)))
        return bare.to_xml_string(addHeader=False)

    @property
    def flange_in_bare_urdf(self) -> Array:
        """Its pose (4, 4) in that file's last link."""
        last = next(joint for joint in reversed(self._chain) if joint.type in TURNING)
        pose = _z_along(last.axis or (1, 0, 0)) @ self.flange
        pose[:3, :3] = Rotation.from_matrix(pose[:3, :3]).as_matrix()  # Drake refuses a rounded one
        return pose

    def _chain_to(self, flange: str) -> list[Any]:
        chain: list[Any] = []
        link = flange
        while link in self._model.parent_map:
            name, link = self._model.parent_map[link]
            chain.insert(0, self._model.joint_map[name])
            if link not in self._model.link_map or len(chain) > len(self._model.joints):
                raise InputError(f"In {self.file}, the joint {name} does not lead back to a base.")
        moving = [joint for joint in chain if joint.type != "fixed"]
        for joint in moving:
            if joint.type not in TURNING or joint.mimic:
                raise InputError(f"In {self.file}, {joint.name} is not a revolute joint with a motor of its own.")
        if len(moving) not in (6, 7):
            raise InputError(f"In {self.file}, {len(moving)} joints move {flange}. A flange has six or seven.")
        return chain[chain.index(moving[0]) :]

    def _with_attached(self, name: str, placement: Array) -> Iterator[RigidLink]:
        """A link, and all that is fixed to it beside the chain, such as a cable guide."""
        yield RigidLink(self._model.link_map[name], len(self.joints), placement)
        for joint_name, child in self._model.child_map.get(name, []):
            joint = self._model.joint_map[joint_name]
            if joint.type == "fixed" and joint not in self._chain and child in self._model.link_map:
                yield from self._with_attached(child, placement @ transform(joint.origin))


def transform(origin: Any) -> Array:
    """(4, 4), from a URDF's `origin`, which may be missing."""
    matrix = np.eye(4)
    if origin is not None:
        matrix[:3, :3] = Rotation.from_euler("xyz", origin.rpy or (0, 0, 0)).as_matrix()
        matrix[:3, 3] = origin.xyz or (0, 0, 0)
    return matrix


def _parse(file: Path) -> Any:
    content = read_bytes(file, LARGEST_URDF)
    if b"<xacro:" in re.sub(rb"(?s)<!--.*?-->", b"", content):
        raise InputError(f"{file} is a xacro file. Expand it first: xacro {file.name} > arm.urdf")
    try:
        root = etree.fromstring(content.strip())
        etree.strip_elements(root, "transmission", "gazebo")  # we need neither, and the parser refuses many
        return urdf.Robot.from_xml_string(etree.tostring(root))
    except Exception as error:  # the parser raises plain ones
        raise InputError(f"{file} is not a valid URDF: {' '.join(str(error).split())}") from error


def _z_along(axis: Any) -> Array:
    """A turn (4, 4) that takes z to this direction."""
    if not np.any(axis):
        raise InputError("A joint's axis is 0 0 0.")
    turn = np.eye(4)
    turn[:3, :3] = Rotation.align_vectors(axis, (0, 0, 1))[0].as_matrix().round(15)
    return turn


def _limits(joint: Any) -> tuple[float, float, float, float]:
    """Many makers write an effort of 0 for one that they do not publish."""
    limit = joint.limit or urdf.JointLimit()
    lower, upper = (-2 * np.pi, 2 * np.pi) if joint.type == "continuous" else (limit.lower or 0, limit.upper or 0)
    if not lower < upper:
        raise InputError(f"The joint {joint.name} needs a limit whose lower is under its upper.")
    return lower, upper, limit.velocity or USUAL_SPEED, limit.effort or USUAL_TORQUE


def _inertial(given: Any) -> Any:
    """Some files have none, and some have moments that no body can have, which simulators refuse."""
    if given is not None and given.mass and given.inertia:
        least, middle, most = np.linalg.eigvalsh(given.inertia.to_matrix())
        if least > 0 and least + middle >= most:
            return given
    return urdf.Inertial(USUAL_MASS, urdf.Inertia(ixx=USUAL_INERTIA, iyy=USUAL_INERTIA, izz=USUAL_INERTIA))
