"""The shapes of an arm's links, as meshes."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh
from urdf_parser_py import urdf

from ..common.errors import InputError
from .description import Description, transform

PACKAGE = "package://"
LARGEST_LINK = 5.0  # m
PLAIN_COLOUR = (205, 208, 212)


class LinkShape(NamedTuple):
    number: int  # of its link; 0 for the base
    mesh: trimesh.Trimesh  # in that link's frame
    colour: tuple[int, ...]


def link_shapes(description: Description, to_draw: bool) -> list[LinkShape]:
    """Each link's visual shapes, or else its collision shapes. Where it has only one kind, that serves for both."""
    shapes = []
    for link, number, placement in description.rigid_links:
        wanted, other = (link.visuals, link.collisions) if to_draw else (link.collisions, link.visuals)
        for part in wanted or other:
            mesh = _mesh_of(part.geometry, description.file)
            if not mesh.extents.min() > 0:  # a placeholder
                continue
            mesh.apply_transform(placement @ transform(part.origin))
            shapes.append(LinkShape(number, mesh, _colour_of(part, description)))
    return shapes


def _mesh_of(geometry: Any, file: Path) -> trimesh.Trimesh:
    match geometry:
        case urdf.Box():
            return trimesh.creation.box(geometry.size)
        case urdf.Cylinder():
            return trimesh.creation.cylinder(geometry.radius, geometry.length, sections=24)
        case urdf.Sphere():
            return trimesh.creation.icosphere(2, geometry.radius)
    path = _locate(geometry.filename, file)
    try:
        mesh = trimesh.load_mesh(path, process=False)
    except Exception as error:  # each format's reader has its own
        raise InputError(f"Cannot read the mesh {path}: {error}") from error
    if mesh.is_empty:
        raise InputError(f"The mesh {path} has no triangles.")
    mesh.apply_scale(geometry.scale or 1)
    if mesh.scale > LARGEST_LINK:
        raise InputError(f"The mesh {path} is {mesh.scale:.0f} m across. If it is in millimetres, give it a scale.")
    return mesh


def _locate(name: str, file: Path) -> Path:
    """A package may be a folder around the URDF or beside one, a ROS package that is sourced, or a Python package."""
    places = [file.parent / name.removeprefix("file://")]
    if name.startswith(PACKAGE):
        inside = name.removeprefix(PACKAGE)
        sourced = [Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
        places = [folder / inside for folder in (*file.parents, *sourced, *map(Path, sys.path))]
        places += [folder / inside.partition("/")[2] for folder in file.parents]  # the package's folder was renamed
    for place in places:
        if place.is_file():
            return place
    raise InputError(f"{file} names the mesh {name}, which is not there. Keep the file in its package, or source that.")


def _colour_of(part: Any, description: Description) -> tuple[int, ...]:
    material = getattr(part, "material", None)
    colour = material and (material.color or description.colours.get(material.name))
    return tuple(np.rint(255 * np.array(colour.rgba[:3])).astype(int).tolist()) if colour else PLAIN_COLOUR
