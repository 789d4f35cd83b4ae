"""From depth and colour images to objects, their shape and their motion."""

from .clouds import read_cloud, read_depth
from .planes import Plane, fit_plane
from .scene import Scene, find_objects, segment
from .shape import Shape, describe, turn_between

__all__ = [
    "Plane",
    "Scene",
    "Shape",
    "describe",
    "find_objects",
    "fit_plane",
    "read_cloud",
    "read_depth",
    "segment",
    "turn_between",
]
