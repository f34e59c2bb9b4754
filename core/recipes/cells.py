"""The recipe of a biomass model: statistics of height and the bands, over squares as large as a quadrat.

A maximum or a variance grows with the area that it is taken over, and the mean of a curved response is not the
response to the mean. So a map is predicted on squares of the quadrats' size, and only then averaged into cells.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..features.medians import KeptValues
from ..features.statistics import Moments
from ..imagery.height import require_canopy
from ..imagery.image import Image
from ..runner import Runner
from ..table import Table
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones
from ..zones.summary import Measure, measure_zones
from .checking import checked
from .matching import match_values
from .recipe import RecipeBand, read_bands

# By name, how many of it one g/m² is.
UNITS = {"g/m2": 1.0, "kg/ha": 10.0}
# A square with less of its area valid than this is not like a quadrat.
LEAST_VALID = 0.5


@dataclass(frozen=True)
class CellRecipe:
    bands: tuple[RecipeBand, ...]
    full_scale: float | None
    brightness: float
    # In metres: of a quadrat, of the map's cells, and of the training heights' pixels.
    quadrat_side: float
    cell_size: float
    height_pixel: float
    unit: str
    features: str = "cells"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(stored: Any) -> CellRecipe:
        return CellRecipe(
            read_bands(stored["bands"]),
            checked(stored["full_scale"], float, 1e-9, 1e12, optional=True),
            checked(stored["brightness"], float, 1e-12, 1e12),
            checked(stored["quadrat_side"], float, 1e-3, 1e4),
            checked(stored["cell_size"], float, 1e-3, 1e4),
            checked(stored["height_pixel"], float, 1e-6, 1e6),
            checked(stored["unit"], str, among=UNITS),
        )


@dataclass(frozen=True)
class Pasture:
    """A flight as a cell recipe sees it. Each raster is measured on its own pixels."""

    recipe: CellRecipe
    spectral: Image
    height: Image

    @staticmethod
    def of(recipe: CellRecipe, mosaic: Image, height: Image | None, runner: Runner) -> Pasture:
        if height is None:
            raise SwardMapError(f"The model uses canopy height. Give that of “{mosaic.name}” in HEIGHT.")
        require_canopy(height)
        if not mosaic.grid.covering(height.grid).pixels:
            raise SwardMapError(f"“{height.name}” does not overlap “{mosaic.name}”. Check that both are of one flight.")
        if not 0.5 < height.grid.pixel_size / recipe.height_pixel < 2:
            runner.warn(
                f"“{height.name}” has pixels of {height.grid.pixel_size:.3g} m and the training heights of "
                f"{recipe.height_pixel:.3g} m, so their maxima and variances differ."
            )
        return Pasture(recipe, match_values(recipe, mosaic), height)

    def table(self, squares: Polygons, runner: Runner) -> Table:
        """Rows with too few valid pixels are NaN."""
        on_height, on_bands = runner.split(1, 1)
        measures: list[Measure] = [
            Moments(self.height, ("max", "mean", "std", "variance", "count")),
            KeptValues(self.height),
        ]
        heights = dict(measure_zones(PolygonZones(squares, self.height.grid), measures, on_height))
        heights["height_median"] = heights.pop("medians")[:, 0]
        expected = self.recipe.quadrat_side**2 / self.height.grid.pixel_area
        missing = np.where(heights.pop("height_count") >= np.floor(LEAST_VALID * expected), 0, np.nan)
        for spread in ("height_std", "height_variance"):
            heights[spread] = np.nan_to_num(heights[spread])
        means = measure_zones(PolygonZones(squares, self.spectral.grid), [Moments(self.spectral, ("mean",))], on_bands)
        return Table({name: column + missing for name, column in {**heights, **means}.items()})
