"""From a catalogue entry to a rigid body: collision shape, support points, inertia and looks."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import QhullError

from ...catalogue import ObjectSpec
from ...common.arrays import Array
from ...common.errors import InputError
from ..render.props import Prop
from .collision import convex_parts, fit_sphere, hull_corners
from .mesh_file import read_mesh
from .resting import flatten_base, resting_transform
from .rolling_spheres import RollingSpheres
from .support import FOOT_RADIUS, support_points

FINGER_FRICTION = 0.5  # between the finger and any body
BALL_OUTLINE_SCALE = 1.02  # a faceted ball lies inside the true one, and its outline must not


@dataclass(frozen=True, eq=False)
class Body:
    """An object as the simulator takes it: in metres, in a frame at the centre of its bounding box as it stands."""

    spec: ObjectSpec
    prop: Prop  # how it is drawn
    parts: list[Array]  # the corners of each convex part; none for a sphere
    outline: Array  # the corners of the whole hull
    feet: Array  # (n, 2): the x and y of the spheres that it stands or rolls on
    foot_radius: float
    rolls: bool  # a ball, or lying on a round side
    half_height: float
    centre_of_mass: Array  # (3,)
    inertia: Array  # (3, 3) about the centre of mass, per kilogram
    body_from_mesh: Array  # (4, 4), after scaling

    @cached_property
    def least_inertia(self) -> float:
        """The least principal moment per kilogram. It bounds the torque that resists rolling without reversing it."""
        return float(np.linalg.eigvalsh(self.inertia)[0])


class _Geometry(NamedTuple):
    """The fields of a `Body` that depend on its kind of collision shape, and the solid that its mass fills."""

    solid: trimesh.Trimesh
    parts: list[Array]
    outline: Array
    wheels: Array | None  # the feet of what rolls
    foot_radius: float
    half_height: float
    body_from_mesh: Array


def load_body(spec: ObjectSpec) -> Body:
    """Builds the body that a catalogue entry describes. It is cached until the mesh file changes.

    Args:
        spec: The entry.

    Returns:
        The body, as it stands on the table.

    Raises:
        InputError: If the mesh cannot be read, is flat or too large, or cannot stand as the entry says.
    """
    try:
        return _load_body(spec, Path(spec.mesh).stat().st_mtime_ns)
    except QhullError as error:
        raise InputError(f'{spec.mesh} has a part without thickness. Leave out collision = "parts".') from error


@lru_cache(maxsize=512)
def _load_body(spec: ObjectSpec, _version_of_file: int) -> Body:
    mesh = read_mesh(Path(spec.mesh), spec.scale)
    given_centre = spec.centre_of_mass_in_metres
    if given_centre is not None and not (abs(given_centre - mesh.bounds.mean(axis=0)) < mesh.extents / 2).all():
        raise InputError("centre_of_mass lies outside the mesh. Give it in the mesh's own frame and units.")

    centre, radius, is_ball = fit_sphere(mesh)
    if spec.collision == "sphere" or (spec.collision == "auto" and is_ball):
        geometry = _place_as_sphere(mesh, centre, radius)
    else:
        geometry = _place_as_convex_parts(mesh, spec)

    centre_of_mass = geometry.solid.center_mass
    if given_centre is not None:
        centre_of_mass = geometry.body_from_mesh[:3] @ np.append(given_centre, 1)
    rolls = geometry.wheels is not None
    feet = support_points(mesh.vertices, centre_of_mass) if geometry.wheels is None else geometry.wheels
    return Body(
        spec,
        Prop.of(mesh),
        geometry.parts,
        geometry.outline,
        feet,
        geometry.foot_radius,
        rolls,
        float(geometry.half_height),
        centre_of_mass,
        inertia=geometry.solid.moment_inertia / geometry.solid.mass,
        body_from_mesh=geometry.body_from_mesh,
    )


def _place_as_sphere(mesh: trimesh.Trimesh, centre: Array, radius: float) -> _Geometry:
    """Moves the mesh into the body's frame."""
    body_from_mesh = trimesh.transformations.translation_matrix(-centre)
    mesh.apply_transform(body_from_mesh)
    solid = trimesh.primitives.Sphere(radius, subdivisions=2)
    return _Geometry(
        solid,
        parts=[],
        outline=BALL_OUTLINE_SCALE * solid.vertices,
        wheels=np.empty((0, 2)),
        foot_radius=radius,
        half_height=radius,
        body_from_mesh=body_from_mesh,
    )


def _place_as_convex_parts(mesh: trimesh.Trimesh, spec: ObjectSpec) -> _Geometry:
    """Stands the mesh on the table, and moves it into the body's frame."""
    body_from_mesh = resting_transform(mesh, spec)
    mesh.apply_transform(body_from_mesh)
    spheres = RollingSpheres.of(mesh) if spec.collision == "auto" else None
    if spheres is None:
        flatten_base(mesh)
    body_from_mesh[:3, 3] = -mesh.bounds.mean(axis=0)
    mesh.apply_translation(body_from_mesh[:3, 3])

    solid = _solid(mesh)
    parts = convex_parts(mesh, spec.collision)
    if spheres is None:
        wheels = None
        foot_radius = FOOT_RADIUS
        half_height = mesh.bounds[1, 2]
    else:
        parts = [spheres.trimmed(part) for part in parts]
        wheels = spheres.centres
        foot_radius = half_height = spheres.radius
    outline = hull_corners(np.vstack(parts))
    return _Geometry(solid, parts, outline, wheels, foot_radius, half_height, body_from_mesh)


def _solid(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """What the mass fills evenly: the mesh if it is one closed volume, and otherwise its hull."""
    welded = trimesh.Trimesh(mesh.vertices, mesh.faces)
    return welded if welded.is_volume and welded.body_count == 1 else mesh.convex_hull
