"""Files whose blocks span the whole width, so that every tile in a row needs the same ones."""

from __future__ import annotations

import os
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..errors import SwardMapError
from ..tiles import TILE_SIZE, Lattice

# A narrower file's row of tiles fits in any cache.
WIDE = 2 * TILE_SIZE
BLOCK_BYTES = 2**22
PIECE_WIDTH = 128
MOST_SOURCES_PROBED = 20


def blocks_of(dataset: gdal.Dataset, pixel_bytes: int) -> Lattice:
    """Whole blocks of the file, grouped so that each is worth a call to GDAL and none is decoded twice."""
    width, height = _block_size(dataset)
    if width < dataset.RasterXSize:
        width, height = width * max(1, 256 // width), height * max(1, 256 // height)
    else:
        rows = max(1, min(BLOCK_BYTES // (width * pixel_bytes), TILE_SIZE))
        # GDAL cuts a file that is one single strip into rows by itself.
        height = rows if height > 4 * rows and height >= dataset.RasterYSize else height * max(1, rows // height)
    return Lattice(dataset.RasterXSize, dataset.RasterYSize, width, height)


def _block_size(dataset: gdal.Dataset, depth: int = 3) -> tuple[int, int]:
    """A VRT claims small tiles, whatever the files behind it hold."""
    width, height = dataset.GetRasterBand(1).GetBlockSize()
    if dataset.GetDriver().ShortName != "VRT" or not depth:
        return width, height
    # A warped VRT does compute whole blocks of its own.
    striped, tallest = False, height if "VRTWarpedDataset" in dataset.GetMetadata("xml:VRT")[0] else 1
    for path in (dataset.GetFileList() or [])[1 : MOST_SOURCES_PROBED + 1]:
        # A missing file is reported when its pixels are needed.
        with suppress(RuntimeError):
            source = gdal.Open(path)
            if source.RasterCount and not path.endswith((".ovr", ".msk")):
                across, down = _block_size(source, depth - 1)
                striped |= across >= source.RasterXSize > WIDE
                tallest = max(tallest, down)
    return (dataset.RasterXSize, tallest) if striped else (width, height)


class SpilledBlock:
    """A decoded block in a scratch file, cut so that a tile's columns are one short read."""

    def __init__(self, values: np.ndarray, folder: Path) -> None:
        *self._planes, width = values.shape
        self._dtype, self.nbytes = values.dtype, values.nbytes
        whole, rest = divmod(width, PIECE_WIDTH)
        pieces = np.zeros((whole + 1, *self._planes, PIECE_WIDTH), values.dtype)
        pieces[:whole] = np.moveaxis(values[..., : width - rest].reshape(*self._planes, whole, PIECE_WIDTH), 2, 0)
        pieces[whole, ..., :rest] = values[..., width - rest :]
        self._piece_bytes = pieces[0].nbytes
        try:
            handle, self._path = tempfile.mkstemp(prefix="strip-", dir=folder)
            # Not on leaving the cache, since another thread may still be reading it then.
            weakref.finalize(self, _remove, self._path)
            with open(handle, "wb") as file:
                file.write(pieces.data)
        except OSError as error:
            raise SwardMapError(
                f"A raster that is stored in strips cannot be unpacked in “{folder}”: {error.strerror}. "
                "Free some space there, or save the raster as a tiled GeoTIFF."
            ) from error

    def columns(self, start: int, stop: int) -> np.ndarray:
        first, skipped = divmod(start, PIECE_WIDTH)
        count = -(-stop // PIECE_WIDTH) - first
        with open(self._path, "rb") as file:
            file.seek(first * self._piece_bytes)
            pieces = np.frombuffer(file.read(count * self._piece_bytes), self._dtype)
        joined = pieces.reshape(count, *self._planes, PIECE_WIDTH).transpose(1, 2, 0, 3).reshape(*self._planes, -1)
        return joined[..., skipped : skipped + stop - start]


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
