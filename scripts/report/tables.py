"""A study as tables of text, for the page and the terminal."""

from typing import NamedTuple

import numpy as np

from pushsense.agents import Study
from pushsense.agents.study.scores import Estimate

from .results import members, moments


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (self.header, *self.rows))


def _cell(estimate: Estimate, push: int | None = None, signed: bool = False, percent: bool = True) -> str:
    value, margin = (float(part if push is None else part[push - 1]) for part in (estimate.value, estimate.margin))
    if np.isnan(value):
        return "not reached"
    factor = 100 if percent else 1
    return f"{factor * value:{'+' * signed}z.1f}" + f" ± {factor * margin:.1f}" * (not np.isnan(margin))


def _score_table(study: Study, rows: dict[str, dict[str, Estimate]], signed: bool) -> Table:
    last, level = study.splitter.protocol.pushes, f"{study.splitter.protocol.confidence:.0%}"
    pushes = sorted({1, *moments(study), last})
    header = ["", *(f"Right after {push} (%)" for push in pushes), f"Stated after {last} (%)"]
    header += [f"Reach {level} (%)", "Right then (%)", f"Pushes to {level}"]
    return Table(
        header,
        [
            [
                name,
                *(_cell(scores["accuracy"], push, signed) for push in pushes),
                _cell(scores["stated_confidence"], last, signed),
                _cell(scores["reached"], signed=signed),
                _cell(scores["right_when_reached"], signed=signed),
                _cell(scores["pushes_at_least"], signed=signed, percent=False),
            ]
            for name, scores in rows.items()
        ],
    )


def arms(study: Study) -> Table:
    return _score_table(study, {arm.name: arm.scores for arm in study.arms}, signed=False)


def comparisons(study: Study) -> Table:
    return _score_table(study, {f"{a} minus {b}": scores for (a, b), scores in study.comparisons.items()}, signed=True)


def cut(categories: dict[str, str]) -> Table:
    return Table(["Category", "Objects"], [[name, ", ".join(group)] for name, group in members(categories).items()])


def newcomers(study: Study) -> Table:
    last, tracks = study.splitter.protocol.pushes, study.newcomers
    names = sorted({name for shares in tracks.values() for name in shares})
    rows = [
        [name, *(f"{100 * shares[name][-1]:.0f}" if name in shares else "" for shares in tracks.values())]
        for name in names
    ]
    return Table([f"Left out; % in its category after {last} pushes", *tracks], rows)


def summary(study: Study) -> str:
    """The main scores, narrow enough for a terminal."""
    table = arms(study)
    return str(Table(table.header[:-3], [row[:-3] for row in table.rows]))
