"""What stays the same from cut to cut: the plots, the frames and the terrain.

Positions are metres east and south of the site's north-west corner, so that they run like pixels.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..imagery.crs import reference
from ..imagery.grid import Grid

CRS = "EPSG:32631"
WEST, NORTH = 555_200.0, 5_648_100.0
WIDTH, LENGTH = 5.1, 4.5
PLOT_WIDTH, PLOT_LENGTH, ALLEY, MARGIN, FRAME = 1.0, 1.9, 0.2, 0.25, 0.55
MIXTURES = ("grass-clover", "grass-clover-plantain")

PIXEL = 0.002
# Smooth properties of the site are held in cells, which are also the multispectral pixels.
CELL_PIXELS = 5
CELL = CELL_PIXELS * PIXEL
CELLS = (round(LENGTH / CELL), round(WIDTH / CELL))


class Box(NamedTuple):
    x: float
    y: float
    width: float
    length: float

    @property
    def corners(self) -> np.ndarray:
        return np.array([(0, 0), (0, 1), (1, 1), (1, 0)]) * (self.width, self.length) + (self.x, self.y)

    def slices(self, step: float) -> tuple[slice, slice]:
        (left, top), _, (right, bottom), _ = np.rint(self.corners / step).astype(int)
        return slice(top, bottom), slice(left, right)


class Plot(NamedTuple):
    name: str
    replicate: str
    mixture: str
    box: Box
    frames: dict[str, Box]


def lay_out(seed: int) -> list[Plot]:
    """Four randomised blocks side by side, with three frames down each plot."""
    chance = np.random.default_rng(seed)
    plots = []
    for column, replicate in enumerate("ABCD"):
        for row, mixture in enumerate(chance.permutation(MIXTURES).tolist()):
            name = f"{replicate}{row + 1}"
            x, y = MARGIN + column * (PLOT_WIDTH + ALLEY), MARGIN + row * (PLOT_LENGTH + ALLEY)
            frames = {
                f"{name}-{place + 1}": Box(x + inset * CELL, y + 0.07 + 0.6 * place, FRAME, FRAME)
                for place, inset in enumerate(chance.integers(10, 36, 3).tolist())
            }
            plots.append(Plot(name, replicate, mixture, Box(x, y, PLOT_WIDTH, PLOT_LENGTH), frames))
    return plots


def terrain(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Elevation in metres."""
    return np.asarray(20 + 0.03 * x - 0.02 * y + 0.02 * np.sin(1.3 * x + 0.5) * np.cos(1.1 * y))


def ground_points(seed: int) -> np.ndarray:
    """Twenty surveyed (x, y, z), all on the bare soil beside the plots."""
    chance = np.random.default_rng(seed)
    across, down = np.linspace(0.14, WIDTH - 0.14, 5), np.linspace(0.14, LENGTH - 0.14, 4)
    points = np.array(list(product(across, down))) + chance.uniform(-0.015, 0.015, (20, 2))
    return np.column_stack([points, (terrain(*points.T) + chance.normal(0, 0.004, 20)).round(3)])


def site_grid(pixel: float) -> Grid:
    transform = (WEST, pixel, 0, NORTH, 0, -pixel)
    return Grid(round(WIDTH / pixel), round(LENGTH / pixel), transform, reference(CRS).ExportToWkt())


def smooth_noise(chance: np.random.Generator, scale: float) -> np.ndarray:
    """A value for each cell, with unit variance, that changes over about `scale` metres."""
    noise = ndimage.gaussian_filter(chance.normal(size=CELLS), scale / CELL, mode="wrap", truncate=3)
    return np.asarray((noise - noise.mean()) / noise.std())


def coarsened(values: np.ndarray, factor: int) -> np.ndarray:
    """The means of square blocks over the last two axes."""
    rows = np.asarray(sum(values[..., offset::factor, :] for offset in range(factor)))
    return np.asarray(sum(rows[..., offset::factor] for offset in range(factor)) / np.float32(factor**2))
