"""Fig. 7 of "A sensorimotor learning framework for object categorization": what the model learnt of each object."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pushsense.agents import PaperModel
from pushsense.agents.study.protocol import Splitter
from pushsense.envs.common.arrays import Array

# There is a block of panels for each effect, with a panel for each object. The limits keep the page legible and small.
MOST_OBJECTS = 32
MOST_EFFECTS = 4
MOST_DOTS = 200  # recorded pushes for each curve
BLOCK_COLUMNS = 4
CURVE_POINTS = 41
PANEL_WIDTH, PANEL_HEIGHT = 1.65, 1.6  # inches
Y_MARGIN = 0.08  # of the effect's range


class Curve(NamedTuple):
    """The prediction along the first action column, with the other columns held."""

    legend: str
    x: Array  # (points,): the first action column
    mean: Array  # (points, objects, effects)
    variance: Array
    has_row: Array  # (rows of the log,): whether a push has the held values


def learned_effects(model: PaperModel, splitter: Splitter) -> Figure:
    log = splitter.log
    objects = log.classes[:MOST_OBJECTS]
    effects = model.effect_names[:MOST_EFFECTS]
    curves = _curves(model, splitter)

    rows = math.ceil(len(objects) / BLOCK_COLUMNS)
    columns = BLOCK_COLUMNS * len(effects)
    height = PANEL_HEIGHT * rows + 0.9
    figure = Figure(figsize=(PANEL_WIDTH * columns + 0.5, height))
    blocks = figure.add_gridspec(
        1, len(effects), left=0.05, right=0.99, bottom=0.5 / height, top=1 - 0.7 / height, wspace=0.12
    )
    for column, effect in enumerate(effects):
        block = blocks[column].subgridspec(rows, BLOCK_COLUMNS, wspace=0.08, hspace=0.3)
        recorded = log.effects[:, log.effect_names.index(effect)]
        limits = _limits(recorded)
        for label, name in enumerate(objects):
            axes = figure.add_subplot(block[label], ylim=limits)
            for number, curve in enumerate(curves):
                shown = np.flatnonzero(curve.has_row & (log.labels == label))[:MOST_DOTS]
                _draw_curve(axes, curve, label, column, (log.actions[shown, 0], recorded[shown]), f"C{number}")
            axes.set_title(name, fontsize=8, y=1, pad=3)
            _label_outer_axes(axes, label, len(objects), log.action_names[0], effect)
    if len(log.action_names) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=2, frameon=False)
    return figure


def _curves(model: PaperModel, splitter: Splitter) -> list[Curve]:
    """One for the lowest and one for the highest values of the other action columns, such as the slow and fast push."""
    others = splitter.menu[:, 1:]
    choices = np.unique(others, axis=0) if others.size else np.empty((1, 0))
    low, high = model.action_range[:, 0]
    x = np.linspace(low, high, CURVE_POINTS)
    curves = []
    for held in choices[sorted({0, len(choices) - 1})]:
        mean, variance = model.predict(np.column_stack([x, np.tile(held, (len(x), 1))]))
        names = splitter.log.action_names[1:]
        legend = ", ".join(f"{name} {value:.3g}" for name, value in zip(names, held, strict=True))
        has_row = (others[splitter.action_of_row] == held).all(axis=1) & ~splitter.log.is_copy
        curves.append(Curve(legend, x, mean, variance, has_row))
    return curves


def _draw_curve(axes: Any, curve: Curve, label: int, effect: int, dots: tuple[Array, Array], colour: str) -> None:
    """One object's mean effect, a band of two standard deviations, and its recorded pushes."""
    mean = curve.mean[:, label, effect]
    band = 2 * np.sqrt(curve.variance[:, label, effect])
    axes.fill_between(curve.x, mean - band, mean + band, color=colour, alpha=0.2, linewidth=0)
    axes.plot(*dots, ".", color=colour, markersize=2)
    axes.plot(curve.x, mean, color=colour, linewidth=1, label=curve.legend)


def _limits(values: Array) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = Y_MARGIN * (high - low or 1)
    return low - margin, high + margin


def _label_outer_axes(axes: Any, panel: int, panels: int, x_name: str, y_name: str) -> None:
    """Only the panels at the left and at the bottom of a block get ticks and names."""
    axes.locator_params(nbins=4)
    if panel % BLOCK_COLUMNS == 0:
        axes.set_ylabel(y_name)
    else:
        axes.set_yticks([])
    if panel + BLOCK_COLUMNS >= panels:
        axes.set_xlabel(x_name)
    else:
        axes.set_xticks([])
