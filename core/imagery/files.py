"""Reading pixels from a raster file, with every way of marking them invalid turned into NaN."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..errors import SwardMapError
from ..task_context import block_cache, checkpoint, scratch_folder
from ..tiles import Lattice, Window
from .strips import WIDE, SpilledBlock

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
        cache, folder = block_cache(), scratch_folder()
        # Strips that left the cache would be decoded again for every tile in their row.
        size = self.blocks.extent.pixels * len(stored) * stored.itemsize
        spill_to = folder if self._in_wide_strips and not cache.admits(layers, size) else None
        opened: list[gdal.Dataset] = []

        def load(key: tuple[object, int]) -> np.ndarray | SpilledBlock:
            checkpoint()
            if not opened:
                opened.append(open_dataset(self.path))
            values = self._decode(opened[0], numbers, self.blocks[key[1]])
            return SpilledBlock(values, spill_to) if spill_to else values

        keys = [(layers, block) for block in self.blocks.touching(window)]
        for (_, number), values in (cache.on_disk(spill_to) if spill_to else cache).fetch(keys, load):
            block = self.blocks[number]
            part = window.within(block)
            rows, columns = part.slices(block)
            cut = values[..., columns] if isinstance(values, np.ndarray) else values.columns(part.x, part.right)
            stored[(..., *part.slices(window))] = cut[:, rows]
        return stored

    @property
    def _in_wide_strips(self) -> bool:
        return self.blocks.columns == 1 and self.blocks.width > WIDE

    def _decode(self, dataset: gdal.Dataset, numbers: list[int], block: Window) -> np.ndarray:
        values = np.empty((len(numbers) + self.has_mask, *block.shape), self.dtype)
        bands = [dataset.GetRasterBand(number) for number in numbers]
        gdal.ErrorReset()
        try:
            target = values[: len(numbers)] if len(numbers) > 1 else values[0]
            dataset.ReadAsArray(*block, buf_obj=target, band_list=numbers)
            # Older versions of GDAL only warn, and fill the rest with grey.
            if "Premature end of JPEG" in gdal.GetLastErrorMsg():
                raise RuntimeError("the JPEG data end early.")
            if self.has_mask:
                values[-1] = bands[0].GetMaskBand().ReadAsArray(*block) > 0
            if self._in_wide_strips:
                # GDAL would keep its own copy of a whole row of tiles. Flushing the dataset would rewind a JPEG.
                for band in bands:
                    band.FlushCache()
        except RuntimeError as error:
            raise SwardMapError(
                f"“{self.path}” is damaged or incomplete. Copy or export it again. GDAL says: {error}"
            ) from error
        return values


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
