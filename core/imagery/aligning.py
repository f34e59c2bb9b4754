"""Putting images on one grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import SwardMapError
from ..tiles import Lattice, Window
from .crs import same_crs
from .grid import Grid
from .image import Image, named_uniquely

MOST_SOURCE_PIXELS = 2**21


def align(image: Image, grid: Grid, method: str = "auto") -> Image:
    """The image on another grid. `auto` averages finer pixels and interpolates between coarser ones."""
    if image.grid == grid:
        return image
    covered = image.grid.covering(grid)
    if not covered.pixels or not grid.covering(image.grid).pixels:
        raise SwardMapError(
            f"“{image.name}” does not overlap the other raster. Check that both show the same field, "
            "and that each has the right CRS."
        )
    offset = grid.offset_in(image.grid)
    if offset is not None:
        return replace(image, grid=grid, occupied=None, source=_Shifted(image, *offset))
    if method == "auto":
        method = "average" if grid.pixel_size > 1.25 * image.grid.pixel_size else "bilinear"
    bands = tuple(replace(band, small_integers=band.small_integers and method == "nearest") for band in image.bands)
    return replace(image, grid=grid, occupied=None, bands=bands, source=_Resampled(image, grid, method))


def stack(images: Sequence[Image], grid: Grid | None = None, method: str = "auto") -> Image:
    """All bands of all images, on the given grid or else the first one's."""
    grid = grid or images[0].grid
    aligned = tuple(align(image, grid, method) for image in images)
    if len(aligned) == 1:
        return aligned[0]
    bands = named_uniquely([band for image in aligned for band in image.bands])
    return Image(images[0].name, grid, bands, _Stacked(aligned))


@dataclass(frozen=True)
class _Stacked:
    images: tuple[Image, ...]

    def read(self, window: Window) -> np.ndarray:
        return np.concatenate([image.read(window) for image in self.images])


@dataclass(frozen=True)
class _Shifted:
    image: Image
    x: int
    y: int

    def read(self, window: Window) -> np.ndarray:
        return self.image.read(window._replace(x=window.x + self.x, y=window.y + self.y))


@dataclass(frozen=True)
class _Resampled:
    image: Image
    grid: Grid
    method: str

    def read(self, window: Window) -> np.ndarray:
        values = np.full((len(self.image.bands), *window.shape), np.nan, np.float32)
        target = self.grid.cut(window)
        needed = self.image.grid.covering(target)
        if needed.pixels > MOST_SOURCE_PIXELS and window.pixels > 1:
            for part in Lattice(window.width, window.height, -(-window.width // 2), -(-window.height // 2)):
                moved = part._replace(x=window.x + part.x, y=window.y + part.y)
                values[(..., *moved.slices(window))] = self.read(moved)
        elif needed.pixels:
            # GDAL drops a pixel that reaches far past its source, so for averaging the source is padded with nodata.
            reach = int(self.grid.pixel_size / self.image.grid.pixel_size) + 1 if self.method == "average" else 0
            needed = needed.grown(3 + reach).within(self.image.grid.extent.grown(reach))
            self._warp(self.image.read(needed), self.image.grid.cut(needed), values, target)
        return values

    def _warp(self, source: np.ndarray, source_grid: Grid, target: np.ndarray, target_grid: Grid) -> None:
        reproject = not same_crs(source_grid.crs, target_grid.crs)
        datasets = [gdal_array.OpenArray(array) for array in (target, source)]
        for dataset, grid in zip(datasets, (target_grid, source_grid)):
            dataset.SetGeoTransform(grid.transform)
            if reproject:
                dataset.SetProjection(grid.crs)
        # Left alone, GDAL derives the kernel's width from each window's size, which would show tile edges.
        options = ["XSCALE=1", "YSCALE=1", "UNIFIED_SRC_NODATA=NO"]
        gdal.Warp(
            *datasets,
            options=[
                *("-r", "near" if self.method == "nearest" else self.method),
                *("-et", "0.001", "-srcnodata", "nan", "-dstnodata", "nan"),
                *(word for option in options for word in ("-wo", option)),
            ],
        )
        datasets[0].FlushCache()
