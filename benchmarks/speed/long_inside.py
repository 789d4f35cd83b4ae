"""`estimate`, `MechanicsModel` and the suite at ten times the usual size, against the usual size.

The tracked pushes are made up: a few dozen simulated ones on a box, repeated with a tracker's noise.
"""

import tempfile
from pathlib import Path

import numpy as np
import trimesh
from timing import run_command, show

from pushsense.envs import ObjectSpec, push_along
from pushsense.envs.logs.tracked import POSES, TIPS

SIZES = {"usual": (5, 200), "50 objects": (50, 200), "2,000 pushes each": (5, 2000)}
HALF = np.array([0.08, 0.05])  # m: of the box
TRACKED = "pushes.csv --outlines outlines.csv --tip-radius 0.01"
STUDY = "--model mechanics --out out --shuffles 2 --resamples 0 --no-categories"


def simulated_pushes(folder, rng):
    """Rows of a file of tracked pushes, in millimetres and degrees."""
    trimesh.creation.box((*2 * HALF, 0.05)).export(folder / "box.stl")
    spec = ObjectSpec(str(folder / "box.stl"), 1.0, up="z")
    rows = []
    for way in np.tile([(1, 0), (0, 1), (-1, 0), (0, -1)], (10, 1)):
        start = (way[::-1] * rng.uniform(-0.7, 0.7) - way) * HALF - 0.02 * way
        end = start + 0.05 * way
        x, y, yaw = push_along(spec, (0, 0, 0), (*start, 0.015), (*end, 0.015))
        rows.append([0, 0, 0, 1000 * x, 1000 * y, np.degrees(yaw), *1000 * start, *1000 * end])
    return rows


def write_files(folder, objects, pushes):
    rng = np.random.default_rng(0)
    names = np.repeat([f"box {number}" for number in range(objects)], pushes)
    rows = rng.normal(rng.choice(simulated_pushes(folder, rng), len(names)), 0.3).round(3)
    table = [["object", *POSES, *TIPS], *np.column_stack([names, rows])]
    (folder / "pushes.csv").write_text("\n".join(map(",".join, table)))
    corners = 1000 * HALF * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    lines = [f"{name},{x},{y}" for name in np.unique(names) for x, y in corners]
    (folder / "outlines.csv").write_text("\n".join(["object,x_mm,y_mm", *lines]))


def measure(title, command, folder):
    name, (taken, peak) = command.split()[0], run_command(command, folder)
    show(f"{title}: {name} ({peak / 1e9:.2f} GB)", taken, "usual", usual.setdefault(name, taken))


usual = {}
with tempfile.TemporaryDirectory() as folder:
    for title, size in SIZES.items():
        write_files(Path(folder), *size)
        measure(title, f"estimate {TRACKED}", folder)
        measure(title, f"benchmark {TRACKED} {STUDY}", folder)
    for episodes in (96, 960):
        measure(f"{episodes} episodes", f"suite --fast --episodes {episodes} --baseline MinEnt", folder)
