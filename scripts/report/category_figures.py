"""The counterparts of the first paper's Figs. 10 to 12, each under the paper's scale and the local one."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from pushsense.agents import Categories

from .figures import label_classes, panels

SCALES = ("paper", "local")


def similarity(found: Categories) -> Figure:
    figure, grid = panels(2, 2, 5.4, 4.4)
    for (matrix, plane), scale in zip(grid, SCALES, strict=True):
        scaled = found.rescaled(scale)
        image = matrix.imshow(scaled.similarity, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        figure.colorbar(image, ax=matrix, shrink=0.7)
        label_classes(matrix.xaxis, found.objects, rotation=90)
        label_classes(matrix.yaxis, found.objects)
        matrix.set_title(f"Similarity, {scale} scale")
        _embedding(plane, scaled, f"Embedding, {scale} scale")
    return figure


def noisy_embeddings(by_noise: dict[float, Categories]) -> Figure:
    noises = [noise for noise in by_noise if noise]
    figure, grid = panels(2, len(noises), 5.4, 4)
    for row, scale in zip(grid, SCALES, strict=True):
        for axes, noise in zip(row, noises, strict=True):
            _embedding(axes, by_noise[noise].rescaled(scale), f"Added variance {noise:g}, {scale} scale")
    return figure


def dendrograms(found: Categories) -> Figure:
    figure, [row] = panels(1, 2, 5.6, 4)
    for axes, scale in zip(row, SCALES, strict=True):
        tree = hierarchy.dendrogram(
            found.rescaled(scale).linkage, ax=axes, no_labels=True, link_color_func=lambda _: "C0"
        )
        names = [found.objects[leaf] for leaf in tree["leaves"]]
        axes.set_xticks(5 + 10 * np.arange(len(names)), names, rotation=90, fontsize=min(8, 300 / len(names)))
        axes.set(title=f"Complete linkage, {scale} scale", ylabel="distance in the embedding")
    return figure


def _embedding(axes: Any, found: Categories, title: str) -> None:
    """Points that would print over each other share one label."""
    points = found.embedding
    unit = (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-300)
    crowds = hierarchy.fcluster(hierarchy.linkage(unit * (0.5, 1), "single"), 0.11, "distance")
    for crowd in np.unique(crowds):
        rows = np.flatnonzero(crowds == crowd)
        rows = rows[np.argsort(-points[rows, 1])]
        names = [found.objects[row] for row in rows[:8]] + [f"and {len(rows) - 8} more"] * (len(rows) > 8)
        colour = f"C{crowd % 10}"
        axes.plot(*points[rows].T, "o", color=colour, markersize=5, alpha=0.7)
        anchor = points[rows, 0].max(), points[rows, 1].mean()
        axes.annotate(
            "\n".join(names), anchor, (6, 0), textcoords="offset points", va="center", color=colour, fontsize=7
        )
    low, span = points.min(axis=0), np.ptp(points, axis=0) + 1e-12
    axes.set(title=title, xlabel="second eigenvector", ylabel="third eigenvector")
    axes.set(xlim=low[0] + span[0] * np.array([-0.08, 1.3]), ylim=low[1] + span[1] * np.array([-0.25, 1.25]))
