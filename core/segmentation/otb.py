"""Segmenting with real Orfeo ToolBox, through its Python module where that imports, else its command line."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..errors import SwardMapError
from ..imagery.bands import Band
from ..imagery.grid import Grid
from ..imagery.image import Image, valid_pixels
from ..imagery.writing import Layout, write_tiles
from ..programs import run_program, this_python
from ..runner import Runner
from ..scratch import Arrays, TileStore
from ..tiles import Window
from ..zones.segments import Segments, diced, keep_core
from . import otb_module
from .meanshift import MeanShift, nothing_to_segment

# These belong to QGIS's own GDAL, PROJ and Python. OTB's are other builds, and crash on them.
FOREIGN_VARIABLES = (
    *("GDAL_DRIVER_PATH", "GDAL_DATA", "PROJ_DATA", "PROJ_LIB"),
    *("LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE"),
)


def segment_with_otb(image: Image, settings: MeanShift, classic: bool, runner: Runner) -> Segments:
    application = "Segmentation" if classic else "LargeScaleMeanShift"
    if not find_spec("otbApplication") and not _find_program(application, runner.resources.otb_folder):
        raise _not_found(application, runner.resources.otb_folder)
    exporting, segmenting, importing = runner.split(1, 20, 1)
    folder = runner.scratch("otb")
    source, result = folder / "image.tif", folder / "labels.tif"
    _export(image, settings.range_radius, source, exporting)
    prefix = "filter.meanshift." if classic else ""
    parameters = {
        "in": str(source),
        **({"filter": "meanshift"} if classic else {}),
        f"{prefix}spatialr": str(settings.spatial_radius),
        f"{prefix}ranger": repr(settings.range_radius),
        f"{prefix}minsize": str(settings.min_size),
        "mode": "raster",
        "mode.raster.out": str(result),
    }
    # The classic segmenter gives other segments with another number of threads.
    _execute(application, parameters, 1 if classic else runner.resources.threads, segmenting)
    pieces = TileStore(runner.scratch("segments"), image.grid.lattice)
    task = partial(_import_tile, image, str(result), settings.dice)
    return Segments(image.grid, pieces, pieces.fill(task, dict.fromkeys(image.tiles(), ()), 0, importing))


def _export(image: Image, range_radius: float, path: Path, runner: Runner) -> None:
    """OTB ignores nodata, so invalid pixels get a value that is out of every valid pixel's range."""
    measuring, writing = runner.split(1, 2)
    lowest = min(measuring.map(partial(_lowest, image), image.grid.lattice))
    if lowest == np.inf:
        raise nothing_to_segment(image)
    tiles: Iterator[tuple[Window, np.ndarray]] = writing.map(
        partial(_filled, image, lowest - 4 * range_radius), image.grid.lattice
    )
    # OTB works in pixels. Leaving the georeferencing out spares it rotated grids and unknown CRSs.
    grid = Grid(image.grid.width, image.grid.height, (0, 1, 0, 0, 0, -1))
    write_tiles(path, grid, Layout([Band(name) for name in image.band_names], np.float32, None), tiles, writing)


def _lowest(image: Image, window: Window) -> float:
    values = image.read(window)
    return float(values[:, valid_pixels(values)].min(initial=np.inf))


def _filled(image: Image, fill: float, window: Window) -> tuple[Window, np.ndarray]:
    values = image.read(window)
    return window, np.where(valid_pixels(values), values, np.float32(fill))


def _import_tile(image: Image, path: str, dice: int, tile: int) -> Arrays:
    window = image.grid.lattice[tile].grown(1 + dice)
    inside = window.within(image.grid.extent)
    labels = np.zeros(window.shape, np.int64)
    labels[inside.slices(window)] = gdal.Open(path).ReadAsArray(*inside).astype(np.int64) + 1
    return keep_core(image.grid.lattice[tile], diced(labels * valid_pixels(image.read(window)), window, dice), window)


def _find_program(application: str, folder: str) -> str | None:
    places = os.pathsep.join([str(Path(folder, "bin")), folder]) if folder else None
    return shutil.which(f"otbcli_{application}", path=places)


def _not_found(application: str, folder: str) -> SwardMapError:
    where = f"in “{folder}”" if folder else "on the PATH"
    return SwardMapError(
        f"Orfeo ToolBox was not found: there is no otbcli_{application} {where}. Install it and give its "
        "folder under Settings ▸ Options ▸ Processing ▸ Providers ▸ SwardMap, or in SWARDMAP_OTB. "
        "Or choose the engine “builtin”, which needs no OTB."
    )


def _execute(application: str, parameters: dict[str, str], threads: int, runner: Runner) -> None:
    words = [word for key, value in parameters.items() for word in (f"-{key}", value)]
    folder, limit = Path(parameters["in"]).parent, {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": str(threads)}
    status, said, route = otb_module.UNUSABLE, "", "Python module"
    if find_spec("otbApplication"):
        python, environment = this_python()
        command = [python, otb_module.__file__, application, *words]
        status, said = run_program(command, folder, {**environment, **limit}, runner)
    if status == otb_module.UNUSABLE:
        program, route = _find_program(application, runner.resources.otb_folder), "command line"
        if program is None:
            raise _not_found(application, runner.resources.otb_folder)
        environment = {name: value for name, value in os.environ.items() if name not in FOREIGN_VARIABLES}
        status, said = run_program([program, *words, "uint32"], folder, {**environment, **limit}, runner)
    if status:
        raise SwardMapError(
            f"Orfeo ToolBox failed with status {status}. On a large image that usually means that it ran out of "
            f"memory, and the engine “builtin” needs far less. OTB says: {said.strip()[-600:]}"
        )
    runner.info(f"OTB's {application} ran through its {route}.")
