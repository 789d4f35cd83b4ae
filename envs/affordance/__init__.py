"""The second paper's data: pushes by hand on a point cloud, and their shape features."""

from .features import Push, grounded_features, non_grounded_features
from .recordings import LABELS, Recordings
from .simulate import collect
from .tracker import fit_line, fit_rigid

__all__ = [
    "LABELS",
    "Push",
    "Recordings",
    "collect",
    "fit_line",
    "fit_rigid",
    "grounded_features",
    "non_grounded_features",
]
