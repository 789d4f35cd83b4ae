"""Patterns for the built-in objects. Each is a square RGB tile with enough detail for optical flow."""

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor
from scipy.ndimage import gaussian_filter

TILE = 96
_V, _U = (np.mgrid[:TILE, :TILE] + 0.5) / TILE

Paint = NDArray[np.float64]


def plain(colour: str) -> Paint:
    """One colour, mottled like card or worn plastic."""
    mottle = gaussian_filter(np.random.default_rng(0).standard_normal((TILE, TILE)), 2.5, mode="wrap")
    return np.array(ImageColor.getrgb(colour)) * (0.94 + 0.05 * mottle / mottle.std())[..., None]


def _over(ground: Paint, ink: Paint, where: NDArray[np.bool_]) -> Paint:
    cover = gaussian_filter(where.astype(float), 0.6)[..., None]
    return ground * (1 - cover) + ink * cover


def dots(ground: str, ink: str, count: int) -> Paint:
    return _over(plain(ground), plain(ink), np.hypot(_U * count % 1 - 0.5, _V * count % 1 - 0.5) < 0.28)


def checks(ground: str, ink: str, count: int) -> Paint:
    return _over(plain(ground), plain(ink), (np.floor(_U * count) + np.floor(_V * count)) % 2 == 0)


def waves(ground: str, ink: str, count: int) -> Paint:
    return _over(plain(ground), plain(ink), (_V * count + 0.2 * np.cos(4 * np.pi * _U)) % 1 < 0.35)


def label(ground: Paint, paper: str, ink: str) -> Paint:
    """A panel with bars where a real pack has its text."""
    panel = (abs(_U - 0.5) < 0.34) & (abs(_V - 0.45) < 0.19)
    bars = (abs(_U - 0.5) < 0.26) & (abs(_V - 0.45) < 0.14) & ((_V - 0.31) * 9 % 1 < 0.5)
    return _over(_over(ground, plain(paper), panel), plain(ink), bars)
