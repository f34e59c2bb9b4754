"""Simulated paddocks on two dates, with cut quadrats and the true feed on offer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from ..imagery.bands import COLOURS, Band
from ..imagery.crs import reference
from ..imagery.grid import Grid
from ..imagery.writing import Layout, write_tiles
from ..runner import Runner
from ..tiles import Window
from .layers import NOTICE, box, write_layer
from .site import CRS

DATES = ("2024-05-06", "2024-06-03")
PIXEL, QUADRAT, QUADRATS_ON_A_DATE = 0.025, 20, 48
WEST, NORTH = 555_100.0, 5_648_100.0
# In pixels.
PADDOCK_WIDTH, PADDOCK_LENGTH = 320, 640
# The type of each paddock, its mean height in metres on each date, and the density of each type.
PADDOCKS = (("grazed", 0.05, 0.12), ("rested", 0.24, 0.33), ("grazed", 0.17, 0.06), ("rested", 0.11, 0.2))
DENSITY = {"grazed": 1.15, "rested": 0.9}


def write_pasture(folder: Path, runner: Runner, seed: int) -> dict[str, Path]:
    chance, wkt = np.random.default_rng(seed), reference(CRS).ExportToWkt()
    grid = Grid(PADDOCK_WIDTH * len(PADDOCKS), PADDOCK_LENGTH, (WEST, PIXEL, 0, NORTH, 0, -PIXEL), wkt)
    written, quadrats = {}, []
    lefts = range(0, grid.width, PADDOCK_WIDTH)
    paddocks: list[tuple[Any, dict[str, Any]]] = [
        (box(grid, Window(left, 0, PADDOCK_WIDTH, PADDOCK_LENGTH)), {"paddock": number, "type": kind})
        for number, (left, (kind, *_)) in enumerate(zip(lefts, PADDOCKS), 1)
    ]
    for number, date in enumerate(DATES, 1):
        height, grams = _sward(chance, number)
        seen = (height + chance.normal(0, 0.01, height.shape)).astype(np.float32)
        lush = np.tanh(height / 0.15)
        colours = chance.normal([125 - 70 * lush, 125 + 15 * lush, 80 - 35 * lush], 8)
        rasters = {
            "pasture": (
                colours.clip(0, 255).astype(np.uint8),
                Layout([Band(name, name) for name in COLOURS], np.uint8, None, description=NOTICE),
            ),
            "pasture_height": (seen, Layout([Band("height", "height")], np.float32, np.nan, description=NOTICE)),
        }
        for name, (values, layout) in rasters.items():
            written[f"{name}_{number}"] = folder / f"{name}_{date}.tif"
            write_tiles(written[f"{name}_{number}"], grid, layout, [(grid.extent, values)], runner)
        for left, (_, columns) in zip(lefts, paddocks):
            columns[f"true_kg_{number}"] = round(float(grams[:, left : left + PADDOCK_WIDTH].sum()) / 1000, 2)
        for place in range(QUADRATS_ON_A_DATE):
            x = lefts[place % len(lefts)] + int(chance.integers(PADDOCK_WIDTH - QUADRAT))
            y = int(chance.integers(PADDOCK_LENGTH - QUADRAT))
            weighed = grams[y : y + QUADRAT, x : x + QUADRAT].sum() * chance.lognormal(0, 0.12)
            quadrats.append(
                (box(grid, Window(x, y, QUADRAT, QUADRAT)), {"date": date, "grams": round(float(weighed), 1)})
            )
    for name, rows in {"paddocks": paddocks, "quadrats": quadrats}.items():
        written[name] = folder / f"{name}.gpkg"
        write_layer(written[name], rows, NOTICE)
    runner.progress.advance(1)
    return written


def _sward(chance: np.random.Generator, date: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's height and grams. Tall swards are less dense, so weight is a curve of height."""
    kinds, means = ([paddock[item] for paddock in PADDOCKS] for item in (0, date))
    shape = (PADDOCK_LENGTH, PADDOCK_WIDTH * len(PADDOCKS))
    patches, tufts = (ndimage.gaussian_filter(chance.normal(size=shape), sigma) for sigma in (20, 2))
    height = np.repeat(means, PADDOCK_WIDTH) * np.exp(0.3 * patches / patches.std() + 0.25 * tufts / tufts.std())
    density = np.repeat([DENSITY[str(kind)] for kind in kinds], PADDOCK_WIDTH)
    return height, 600 * (1 - np.exp(-height / 0.25)) * density * PIXEL**2
