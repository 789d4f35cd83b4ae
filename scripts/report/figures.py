"""Figs. 8, 9, 13 and 14 of "A sensorimotor learning framework for object categorization", and calibration."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pushsense.agents import Study
from pushsense.agents.study.intervals import Score
from pushsense.agents.study.scores import confusion, reliability
from pushsense.agents.study.tracks import Condition

from .results import classes_of, pushes_by_class

MOST_LABELS = 40  # on one axis; more would overlap
# Okabe and Ito's colours, which colour-blind readers can tell apart, with Tol's wine in place of their pale yellow.
COLOURS = ("#000000", "#e69f00", "#0072b2", "#56b4e9", "#009e73", "#cc79a7", "#d55e00", "#882255")
MARKERS = "osD^vPX*<>h"
BUILT_IN = ("Random", "FixedSequence", "MinEnt", "Lookahead", "Learned", "Oracle")  # each always has its own style
MOST_COLUMNS = 4  # of confusion matrices, side by side
BAR_GROUP_WIDTH = 0.8  # of the distance between classes


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> tuple[Figure, Any]:
    """A figure and its axes (rows, columns). The width and the height are those of one panel, in inches."""
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def label_classes(axis: Any, names: Sequence[str], **style: Any) -> None:
    """Puts the names at 0, 1, 2, ... along an axis, or every n-th of them where there are many."""
    stride = 1 + (len(names) - 1) // MOST_LABELS
    axis.set_ticks(range(0, len(names), stride), list(names[::stride]), fontsize=7, **style)


def confusions(study: Study, conditions: Sequence[Condition], pushes: Sequence[int]) -> Figure:
    """Confusion matrices, with a row for each number of pushes and a column for each condition, or more rows."""
    columns = min(len(conditions), MOST_COLUMNS)
    figure, grid = panels(len(pushes) * -(-len(conditions) // columns), columns, 4.2, 4.1)
    for block, push in zip(grid.reshape(len(pushes), -1), pushes, strict=True):
        for unused in block[len(conditions) :]:
            unused.set_axis_off()
        for axes, condition in zip(block, conditions, strict=False):
            classes = classes_of(study, condition)
            answers = [*classes, "unknown"] if condition.track.model.unknown_prior else classes
            shares = confusion(condition.episodes, push, len(classes))[:, : len(answers)]
            image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
            label_classes(axes.xaxis, answers, rotation=90)
            label_classes(axes.yaxis, classes)
            accuracy = condition.scores["accuracy"].value[push - 1]
            axes.set(title=f"{condition.policy}, {push} pushes: {accuracy:.0%} right", xlabel="named", ylabel="true")
    figure.colorbar(image, ax=grid, shrink=0.5, label="share of episodes")
    return figure


def policy_styles(policies: Iterable[str]) -> dict[str, dict[str, str]]:
    """A colour and a marker for each. A user's policies take the places of built-in ones that are absent, or later."""
    names = list(dict.fromkeys(policies))
    taken = {BUILT_IN.index(name) for name in names if name in BUILT_IN}
    preferred = [
        *range(len(BUILT_IN), len(COLOURS)),
        *range(len(BUILT_IN)),
        *range(len(COLOURS), len(COLOURS) + len(names)),
    ]
    free = (place for place in preferred if place not in taken)
    places = {name: BUILT_IN.index(name) if name in BUILT_IN else next(free) for name in names}
    return {
        name: {"color": COLOURS[n % len(COLOURS)], "marker": MARKERS[n % len(MARKERS)]} for name, n in places.items()
    }


def show_policies(figure: Figure, styles: dict[str, dict[str, str]]) -> None:
    """One legend, below all the panels."""
    handles = [Line2D([], [], markersize=4, **style) for style in styles.values()]  # type: ignore[arg-type]
    figure.legend(handles, list(styles), loc="outside lower center", ncols=min(len(styles), 4), frameon=False)


def draw_curve(axes: Any, score: Score, style: dict[str, str], scale: float = 1) -> None:
    """A score after each push, with its interval as a band."""
    pushes = np.arange(1, len(score.value) + 1)
    axes.plot(pushes, scale * score.value, markersize=4, linewidth=1.2, **style)
    axes.fill_between(pushes, scale * score.low, scale * score.high, color=style["color"], alpha=0.08, linewidth=0)
    axes.set_xlabel("pushes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", linewidth=0.3)


def progress(study: Study, conditions: Sequence[Condition]) -> Figure:
    """For each track: the true class's probability after each push, and the pushes that each class needs."""
    tracks, styles = _by_track(conditions), _styles(study, conditions)
    figure, grid = panels(len(tracks), 2, 6, 3.2, width_ratios=(1, 2), sharey="col")
    for (curves, bars), (name, of_track) in zip(grid, tracks.items(), strict=True):
        for condition in of_track:
            draw_curve(curves, condition.scores["true_probability"], styles[condition.policy])
        curves.set(title=name, ylabel="mean probability of the true class", ylim=(0, 1.01))
        _draw_pushes_needed(bars, study, of_track, styles)
    show_policies(figure, styles)
    return figure


def calibration(study: Study, conditions: Sequence[Condition]) -> Figure:
    """For each track: accuracy and overconfidence after each push, and a reliability diagram."""
    tracks, styles = _by_track(conditions), _styles(study, conditions)
    figure, grid = panels(len(tracks), 3, 4, 3, sharey="col")
    for (accuracy, overconfidence, diagram), (name, of_track) in zip(grid, tracks.items(), strict=True):
        overconfidence.axhline(0, color="grey", linewidth=0.8)
        diagram.plot((0, 1), (0, 1), color="grey", linewidth=0.8)
        for condition in of_track:
            style = styles[condition.policy]
            draw_curve(accuracy, condition.scores["accuracy"], style)
            draw_curve(overconfidence, condition.scores["overconfidence"], style)
            diagram.plot(*reliability(condition.episodes), markersize=4, linewidth=1.2, **style)
        accuracy.set(title=name, ylabel="accuracy", ylim=(0, 1.01))
        overconfidence.set(ylabel="stated confidence minus accuracy")
        diagram.set(xlabel="stated confidence", ylabel="accuracy, over all pushes")
    show_policies(figure, styles)
    return figure


def _by_track(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    tracks: dict[str, list[Condition]] = {}
    for condition in conditions:
        tracks.setdefault(condition.track.name, []).append(condition)
    return tracks


def _styles(study: Study, conditions: Sequence[Condition]) -> dict[str, dict[str, str]]:
    """Those of these conditions' policies, which are the same in every figure of the study."""
    styles = policy_styles(each.policy for each in study.arms)
    return {each.policy: styles[each.policy] for each in conditions}


def _draw_pushes_needed(axes: Any, study: Study, conditions: Sequence[Condition], styles: dict[str, Any]) -> None:
    """A group of bars for each class, with a cross above the last push where the confidence is not reached."""
    protocol = study.splitter.protocol
    classes = classes_of(study, conditions[0])
    not_reached = protocol.pushes + 1
    width = BAR_GROUP_WIDTH / len(conditions)
    for number, condition in enumerate(conditions):
        median, _ = pushes_by_class(study, condition)
        reached = np.isfinite(median)
        x = np.arange(len(classes)) - BAR_GROUP_WIDTH / 2 + (number + 0.5) * width
        colour = styles[condition.policy]["color"]
        axes.bar(x[reached], median[reached], width, color=colour)
        axes.plot(x[~reached], np.full((~reached).sum(), not_reached), "x", color=colour, markersize=4)
    ticks = range(0, not_reached, 1 + protocol.pushes // 7)
    axes.set_yticks([*ticks, not_reached], [*map(str, ticks), "not reached"])
    axes.set(ylabel=f"median pushes to {protocol.confidence:.0%}", ylim=(0, not_reached + 0.6))
    label_classes(axes.xaxis, classes, rotation=45, ha="right", rotation_mode="anchor")
