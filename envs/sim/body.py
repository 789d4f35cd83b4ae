"""From a catalogue entry to a rigid body: collision shape, support points, inertia and looks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from ..arrays import Array
from ..catalogue import ObjectSpec
from .render.props import Prop
from .support import support_points


@dataclass(frozen=True, eq=False)
class Body:
    """In a frame at the centre of its bounding box, as it stands on the table."""

    spec: ObjectSpec
    prop: Prop
    parts: list[Array]  # the corners of each convex part; none for a sphere
    outline: Array  # the corners of the whole hull
    feet: Array  # (n, 2)
    half_height: float
    centre_of_mass: Array
    inertia: Array  # about the centre of mass, per kilogram


@lru_cache(maxsize=256)
def load_body(spec: ObjectSpec) -> Body:
    mesh = trimesh.load_mesh(spec.mesh, process=False)
    centre = mesh.bounds.mean(axis=0)
    mesh.apply_translation(-centre)
    hull = mesh.convex_hull
    if spec.collision == "sphere":
        parts = []
    elif spec.collision == "hull":
        parts = [np.asarray(hull.vertices)]
    else:
        welded = trimesh.Trimesh(mesh.vertices, mesh.faces)
        pieces = [welded.vertices[piece] for piece in trimesh.graph.connected_components(welded.edges)]
        parts = [piece[ConvexHull(piece).vertices] for piece in pieces]
    return Body(
        spec,
        Prop.of(mesh),
        parts,
        outline=np.asarray(hull.vertices),
        feet=support_points(hull.vertices) if parts else np.empty((0, 2)),
        half_height=float(mesh.bounds[1, 2]),
        centre_of_mass=hull.center_mass if spec.centre_of_mass is None else spec.centre_of_mass - centre,
        inertia=hull.moment_inertia / hull.mass,
    )
