"""The area and share of each class in each plot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError
from ..features.class_counts import ClassCounts
from ..imagery.classmap import ClassMap
from ..imagery.grid import Grid
from ..runner import Runner
from ..table import Table
from ..values import Categories
from ..zones.overlaps import overlaps
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones
from ..zones.summary import measure_zones

# Below this, the mapped part may not stand for the plot.
WELL_MAPPED = 0.8


@dataclass(frozen=True)
class Cover:
    classes: Sequence[str]
    # The part of each plot that has each class, as (plot, class).
    parts: np.ndarray
    plot_areas: np.ndarray

    def table(self, not_vegetation: Sequence[str]) -> Table:
        """`cover_` is a share of the classified area and `share_` of the vegetation. Without either they are NaN."""
        is_vegetation = np.array([name not in not_vegetation for name in self.classes], bool)
        mapped, vegetated = self.parts.sum(axis=1), self.parts[:, is_vegetation].sum(axis=1)
        mapped_or_nan, vegetated_or_nan = (np.where(part > 0, part, np.nan) for part in (mapped, vegetated))
        columns = {}
        for name, part in zip(self.classes, self.parts.T):
            columns[f"area_{name}"] = np.where(mapped > 0, part * self.plot_areas, np.nan)
        for name, part in zip(self.classes, self.parts.T):
            columns[f"cover_{name}"] = part / mapped_or_nan
        for name, part in zip(self.classes, self.parts.T):
            if name not in not_vegetation:
                columns[f"share_{name}"] = part / vegetated_or_nan
        return Table({**columns, "mapped": np.minimum(mapped, 1).round(9)})


@dataclass(frozen=True)
class ClassifiedPixels:
    class_map: ClassMap

    @property
    def crs(self) -> str:
        return self.class_map.image.grid.crs

    @property
    def not_vegetation(self) -> Sequence[str]:
        return self.class_map.not_vegetation

    def cover(self, plots: Polygons, runner: Runner) -> Cover:
        zones = PolygonZones(plots, self.class_map.image.grid)
        counting, clipping = runner.split(20, 1)
        counted = measure_zones(zones, [ClassCounts(self.class_map)], counting)
        pixels = counted["counts"].sum(axis=1) + counted["unclassified"]
        # Pixels stand for the part of the plot that is on the image, so a plot that is all mapped gets exactly 1.
        per_pixel = _part_on_image(zones.pixels, zones.grid, clipping) / np.maximum(pixels, 1)
        return Cover(self.class_map.classes, counted["counts"] * per_pixel[:, None], plots.on_ground().areas)

    def areas(self, runner: Runner) -> np.ndarray:
        """Of each class, in m²."""
        grid = self.class_map.image.grid
        whole = PolygonZones(Polygons.on_grid(np.array([[0, 0, grid.width, grid.height]]), grid), grid)
        return np.asarray(measure_zones(whole, [ClassCounts(self.class_map)], runner)["counts"][0] * grid.pixel_area)


@dataclass(frozen=True)
class ClassifiedPolygons:
    objects: Polygons
    classes: Categories
    not_vegetation: Sequence[str] = ()

    @property
    def crs(self) -> str:
        return self.objects.crs

    def cover(self, plots: Polygons, runner: Runner) -> Cover:
        """By exact clipping."""
        shared = overlaps(self.objects, plots, runner)
        codes = self.classes.codes[shared.first]
        shares = shared.area / plots.to_crs(self.crs).areas[shared.second]
        parts = np.zeros((len(plots), len(self.classes.names)))
        np.add.at(parts, (shared.second[codes >= 0], codes[codes >= 0]), shares[codes >= 0])
        if (parts.sum(axis=1) > 1.01).any():
            raise SwardMapError(
                "The classified polygons overlap each other, so some ground has two classes. Remove the duplicates, "
                "or use a class map."
            )
        return Cover(self.classes.names, parts, plots.on_ground().areas)

    def areas(self, runner: Runner) -> np.ndarray:
        return np.bincount(self.classes.codes + 1, self.objects.on_ground().areas, len(self.classes.names) + 1)[1:]


def _part_on_image(pixels: Polygons, grid: Grid, runner: Runner) -> np.ndarray:
    frame = Polygons.boxes(np.array([[0, 0, grid.width, grid.height]], float))
    shared = overlaps(pixels, frame, runner)
    return np.bincount(shared.first, shared.area / pixels.areas[shared.first], len(pixels))
