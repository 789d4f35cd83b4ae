"""Writes any report as a folder: one whole page, its figures as SVG, its tables, and its data."""

import base64
import io
import json
import platform
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from pushsense.agents.study.intervals import Score
from pushsense.envs.common.files import replacing

from .folder import Contents, prepare_folder
from .text_table import TextTable

FORMAT_VERSION = 1
LIBRARIES = ("pushsense", "numpy", "scipy", "torch", "gpytorch", "numba", "gymnasium", "scikit-learn")
DECIMALS = 6  # in results.json
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,  # users' names stay text
    "svg.hashsalt": "pushsense",  # the same study gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Drawing(NamedTuple):
    """A figure of a report. `name` is that of its file, without the suffix."""

    name: str
    caption: str
    figure: Figure


class Picture(NamedTuple):
    """A drawing that has been rendered."""

    name: str
    caption: str
    svg: bytes

    @property
    def least_width(self) -> int:
        """In pixels, at which its text can still be read. A narrower screen scrolls it."""
        points = re.search(rb'<svg[^>]* width="([\d.]+)pt"', self.svg)
        return round(float(points[1])) if points else 0

    @property
    def address(self) -> str:
        """A URL that holds the picture itself, so that the page needs no other file."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def publish(
    folder: Path,
    contents: Contents,
    template: str,
    data: Mapping[str, Any],
    drawings: Iterable[Drawing],
    files: Mapping[str, Iterable[str]],
    context: Mapping[str, Any],
) -> Path:
    """Writes a report, and returns its page. Earlier files are replaced only once all the new ones are whole.

    Args:
        folder: Where to write.
        contents: The files that this kind of report may replace.
        template: The name of the page's template, which lies beside this module.
        data: Becomes `results.json`, and `data` in the template.
        drawings: A generator, so that the figures are drawn in the report's style, one at a time.
        files: The text of further files, in parts, by their names.
        context: Further variables for the template.
    """
    prepare_folder(folder, contents)
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    data = _plain({"format": FORMAT_VERSION, "versions": versions, **data})
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        pictures = [Picture(name, caption, _svg(figure)) for name, caption, figure in drawings]
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    shown: dict[str, TextTable] = {}  # the template adds each table that it shows
    page = templates.get_template(template).render(data=data, pictures=pictures, shown=shown, **context)
    files = dict(files)
    for name, table in shown.items():
        files |= {f"tables/{name}.csv": [table.as_csv()], f"tables/{name}.tex": [table.as_latex()]}
    results = json.dumps(data, ensure_ascii=False, allow_nan=False)
    _write_all(folder, pictures, {"report.html": [page], "results.json": [results], **files})
    return folder / "report.html"


def _write_all(folder: Path, pictures: Iterable[Picture], texts: Mapping[str, Iterable[str]]) -> None:
    with ExitStack() as drafts:
        for picture in pictures:
            draft = drafts.enter_context(replacing(folder / "figures" / f"{picture.name}.svg"))
            draft.write_bytes(picture.svg)
        for name, parts in texts.items():
            draft = drafts.enter_context(replacing(folder / name))
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(parts)


def _svg(figure: Figure) -> bytes:
    if engine := figure.get_layout_engine():  # left in place, it has the whole figure drawn twice
        engine.execute(figure)
        figure.set_layout_engine(None)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def _plain(value: Any) -> Any:
    """As JSON can hold it. What is not finite, such as a confidence never reached, becomes null."""
    if isinstance(value, Score):
        return _plain({"value": value.value, "low": value.low, "high": value.high})
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, DECIMALS) if np.isfinite(value) else None
    return value
