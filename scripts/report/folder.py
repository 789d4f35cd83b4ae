"""The files of a report's folder, and how to tell an earlier report's from other files of the same name."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pushsense.agents.suite.tasks import TASKS
from pushsense.envs.common.files import require_writable
from pushsense.envs.common.outputs import Kind, real_path, require_replaceable, starts_with

from .text_table import LATEX_MARK, checksum_line

Contents = Mapping[str, Kind]
"""The kind of each file that a report may write, by a glob pattern within its folder."""

# How our files begin. All kinds of page have the same title, so a heading tells them apart.
_PAGE = rb"(?s)<!doctype html>.*<title>pushsense study of "
_AFFORDANCE_HEADING = rb".*<h2>Table I\. Poses</h2>"
_SUITE_HEADING = rb".*<h2>The tasks</h2>"
_RESULTS = rb'\{\s*"format":\s*\d+,\s*"versions":\s*\{[^}]*"pushsense":[^}]*\},\s*'
# Matplotlib dates an SVG between these two tags, unless it is told not to, as it is for our figures.
_UNDATED_SVG = rb'(?s)<\?xml.*StillImage"/>\s*<dc:format>.*<dc:title>Matplotlib'
_FIGURE = Kind("a figure of a pushsense report", starts_with(_UNDATED_SVG))


def _figures(*names: str) -> Contents:
    return {f"figures/{name}.svg": _FIGURE for name in names}


def _tables(*names: str) -> Contents:
    def is_vouched_for(path: Path) -> bool:
        latex = path.with_suffix(".tex")
        return latex.is_file() and checksum_line(path.read_bytes()).encode() in latex.read_bytes()

    recognisers = {".tex": starts_with(re.escape(LATEX_MARK.encode())), ".csv": is_vouched_for}
    return {
        f"tables/{name}{suffix}": Kind("a table of a pushsense report", recognises)
        for name in names
        for suffix, recognises in recognisers.items()
    }


SUITE: Contents = {
    "report.html": Kind("the report of an earlier suite", starts_with(_PAGE + _SUITE_HEADING)),
    "results.json": Kind("the results of an earlier suite", starts_with(_RESULTS + b'"suite"')),
    **_figures("suite-*"),
    **_tables(*TASKS, *(f"{task}-differences" for task in TASKS)),
}
STUDY: Contents = {
    "report.html": Kind(
        "the report of an earlier benchmark", starts_with(b"%b(?!%b|%b)" % (_PAGE, _AFFORDANCE_HEADING, _SUITE_HEADING))
    ),
    **_tables("senses", "scores", "differences", "categories-*", "left-out"),
    "results.json": Kind("the results of an earlier benchmark", starts_with(_RESULTS + b'"log"')),
    "steps.csv": Kind("the steps of an earlier benchmark", starts_with(b"track,policy,shuffle,fold,object,sequence,")),
    **_figures("fig07-effects", "fig08-confusion-*", "fig09-pushes", "calibration", "fig10-similarity"),
    **_figures("fig11-noisy-embedding", "fig12-dendrogram", "fig13-confusion-*", "fig14-pushes-*"),
}
AFFORDANCE_STUDY: Contents = {
    "report.html": Kind("the report of an earlier affordance study", starts_with(_PAGE + _AFFORDANCE_HEADING)),
    "results.json": Kind("the results of an earlier affordance study", starts_with(_RESULTS + b'"recordings"')),
    **_tables("poses", "labels", "training", "test", "confusion-*", "beyond"),
    **_figures("fig2-grounding", "fig4-cells", "fig8-relevances", "fig9-relevances", "motion"),
}


def prepare_folder(folder: Path, contents: Contents, inputs: Iterable[Path | None] = ()) -> None:
    """As `prepare_output`, for all the files that a report may write. Other files in the folder are left alone."""
    inputs = list(inputs)
    real = real_path(folder)
    for pattern, kind in contents.items():
        for path in sorted(real.glob(pattern)):
            require_replaceable(folder / path.relative_to(real), kind, inputs)
    require_writable(folder)
    require_writable(folder / "figures")
    require_writable(folder / "tables")
