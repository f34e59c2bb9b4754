"""Writing tiled GeoTIFFs."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..classes import Colour
from ..errors import SwardMapError
from ..runner import MEGABYTE, Runner
from ..tiles import TILE_SIZE, Lattice, Window
from .bands import Band
from .grid import Grid
from .image import Image
from .room import promise_room_for_copy

INTEGER_NODATA = -32768
# Smaller rasters draw at once without overviews.
OVERVIEWS_ABOVE = 4096 * 4096
# Measurements shrink by half at best, which takes longer than computing them, so small files are left as they are.
COMPRESS_ABOVE = 256 * MEGABYTE

_one_overview_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Layout:
    """How a raster is stored."""

    bands: Sequence[Band]
    dtype: type
    nodata: float | None
    # Whether values are names of things, such as segments or classes, that must not be averaged.
    categorical: bool = False
    # The names and colours of the values 1, 2, … in a class map.
    classes: Sequence[tuple[str, Colour]] = ()
    description: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    overviews: bool = True
    compression: str = "DEFLATE"


def write_image(path: Path, image: Image, runner: Runner, compression: str = "DEFLATE") -> None:
    """ZSTD is several times quicker on noisy floats, but fewer programs read it."""
    if all(band.small_integers for band in image.bands):
        layout = Layout(image.bands, np.int16, INTEGER_NODATA)
    else:
        layout = Layout(image.bands, np.float32, np.nan, compression=compression)
    size = image.grid.extent.pixels * len(image.bands) * np.dtype(layout.dtype).itemsize
    if (
        size <= COMPRESS_ABOVE
        and image.grid.extent.pixels <= OVERVIEWS_ABOVE
        and runner.workspace.has_room(path.parent, 2 * size)
    ):
        layout = replace(layout, compression="NONE")
    promise_room_for_copy(image, layout.dtype, path.parent, runner)
    tile_bytes = 16 * len(image.bands) * TILE_SIZE**2
    tiling, finishing = runner.split(12, image.grid.extent.pixels > OVERVIEWS_ABOVE)
    tiles = tiling.map_tiles(partial(_stored_tile, image, layout), image.grid.lattice, task_bytes=tile_bytes)
    write_tiles(path, image.grid, layout, tiles, finishing)


def _stored_tile(image: Image, layout: Layout, window: Window) -> tuple[Window, np.ndarray | None]:
    values = image.read(window)
    gaps = np.isnan(values)
    if gaps.all():
        return window, None
    if layout.dtype is not np.float32:
        np.copyto(values, INTEGER_NODATA, where=gaps)
    return window, values.astype(layout.dtype, copy=False)


def write_tiles(
    path: Path, grid: Grid, layout: Layout, tiles: Iterable[tuple[Window, np.ndarray | None]], runner: Runner
) -> None:
    """Each tile is (row, column) or (band, row, column). Tiles that are None or left out are nodata."""
    try:
        _write(path, grid, layout, tiles, runner)
        _require_whole(path)
    except _WriteError as error:
        said = str(error)
    else:
        return
    # Outside the handler, whose traceback would keep the file open, so that Windows could not delete it.
    raise SwardMapError(f"“{path.name}” could not be written. Check that the disk has room. GDAL says: {said}")


class _WriteError(Exception):
    """From writing, and not from making the tiles."""


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise _WriteError(str(error)) from None


def _write(
    path: Path, grid: Grid, layout: Layout, tiles: Iterable[tuple[Window, np.ndarray | None]], runner: Runner
) -> None:
    with _writing():
        dataset = _create(path, grid, layout, runner.resources.threads)
    unflushed = 0
    for window, values in tiles:
        if values is None:
            continue
        with _writing():
            for number, plane in enumerate(values.reshape(-1, *window.shape), 1):
                dataset.GetRasterBand(number).WriteArray(plane, window.x, window.y)
            unflushed += values.nbytes
            # GDAL would otherwise hold a twentieth of the machine's memory, and compress it all at the end.
            if unflushed > 2**23:
                dataset.FlushCache()
                unflushed = 0
    with _writing():
        dataset.FlushCache()
        if layout.overviews and grid.extent.pixels > OVERVIEWS_ABOVE:
            _add_overviews(dataset, layout, runner)


def _require_whole(path: Path) -> None:
    """GDAL does not always report a block that failed in one of its threads, or as the file was closed."""
    with _writing():
        dataset, size = gdal.Open(str(path)), path.stat().st_size
        for band in map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1)):
            blocks = Lattice(band.XSize, band.YSize, *band.GetBlockSize())
            for row, column in product(range(blocks.rows), range(blocks.columns)):
                start, length = (
                    int(band.GetMetadataItem(f"BLOCK_{item}_{column}_{row}", "TIFF") or 0)
                    for item in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise _WriteError("a block is missing")
    if not shutil.disk_usage(path.parent).free:
        raise _WriteError("the disk is full")


def _create(path: Path, grid: Grid, layout: Layout, threads: int) -> gdal.Dataset:
    options = ["TILED=YES", "BIGTIFF=IF_SAFER", "INTERLEAVE=BAND", f"COMPRESS={layout.compression}"]
    options += {"DEFLATE": ["ZLEVEL=1"], "ZSTD": ["ZSTD_LEVEL=1"]}.get(layout.compression, [])
    roles = [band.role for band in layout.bands]
    if roles[:3] == ["red", "green", "blue"]:
        options.append("PHOTOMETRIC=RGB")
    elif not layout.classes:
        options.append("PHOTOMETRIC=MINISBLACK")
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(layout.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), grid.width, grid.height, len(roles), data_type, [*options, f"NUM_THREADS={threads}"]
    )
    dataset.SetGeoTransform(grid.transform)
    if grid.crs:
        dataset.SetProjection(grid.crs)
    for key, value in layout.metadata.items():
        dataset.SetMetadataItem(key, value)
    if layout.description:
        dataset.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", layout.description)
    for number, band in enumerate(layout.bands, 1):
        stored = dataset.GetRasterBand(number)
        stored.SetDescription(band.name)
        if layout.nodata is not None:
            stored.SetNoDataValue(layout.nodata)
        if band.role == "alpha":
            stored.SetColorInterpretation(gdal.GCI_AlphaBand)
        facts = {
            "SWARDMAP_ROLE": band.role,
            "SWARDMAP_CHOSEN": band.chosen,
            "SWARDMAP_FULL_SCALE": band.full_scale,
            "WAVELENGTH": band.wavelength,
        }
        stored.SetMetadata({key: str(value) for key, value in facts.items() if value})
    if layout.classes:
        _name_classes(dataset.GetRasterBand(1), layout.classes)
    return dataset


def _name_classes(band: gdal.Band, classes: Sequence[tuple[str, Colour]]) -> None:
    colours = gdal.ColorTable()
    colours.SetColorEntry(0, (0, 0, 0, 0))
    for value, (_, colour) in enumerate(classes, 1):
        colours.SetColorEntry(value, (*colour, 255))
    band.SetColorTable(colours)
    band.SetCategoryNames(["", *(name for name, _ in classes)])


def _add_overviews(dataset: gdal.Dataset, layout: Layout, runner: Runner) -> None:
    longest = max(dataset.RasterXSize, dataset.RasterYSize)
    factors = [2**level for level in range(2, 16) if longest >> level >= 256]
    listener = runner.progress.listener
    # The one setting for the whole process, by default a twentieth of the machine's memory, which this would fill.
    with _one_overview_at_a_time:
        theirs = gdal.GetCacheMax()
        gdal.SetCacheMax(min(theirs, runner.resources.memory_mb * MEGABYTE // 8))
        try:
            method = "NEAREST" if layout.categorical else "AVERAGE"
            dataset.BuildOverviews(method, factors, lambda *_: int(not listener.cancelled()))
            dataset.FlushCache()
        finally:
            gdal.SetCacheMax(theirs)
            runner.progress.advance(1)
