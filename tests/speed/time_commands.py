"""Each command from start to end, with the peak memory of all its processes together."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from timing import show

COMMANDS = [
    "--help",
    "fit",
    "identify model.npz --seed 0",
    "demo",
    "collect log.csv",
    "benchmark --out paper --model paper",
    "benchmark --out both",
    "categorize --out categories",
]

with tempfile.TemporaryDirectory() as folder:
    for command in COMMANDS:
        start, peak = time.perf_counter(), 0
        program = [Path(sys.executable).with_name("pushsense"), *command.split()]
        run = psutil.Popen(program, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while run.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in [run, *run.children(recursive=True)]))
                run.wait(0.25)
        if run.returncode:
            sys.exit(f"pushsense {command} failed")
        show(f"{command} ({peak / 1e9:.2f} GB)", time.perf_counter() - start)
