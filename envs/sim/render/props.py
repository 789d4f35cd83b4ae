"""Everything that is drawn, as surfaces: the table, the arm, the finger and loaded meshes."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter

from ...common.arrays import Array
from ...robots.finger import Tool
from ...robots.layout import Bounds
from ...robots.link_shapes import link_shapes
from ...robots.robot import Robot
from .raster import Surface

TABLE_THICKNESS = 0.04  # m
TILE = 0.15  # m
CREASE = np.cos(np.radians(25))  # a sharper edge is shaded as an edge
FINGER_COLOUR = (70, 72, 78)

# The table's texture is noise, blurred into long streaks.
WOOD_COLOUR = (222, 202, 168)
WOOD_TEXELS = 256  # each way
GRAIN_BLUR = (0.8, 14)  # texels, across and along the grain
GRAIN_CONTRAST = 0.025  # the standard deviation of its brightness


@dataclass(frozen=True, eq=False)
class Prop:
    """A mesh that is ready to draw, in its own frame."""

    surface: Surface
    corners: Array  # (8, 4): of its bounding box, homogeneous

    @classmethod
    def of(cls, mesh: trimesh.Trimesh, colour: tuple[int, ...] | None = None) -> "Prop":
        """A mesh in its own colours or texture, or all in `colour`."""
        vertices, merged = np.unique(np.asarray(mesh.vertices), axis=0, return_inverse=True)
        faces = merged[mesh.faces].astype(np.int32)
        tints, texture, uv = _colouring(mesh, colour)
        texels = uv[mesh.faces] * (1, -1) + (0, 1)  # v runs up, and rows run down
        texels *= (texture.shape[1] - 1, texture.shape[0] - 1)
        normals = _corner_normals(vertices, faces)
        surface = Surface(vertices, faces, _packed(normals), _packed(texels), _packed(tints), _packed(texture))
        corners = np.array([(*corner, 1) for corner in product(*mesh.bounds.T)])
        return cls(surface, corners)


def _packed(values: Array) -> Array:
    """In the one type and layout that the rasteriser is compiled for."""
    return np.array(values, np.float32, order="C")


def _colouring(mesh: trimesh.Trimesh, colour: tuple[int, ...] | None) -> tuple[Array, Array, Array]:
    """A tint for each face, a texture, and each vertex's place in it."""
    visual = mesh.visual
    if colour is None and isinstance(visual, trimesh.visual.TextureVisuals):
        image = getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
        if image is not None and visual.uv is not None and min(image.size) > 2:
            return np.ones((len(mesh.faces), 3)), np.asarray(image.convert("RGB")), visual.uv.clip(0, 1)
        colour = visual.material.main_color[:3]
    no_texture = np.empty((0, 0, 3))
    no_uv = np.zeros((len(mesh.vertices), 2))
    if colour is None:
        return visual.face_colors[:, :3], no_texture, no_uv  # type: ignore[union-attr]
    return np.tile(colour, (len(mesh.faces), 1)), no_texture, no_uv


def _corner_normals(vertices: Array, faces: Array) -> Array:
    """The normal (f, 3, 3) at each corner of each face: the vertex's own, or the face's at a crease."""
    face_normals = trimesh.triangles.cross(vertices[faces])  # as long as the face is large
    vertex_normals = np.zeros_like(vertices)
    np.add.at(vertex_normals, faces, face_normals[:, None])
    flat = trimesh.unitize(face_normals)[:, None]
    smooth = trimesh.unitize(vertex_normals)[faces]
    cosines = (flat * smooth).sum(axis=2, keepdims=True)
    return np.where(cosines > CREASE, smooth, flat)


@cache
def table(edges: Bounds, height: float, tiled: bool = False) -> Prop:
    """In the base frame. A triangle that reaches behind the camera is not drawn, so one above it needs it `tiled`."""
    (x_min, x_max), (y_min, y_max) = edges
    slab = trimesh.creation.box(bounds=[(x_min, y_min, height - TABLE_THICKNESS), (x_max, y_max, height)])
    plain = Prop.of(slab.subdivide_to_size(TILE) if tiled else slab, (1, 1, 1))

    grain = gaussian_filter(np.random.default_rng(0).standard_normal((WOOD_TEXELS, WOOD_TEXELS)), GRAIN_BLUR)
    wood = np.array(WOOD_COLOUR) * (1 + GRAIN_CONTRAST * grain / grain.std())[..., None]
    uv = ((plain.surface.vertices - slab.bounds[0]) / slab.extents)[:, :2]
    texels = uv[plain.surface.faces] * (WOOD_TEXELS - 1)
    return Prop(plain.surface._replace(texels=_packed(texels), texture=_packed(wood)), plain.corners)


def posed_arm(robot: Robot, tool: Tool, joints: Array) -> tuple[tuple[Prop, ...], Array]:
    """The arm's shapes and its finger, with a base-from-prop transform (n, 4, 4) for each."""
    shown, links = _arm(robot, tool)
    return shown, robot.link_poses(joints)[links]


@lru_cache(maxsize=32)
def _arm(robot: Robot, tool: Tool) -> tuple[tuple[Prop, ...], Array]:
    """With the number of each one's link."""
    shapes = link_shapes(robot.description, to_draw=True)
    shown = (*(Prop.of(shape.mesh, shape.colour) for shape in shapes), _finger(robot, tool))
    return shown, np.array([*(shape.number for shape in shapes), len(robot.joint_names)])


def _finger(robot: Robot, tool: Tool) -> Prop:
    """In the frame of the last link."""
    root, tip = robot.tip_in_last_link(0), robot.tip_in_last_link(tool.length)
    shaft = trimesh.creation.cylinder(tool.shaft_radius, segment=[root, tip], sections=12)
    ball = trimesh.creation.icosphere(2, tool.tip_radius).apply_translation(tip)
    return Prop.of(shaft + ball, FINGER_COLOUR)
