"""A study as tables of text, for the page and the terminal."""

from pushsense.agents import Study
from pushsense.agents.study.intervals import Score

from .results import confusion_pushes, members
from .text_table import TextTable, cell_of

STOPPING_COLUMNS = 3  # the last of a table of scores, which a terminal has no room for


def scores(study: Study) -> TextTable:
    """A row for each condition."""
    return _score_table(study, {condition.name: condition.scores for condition in study.arms}, signed=False)


def comparisons(study: Study) -> TextTable:
    """A row for each paired difference."""
    rows = {f"{name} minus {baseline}": difference for (name, baseline), difference in study.comparisons.items()}
    return _score_table(study, rows, signed=True)


def senses(study: Study) -> TextTable:
    """What each sense adds under MinEnt: a row for the blind track, and for each choice of senses."""
    sensing = {each.track.model for each in study.arms if each.track.senses}
    conditions = [each for each in study.arms if each.track.model in sensing and each.policy == "MinEnt"]
    return _score_table(study, {each.track.name: each.scores for each in conditions}, signed=False)


def cut(categories: dict[str, str]) -> TextTable:
    """The members of each category."""
    rows = [[category, ", ".join(names)] for category, names in members(categories).items()]
    return TextTable(["Category", "Objects"], rows)


def newcomers(study: Study) -> TextTable:
    """A row for each object that was left out of training, and a column for each track."""
    names = {name for by_object in study.newcomers.values() for name in by_object}
    rows = []
    for name in sorted(names):
        row = [name]
        for by_object in study.newcomers.values():
            row.append(f"{100 * by_object[name][-1]:.0f}" if name in by_object else "")
        rows.append(row)
    title = f"Left out; % in its category after {study.splitter.protocol.pushes} pushes"
    return TextTable([title, *study.newcomers], rows)


def summary(study: Study) -> str:
    """The accuracy and the stated confidence of each of `study.arms`, as a table narrow enough for a terminal."""
    table = scores(study)
    return str(TextTable(table.header[:-STOPPING_COLUMNS], [row[:-STOPPING_COLUMNS] for row in table.rows]))


def _score_table(study: Study, scores_by_name: dict[str, dict[str, Score]], signed: bool) -> TextTable:
    last = study.splitter.protocol.pushes
    level = f"{study.splitter.protocol.confidence:.0%}"
    pushes = sorted({1, *confusion_pushes(study), last})
    has_look = any("look" in condition.track.senses for condition in study.arms)
    header = ["", "Right at a look (%)"] if has_look else [""]
    header += [*(f"Right after {push} (%)" for push in pushes), f"Stated after {last} (%)"]
    header += [f"Reach {level} (%)", "Right on reaching it (%)", f"Pushes to {level}"]
    rows = []
    for name, estimates in scores_by_name.items():
        at_look = [cell_of(estimates["accuracy_at_look"], signed=signed, missing="")] if has_look else []
        rows.append(
            [
                name,
                *at_look,
                *(cell_of(estimates["accuracy"], push, signed=signed) for push in pushes),
                cell_of(estimates["stated_confidence"], last, signed=signed),
                cell_of(estimates["reached"], signed=signed),
                cell_of(estimates["right_when_reached"], signed=signed),
                cell_of(estimates["pushes_at_least"], scale=1, signed=signed),
            ]
        )
    return TextTable(header, rows)
