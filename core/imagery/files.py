"""Reading pixels from a raster file, with every way of marking them invalid turned into NaN."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..errors import SwardMapError
from ..runner import block_cache, checkpoint
from ..tiles import Lattice, Window

# Files write the lowest float32 with various roundings, which then differ from their nodata tag.
LARGEST_VALUE = 3.39e38

Ranges = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class StoredBand:
    number: int
    # Inclusive ranges of stored values that mean "no data".
    nodata: Ranges
    scale: float
    offset: float
    # Measured bands share one mask. A derived band, such as an index or a height, has gaps of its own.
    measured: bool


@dataclass(frozen=True)
class FileSource:
    path: str
    blocks: Lattice
    bands: tuple[StoredBand, ...]
    alphas: tuple[int, ...]
    has_mask: bool
    dtype: str
    # In a picture, one band of a dark or bright leaf may hold the nodata value by chance.
    nodata_needs_all_bands: bool

    def read(self, window: Window) -> np.ndarray:
        stored = self._stored(window)
        count = len(self.bands)
        with np.errstate(over="ignore"):
            values = stored[:count].astype(np.float32)
        gaps = [_gaps(plane, band.nodata) for plane, band in zip(stored, self.bands)]
        invalid = ~(stored[count:] > 0).all(axis=0)
        if self.nodata_needs_all_bands:
            marked = [gap for gap in gaps if gap is not None]
            if marked:
                invalid |= np.logical_and.reduce(marked)
        else:
            for plane, gap, band in zip(values, gaps, self.bands):
                if gap is not None and band.measured:
                    invalid |= gap
                elif gap is not None:
                    plane[gap] = np.nan
        if invalid.any():
            np.copyto(values, np.nan, where=invalid)
        for plane, band in zip(values, self.bands):
            if (band.scale, band.offset) != (1, 0):
                plane[:] = plane.astype(np.float64) * band.scale + band.offset
        return values

    def _stored(self, window: Window) -> np.ndarray:
        """The data bands as stored, then the alpha bands and the mask."""
        numbers = [*(band.number for band in self.bands), *self.alphas]
        layers = (self.path, *numbers, self.has_mask)
        stored = np.empty((len(numbers) + self.has_mask, *window.shape), self.dtype)
        opened: list[gdal.Dataset] = []

        def decode(key: tuple[object, int]) -> np.ndarray:
            checkpoint()
            if not opened:
                opened.append(open_dataset(self.path))
            block = self.blocks[key[1]]
            values = np.empty((len(stored), *block.shape), self.dtype)
            try:
                target = values[: len(numbers)] if len(numbers) > 1 else values[0]
                opened[0].ReadAsArray(*block, buf_obj=target, band_list=numbers)
                if self.has_mask:
                    values[-1] = opened[0].GetRasterBand(numbers[0]).GetMaskBand().ReadAsArray(*block) > 0
            except RuntimeError as error:
                raise SwardMapError(
                    f"“{self.path}” is damaged or incomplete. Copy or export it again. GDAL says: {error}"
                ) from error
            return values

        keys = [(layers, block) for block in self.blocks.touching(window)]
        for (_, block), values in block_cache().fetch(keys, decode):
            part = window.within(self.blocks[block])
            stored[(..., *part.slices(window))] = values[(..., *part.slices(self.blocks[block]))]
        return stored


def _gaps(plane: np.ndarray, nodata: Ranges) -> np.ndarray | None:
    gaps = ~(np.abs(plane) < LARGEST_VALUE) if plane.dtype.kind == "f" else None
    for low, high in nodata:
        marked = plane == plane.dtype.type(low) if low == high else (plane >= low) & (plane <= high)
        gaps = marked if gaps is None else gaps | marked
    return gaps


def open_dataset(path: str) -> gdal.Dataset:
    try:
        return gdal.Open(path)
    except RuntimeError as error:
        raise SwardMapError(f"“{path}” cannot be opened as a raster. GDAL says: {error}") from error


def blocks_of(dataset: gdal.Dataset) -> Lattice:
    """Whole blocks of the file, grouped so that each is worth a call to GDAL and none is decoded twice."""
    width, height = dataset.GetRasterBand(1).GetBlockSize()
    if width < dataset.RasterXSize:
        width, height = width * max(1, 256 // width), height * max(1, 256 // height)
    else:
        rows = max(1, 2**18 // width)
        # GDAL cuts a file that is one single strip into rows by itself.
        height = rows if height > 4 * rows and height >= dataset.RasterYSize else height * max(1, rows // height)
    return Lattice(dataset.RasterXSize, dataset.RasterYSize, width, height)
