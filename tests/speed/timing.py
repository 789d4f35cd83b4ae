"""What the speed benchmarks share. Each prints ratios to a baseline that is timed in the same run."""

import time

import numpy as np


def seconds(work, repeats=1):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def show(work, ours, baseline="", theirs=None):
    line = f"{work:52} {1000 * ours:10.3f} ms"
    if theirs is not None:
        ratio = f"{theirs / ours:.1f}x faster" if theirs > ours else f"{ours / theirs:.2f}x the time"
        line += f"   {ratio:15} {baseline} ({1000 * theirs:.3f} ms)"
    print(line, flush=True)
