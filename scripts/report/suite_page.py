"""The suite as tables and as a report."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from pushsense.agents import Suite
from pushsense.agents.suite.running import FIRST_TEST_SEED, Entry
from pushsense.agents.suite.tasks import RIGHT, TASKS

from .figures import draw_curve, panels, policy_styles, show_policies
from .folder import SUITE
from .publish import Drawing, publish
from .text_table import TextTable, cell_of

FIXED = "FixedSequence"


def suite_summary(suite: Suite) -> str:
    """A table for each task, for a terminal."""
    return "\n\n".join(f"{TASKS[task].title}\n{scores(suite, task)}" for task in suite.entries)


def write_suite(suite: Suite, folder: str | Path) -> Path:
    """Writes `report.html`, `results.json`, figures and tables, as `write_report` does, and returns the page."""
    tasks = {task: {name: entry.scores for name, entry in entries.items()} for task, entries in suite.entries.items()}
    data = {"suite": {"episodes": suite.episodes, "pushes": suite.pushes, "fast": suite.fast}, "tasks": tasks}
    context = {"suite": suite, "about": TASKS, "source": "the suite", "seed": FIRST_TEST_SEED}
    context |= {"scores": scores, "differences": differences}
    return publish(Path(folder), SUITE, "suite.html", data, _drawings(suite), {}, context)


def scores(suite: Suite, task: str) -> TextTable:
    """Each score after the last push and, with it, the pushes by which it is as good as the fixed sequence's last."""
    entries = suite.entries[task]
    names = list(next(iter(entries.values())).scores)
    header = [f"After {suite.pushes} pushes"]
    for name in names:
        header += [name, f"{name.split()[0]}: pushes to match fixed"] if FIXED in entries else [name]
    rows = []
    for policy, entry in entries.items():
        row = [policy]
        for name in names:
            row.append(cell_of(entry.scores[name], suite.pushes, _scale(name)))
            row += [_pushes_to_match(entry, entries[FIXED], name)] if FIXED in entries else []
        rows.append([*row, f"{1000 * entry.seconds:.1f}"])
    return TextTable([*header, "Choice (ms)"], rows)


def differences(suite: Suite, task: str) -> TextTable:
    """For each pair of policies, after the last push."""
    entries = suite.entries[task]
    names = list(next(iter(entries.values())).scores)
    rows = []
    for (earlier, first), (later, second) in combinations(entries.items(), 2):
        cells = [cell_of(second.scores[name] - first.scores[name], suite.pushes, _scale(name), True) for name in names]
        rows.append([f"{later} minus {earlier}", *cells])
    return TextTable(["", *names], rows)


def _scale(score: str) -> float:
    return 100 if score == RIGHT else 1


def _pushes_to_match(entry: Entry, fixed: Entry, score: str) -> str:
    better = 1 if score == RIGHT else -1
    matches = better * entry.scores[score].value >= better * fixed.scores[score].value[-1]
    return str(np.argmax(matches) + 1) if matches.any() else "never"


def _drawings(suite: Suite) -> Iterator[Drawing]:
    styles = policy_styles(name for entries in suite.entries.values() for name in entries)
    for task, entries in suite.entries.items():
        names = list(next(iter(entries.values())).scores)
        figure, [row] = panels(1, len(names), 3.6 if len(names) > 1 else 5, 3.4)
        for axes, name in zip(row, names, strict=True):
            for policy, entry in entries.items():
                draw_curve(axes, entry.scores[name], styles[policy], _scale(name))
            axes.set(ylabel=name if name == RIGHT else f"Error: {name.lower()}")
            if name != RIGHT:
                axes.set_ylim(bottom=0)
        show_policies(figure, {policy: styles[policy] for policy in entries})
        yield Drawing(f"suite-{task}", f"{TASKS[task].title}. Bands are 95% intervals.", figure)
