"""Each command from start to end, reports included."""

import shutil
import tempfile
from pathlib import Path

from timing import run_command, show

COMMANDS = [
    "--help",
    "fit",
    "identify model.npz --seed 0",
    "demo",
    "estimate --seed 0",
    "collect log.csv --blind",
    "benchmark --out paper --model paper",
    "benchmark --out both",
    "categorize --out categories",
    "calibrate twin.toml --enable-motion",
    "check twin.toml",
    "affordance collect pushes",
    "affordance study pushes --out affordances",
    "affordance predict pushes/0100.ply",
    "segment pushes/0100.ply",
]

with tempfile.TemporaryDirectory() as folder:
    shutil.copy(Path(__file__).parents[2] / "examples/twin.toml", folder)
    for command in COMMANDS:
        taken, peak = run_command(command, folder)
        show(f"{command[:41]} ({peak / 1e9:.2f} GB)", taken)
