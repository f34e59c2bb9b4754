"""The Image: named bands on one grid, read window by window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..errors import SwardMapError, listed
from ..spread import spread_order
from ..table import unique_names
from ..task_context import checkpoint
from ..tiles import Lattice, Window
from .bands import USUAL_WAVELENGTH, Band
from .grid import Grid

SAMPLE_PIXELS = 100_000


class Source(Protocol):
    """Plain data that gives the pixels of a window inside the grid, as a new array."""

    def read(self, window: Window) -> np.ndarray: ...


class Computation(Protocol):
    """Plain data that derives bands from an image's bands, pixel by pixel."""

    def __call__(self, values: np.ndarray) -> Sequence[np.ndarray] | np.ndarray: ...


@dataclass(frozen=True)
class Image:
    name: str
    grid: Grid
    bands: tuple[Band, ...]
    source: Source
    # The only tiles that can hold a valid pixel, where that is known without reading them.
    occupied: tuple[int, ...] | None = None

    def tiles(self) -> Sequence[int]:
        return range(len(self.grid.lattice)) if self.occupied is None else self.occupied

    # Whether the values are places in a colour table, as in a class map or a GIF.
    paletted: bool = False

    def read(self, window: Window) -> np.ndarray:
        """float32 values as (band, row, column). Invalid pixels, and any outside the image, are NaN."""
        inside = window.within(self.grid.extent)
        if inside == window:
            return self.source.read(window)
        values = np.full((len(self.bands), *window.shape), np.nan, np.float32)
        if inside.pixels:
            values[(..., *inside.slices(window))] = self.source.read(inside)
        return values

    @property
    def band_names(self) -> list[str]:
        return [band.name for band in self.bands]

    def find(self, role: str, wavelength: float | None = None) -> int | None:
        """The position of the band that best fills a role."""
        usual = USUAL_WAVELENGTH.get(role, 0)
        candidates = [
            (not band.chosen, abs((band.wavelength or usual) - (wavelength or usual)), position)
            for position, band in enumerate(self.bands)
            if band.role == role
        ]
        return min(candidates)[2] if candidates else None

    def require(self, roles: Sequence[str], purpose: str) -> list[int]:
        found = [self.find(role) for role in roles]
        missing = [role for role, position in zip(roles, found) if position is None]
        if missing and self.paletted:
            raise SwardMapError(
                f"{purpose} needs colour bands, and “{self.name}” holds the numbers of a palette. "
                "Expand it with GDAL's “PCT to RGB”."
            )
        if missing:
            raise SwardMapError(
                f"{purpose} needs a {' and a '.join(missing)} band, which “{self.name}” lacks. "
                f"Its bands are {listed(self.band_names)}. If they are only unnamed or misnamed, give their roles in "
                "BANDS, like red=3,green=2,blue=1,nir=5."
            )
        return [position for position in found if position is not None]

    def select(self, positions: Sequence[int]) -> Image:
        bands = tuple(self.bands[position] for position in positions)
        return replace(self, bands=bands, source=_Selected(self, tuple(positions)))

    def renamed(self, names: Sequence[str]) -> Image:
        return replace(self, bands=named_uniquely([replace(band, name=name) for band, name in zip(self.bands, names)]))

    def derive(self, bands: Sequence[Band], computation: Computation, keep: bool = False) -> Image:
        """Bands computed on reading. With `keep` they follow this image's own."""
        every = named_uniquely([*self.bands, *bands] if keep else bands)
        return replace(self, bands=every, source=_Computed(self, computation, keep))

    def sample(self, size: int = SAMPLE_PIXELS, may_be_empty: bool = False) -> np.ndarray:
        """Valid pixels from all over the image, as (band, pixel). Always the same ones."""
        cells = Lattice(self.grid.width, self.grid.height, 128, 128)
        found, count = [np.empty((len(self.bands), 0), np.float32)], 0
        for cell in spread_order(len(cells)):
            checkpoint()
            values = self.read(cells[cell]).reshape(len(self.bands), -1)
            found.append(values[:, valid_pixels(values)][:, :: 7 if len(cells) > 6 else 1])
            count += found[-1].shape[1]
            if count >= size:
                break
        if not count and not may_be_empty:
            raise SwardMapError(f"“{self.name}” has no valid pixel. Check its nodata value, alpha band and mask.")
        return np.concatenate(found, axis=1)


def valid_pixels(values: np.ndarray) -> np.ndarray:
    """The pixels that have a value in every band."""
    return np.asarray(~np.isnan(values).any(axis=0))


def named_uniquely(bands: Sequence[Band]) -> tuple[Band, ...]:
    names = unique_names(band.name for band in bands)
    return tuple(replace(band, name=name) for band, name in zip(bands, names))


@dataclass(frozen=True)
class _Selected:
    image: Image
    positions: tuple[int, ...]

    def read(self, window: Window) -> np.ndarray:
        return self.image.read(window)[list(self.positions)]


@dataclass(frozen=True)
class _Computed:
    image: Image
    computation: Computation
    keep: bool

    def read(self, window: Window) -> np.ndarray:
        values = self.image.read(window)
        computed = self.computation(values)
        return np.asarray([*values, *computed] if self.keep else computed, np.float32)
