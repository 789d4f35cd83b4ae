"""From depth and colour images to objects, their shape and their motion."""

from .planes import Plane, fit_plane
from .segmentation import find_objects
from .shape import Shape, describe, turn_between

__all__ = ["Plane", "Shape", "describe", "find_objects", "fit_plane", "turn_between"]
