"""Simulated wheat fields with patches of a grass weed, tramlines, and cells that were scored on foot."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy import ndimage

from ..imagery.bands import Band
from ..imagery.crs import reference
from ..imagery.grid import Grid
from ..imagery.writing import Layout, write_tiles
from ..runner import Runner
from ..tiles import Window
from .layers import NOTICE, Feature, box, write_layer
from .site import CRS

FIELDS = ("north", "middle", "south")
WEST, NORTH, PIXEL = 555_300.0, 5_648_300.0, 0.08
# In pixels.
CELL, WIDTH, LENGTH, TRAMLINE, TRAMLINES_APART = 64, 640, 384, 8, 300
# Reflectance of wheat, weed and soil.
BANDS = {
    "green": (0.09, 0.075, 0.13),
    "red": (0.07, 0.045, 0.17),
    "rededge": (0.24, 0.22, 0.21),
    "nir": (0.38, 0.44, 0.24),
}
# Each score, and the weed cover at which it starts.
SCORES = {"absent": 0, "low": 0.005, "medium": 0.04, "high": 0.12, "very high": 0.3}


def write_wheat(folder: Path, runner: Runner, seed: int) -> dict[str, Path]:
    chance, written = np.random.default_rng(seed), {}
    cells: list[Feature] = []
    tramlines: list[Feature] = []
    for number, name in enumerate(FIELDS):
        grid = Grid(WIDTH, LENGTH, (WEST, PIXEL, 0, NORTH - 50 * number, 0, -PIXEL), reference(CRS).ExportToWkt())
        patches, tufts, vigour = (_smooth_noise(chance, sigma) for sigma in (45, 1.8, 20))
        kinds = (tufts + 0.8 * patches > 1.9).astype(int)
        for left in range(100, WIDTH, TRAMLINES_APART):
            kinds[:, left : left + TRAMLINE] = 2
            tramlines.append((box(grid, Window(left, 0, TRAMLINE, LENGTH)), {"field": name}))
        light = chance.uniform(0.85, 1.15) * (1 + 0.05 * vigour)
        values = np.array(list(BANDS.values()))[:, kinds] * light * chance.normal(1, 0.05, (len(BANDS), *kinds.shape))
        written[f"wheat_{number + 1}"] = folder / f"wheat_{name}.tif"
        layout = Layout([Band(role, role) for role in BANDS], np.float32, np.nan, description=NOTICE)
        write_tiles(
            written[f"wheat_{number + 1}"], grid, layout, [(grid.extent, values.round(3).astype(np.float32))], runner
        )
        for cell in (Window(x, y, CELL, CELL) for y in range(0, LENGTH, CELL) for x in range(0, WIDTH, CELL)):
            judged = (kinds[cell.slices(grid.extent)] == 1).mean() * chance.lognormal(0, 0.25)
            score = [score for score, least in SCORES.items() if judged >= least][-1]
            cells.append((box(grid, cell), {"field": name, "score": score}))
    for name, features in {"weed_cells": cells, "tramlines": tramlines}.items():
        written[name] = folder / f"{name}.gpkg"
        write_layer(written[name], features, NOTICE)
    runner.progress.advance(1)
    return written


def _smooth_noise(chance: np.random.Generator, sigma: float) -> np.ndarray:
    noise = ndimage.gaussian_filter(chance.normal(size=(LENGTH, WIDTH)), sigma)
    return np.asarray(noise / noise.std())
