"""A table of text, for a page, a terminal, a spreadsheet or a paper."""

import re
import zlib
from typing import NamedTuple

import numpy as np

from pushsense.agents.study.intervals import Score
from pushsense.envs.common.files import as_text_cell, csv_text

LATEX_MARK = "% A table of a pushsense report. It needs the package booktabs."
_LATEX = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "\n": " ",
}
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_INTERVAL = re.compile(rf"{_NUMBER}(?: ± {_NUMBER}| \({_NUMBER} to {_NUMBER}\))?")


def checksum_line(csv_file: bytes) -> str:
    """A CSV file has no room for a mark of ours, so the LaTeX file beside it vouches for it."""
    return f"% Its CSV file has the CRC {zlib.crc32(csv_file):08x}."


class TextTable(NamedTuple):
    """Cells of text. `str` lines them up for a terminal."""

    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = []
        for row in (self.header, *self.rows):
            padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
            lines.append("  ".join(padded).rstrip())
        return "\n".join(lines)

    def as_csv(self) -> str:
        """A column with intervals becomes three of plain numbers."""
        columns: list[list[str]] = []
        for title, *cells in zip(self.header, *self.rows, strict=True):
            matches = [_INTERVAL.fullmatch(cell) if columns else None for cell in cells]
            split = [
                _numbers(match) if match else (as_text_cell(cell), "", "")
                for cell, match in zip(cells, matches, strict=True)
            ]
            titles = [title, f"{title}, low", f"{title}, high"] if any(low for _, low, _ in split) else [title]
            columns += [[as_text_cell(name), *(parts[part] for parts in split)] for part, name in enumerate(titles)]
        return csv_text(zip(*columns, strict=True))

    def as_latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        marks = [LATEX_MARK, checksum_line(self.as_csv().encode())]
        begin = r"\begin{tabular}{l" + "r" * (len(self.header) - 1) + "}"
        return "\n".join([*marks, begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def cell_of(
    score: Score, push: int | None = None, scale: float = 100, signed: bool = False, missing: str = "not reached"
) -> str:
    """Such as `92.5 ± 1.3`, or `99.6 (98.4 to 100.0)` where it is lopsided. `push` counts from 1."""
    index = () if push is None else push - 1
    value, low, high = (scale * float(part[index]) for part in (score.value, score.low, score.high))
    if np.isnan(value):
        return missing
    text, margin = f"{value:+z.1f}" if signed else f"{value:z.1f}", (high - low) / 2
    if np.isnan(margin):
        return text
    is_past_an_end = score.trials and not margin <= value <= scale - margin
    if is_past_an_end or abs(low + margin - value) > max(margin / 4, 0.05):
        return f"{text} ({low:.1f} to {high:.1f})"
    return f"{text} ± {margin:.1f}"


def _numbers(match: re.Match[str]) -> tuple[str, str, str]:
    """A cell's value, and the ends of its interval if it has one."""
    value, margin, low, high = match.groups("")
    if margin:
        low, high = (f"{float(value) + sign * float(margin):z.6g}" for sign in (-1, 1))
    return value.removeprefix("+"), low, high


def _latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in text)
