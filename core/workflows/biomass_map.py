"""Applying a biomass model to a flight: its map, and the mean and total of each paddock."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..features.statistics import Moments
from ..imagery.aligning import align
from ..imagery.bands import Band
from ..imagery.grid import Grid
from ..imagery.image import Image
from ..imagery.opening import Overrides, open_image
from ..imagery.writing import Layout, write_image, write_tiles
from ..recipes.cells import UNITS, Pasture
from ..recipes.model import Model, predict_table
from ..runner import Runner
from ..table import Table
from ..tiles import Lattice, Window
from ..values import Categories
from ..zones.grids import cell_polygons, coarse_grid
from ..zones.overlaps import overlaps
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones
from ..zones.summary import measure_zones
from .applying import UNFAMILIAR_AREA

BANDS = ("prediction", "lower", "upper", "outside_training")


@dataclass(frozen=True)
class TypeZones:
    """Paddocks, or zones within them, with their types."""

    polygons: Polygons
    types: Categories

    def of(self, squares: Polygons, runner: Runner) -> Categories:
        """The type that holds most of each square. Where a zone lies inside a paddock, the smaller one's."""
        shared, codes = overlaps(squares, self.polygons, runner), np.full(len(squares), -1)
        share = (shared.area / squares.areas[shared.first]).round(3)
        order = np.lexsort((-self.polygons.areas[shared.second], share.clip(max=0.5)))
        order = order[self.types.codes[shared.second[order]] >= 0]
        codes[shared.first[order]] = self.types.codes[shared.second[order]]
        return Categories(self.types.names, codes, {})


@dataclass(frozen=True)
class BiomassMap:
    pasture: Pasture
    # The BANDS, on squares of a quadrat's size.
    squares: Image

    def write(self, path: Path, runner: Runner) -> None:
        cells = align(self.squares, coarse_grid(self.pasture.spectral.grid, self.pasture.recipe.cell_size), "average")
        write_image(path, cells.derive(cells.bands, _with_flag), runner)

    def paddock_table(self, paddocks: Polygons, runner: Runner) -> Table:
        """The total is the mean times the whole area, so a gap in the mosaic does not count as bare."""
        found = measure_zones(
            PolygonZones(paddocks, self.squares.grid), [Moments(self.squares, ("mean", "count"))], runner
        )
        *values, outside = (found[f"{band}_mean"] for band in BANDS)
        areas = paddocks.on_ground().areas
        with np.errstate(invalid="ignore", divide="ignore"):
            mapped = (
                np.nan_to_num(found["prediction_count"] * self.squares.grid.pixel_area / areas).clip(max=1).round(2)
            )
        total = values[0] / UNITS[self.pasture.recipe.unit] * areas / 1000
        flags = np.ma.masked_where(np.isnan(outside), outside > UNFAMILIAR_AREA)
        return Table({**dict(zip(BANDS, values)), "total_kg": total, "mapped": mapped, "outside_training": flags})


def _with_flag(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[:3], np.where(np.isnan(values[3:]), np.nan, values[3:] > UNFAMILIAR_AREA)])


def map_biomass(
    model: Model, pasture: Pasture, paddocks: Polygons | None, zones: TypeZones | None, runner: Runner
) -> BiomassMap:
    """Only inside the paddocks, if there are any."""
    grid = coarse_grid(pasture.spectral.grid, pasture.recipe.quadrat_side)
    path, layout = (
        runner.scratch("biomass") / "squares.tif",
        Layout(list(map(Band, BANDS)), np.float32, np.nan, overviews=False),
    )
    write_tiles(path, grid, layout, _predicted(model, pasture, grid, paddocks, zones, runner), runner)
    return BiomassMap(pasture, open_image(str(path), Overrides(name="biomass", crs=grid.crs)))


def _predicted(
    model: Model, pasture: Pasture, grid: Grid, paddocks: Polygons | None, zones: TypeZones | None, runner: Runner
) -> Iterator[tuple[Window, np.ndarray]]:
    windows = list(Lattice(grid.width, grid.height, 256, 256))
    for window, step in zip(windows, runner.split(*(window.pixels for window in windows))):
        locating, measuring, predicting = step.split(1, 20, 1)
        squares, places = cell_polygons(grid.cut(window)), np.arange(window.pixels)
        if paddocks is not None:
            places = np.unique(overlaps(squares, paddocks, locating).first)
            squares = squares.take(places)
        if len(places):
            types = {name: zones.of(squares, locating) for name in model.kinds} if zones else {}
            table = predict_table(model.estimator, pasture.table(squares, measuring), predicting, model.kinds, types)
            values = np.full((len(BANDS), window.pixels), np.nan, np.float32)
            values[:, places] = [np.ma.filled(table[band].astype(float), np.nan) for band in BANDS]
            yield window, values.reshape(-1, *window.shape)
