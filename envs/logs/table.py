"""CSV as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..files import from_text_cell

LARGEST_FILE = 200_000_000  # bytes: over a million pushes
HEADER_WITHIN = 50  # lines
BLANKS = frozenset(("", "nan", "na", "n/a", "#n/a", "none", "null"))
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def tidy_name(name: str) -> str:
    """A column's name without regard to capitals or spaces."""
    return "_".join(unicodedata.normalize("NFC", name).lower().split())


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    lines: list[int]  # of each row in the file
    columns: dict[str, Sequence[str]]

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, column {column}: {problem}")

    def texts(self, column: str) -> Array:
        cells = self.columns[column]
        clean = {cell: unicodedata.normalize("NFC", from_text_cell(cell.strip())) for cell in set(cells)}
        return np.array([clean[cell] for cell in cells], dtype=object)

    def numbers(self, names: Sequence[str]) -> Array:
        """These columns as floats (rows, columns), NaN where blank."""
        self._require_one_decimal_mark(names)
        values = np.empty((len(self.lines), len(names)))
        for index, name in enumerate(names):
            for row, cell in enumerate(self.columns[name]):
                text = cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
                try:
                    values[row, index] = np.nan if text.lower() in BLANKS else float(text)
                except ValueError:
                    raise self.error(row, name, f"{cell.strip()!r} is not a number.") from None
        for row, index in np.argwhere(abs(values) > 1e100):
            raise self.error(row, names[index], f"{self.columns[names[index]][row].strip()!r} is too large.")
        return values

    def _require_one_decimal_mark(self, names: Sequence[str]) -> None:
        commas = [(row, name, cell) for name in names for row, cell in enumerate(self.columns[name]) if "," in cell]
        if not commas:
            return
        has_points = any("." in cell for name in names for cell in self.columns[name])
        unclear = self.separator != ";" and all(_COULD_BE_THOUSANDS.fullmatch(cell.strip()) for *_, cell in commas)
        if has_points or unclear:
            row, name, cell = commas[0]
            advice = "Use one decimal mark throughout, and no thousands separators."
            raise self.error(row, name, f"the comma in {cell.strip()!r} could mark decimals or thousands. {advice}")


def read_table(path: Path, key: str, rename: Callable[[str], str] = tidy_name) -> Table:
    """Reads from the first line that has a column named `key`, with the separator of that line."""
    text = _read_text(path)
    header_line, separator = _find_header(text, key, rename, path)
    reader = csv.reader(islice(io.StringIO(text), header_line, None), delimiter=separator, skipinitialspace=True)
    lines, rows = [], []
    try:
        header = next(reader)
        names = [rename(name) for name in header]
        last_named = max(index for index, name in enumerate(names) if name)
        for row in reader:
            if not "".join(row).strip() or row == header:  # files joined end to end repeat their header
                continue
            if "".join(row[len(names) :]).strip():
                raise csv.Error(f"{len(row)} cells, but the header has {last_named + 1}")
            lines.append(header_line + reader.line_num)
            rows.append(row[: len(names)] + [""] * (len(names) - len(row)))
    except csv.Error as error:
        raise InputError(f"{path}, line {header_line + reader.line_num}: {error}.") from error
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, line {header_line + 1}: the column {name} appears twice.")
    columns = {name: cells for name, cells in zip(names, zip(*rows, strict=True), strict=True) if name}
    return Table(path, separator, lines, dict(columns))


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over the limit of {LARGEST_FILE // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _find_header(text: str, key: str, rename: Callable[[str], str], path: Path) -> tuple[int, str]:
    for number, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN)):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            names = [name for name in map(rename, cells) if name]
            if key in names and len(names) > 1:
                return number, separator
    first = text.lstrip()[:200].partition("\n")[0]
    raise InputError(f"{path} has no header with a column named {key!r}; it starts with {first!r}.")
